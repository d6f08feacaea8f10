"""``screengauge marks``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AgentFile


def marks(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="Where to write the annotated image.")],
    agent: AgentFile = None,
) -> None:
    """Draw and list what an agent perceives in one image."""
    from PIL import Image

    from screengauge.agents.annotation import annotate
    from screengauge.cli.console import agent_output_aside, say, show
    from screengauge.execution.in_process import perceiver
    from screengauge.images import StoredFrame
    from screengauge.reports.sections import Paragraph

    if out.suffix.lower() != ".png":
        raise typer.BadParameter(f"expected a name ending in .png, found {out.name!r}", param_hint="--out")
    frame = StoredFrame(image)
    frame.verify()  # A damaged image shows before any model loads.
    if out.exists() and out.samefile(image):
        raise typer.BadParameter("that would overwrite the screenshot; give another name", param_hint="--out")
    out = out.absolute()  # A Python agent moves to its own folder.
    with agent_output_aside(), perceiver(agent, say) as perceive:
        found = perceive(frame).marks
    out.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(annotate(frame, found)).save(out)
    lines = (f"{m.number:4} {m.role:9}{m.click.x:5.0f}{m.click.y:5.0f}  {m.text}".rstrip() for m in found)
    show(map(Paragraph, ["mark role         x    y  text", *lines]))
