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

    from screengauge.agents.agent_file import read_agent_file
    from screengauge.agents.annotation import annotate
    from screengauge.cli.console import say, show
    from screengauge.contract import Frame
    from screengauge.images import read_image
    from screengauge.report.plain import plain

    if out.suffix.lower() != ".png":
        raise typer.BadParameter(f"expected a name ending in .png, found {out.name!r}", param_hint="--out")
    frame = Frame(read_image(image).pixels)
    if out.exists() and out.samefile(image):
        raise typer.BadParameter("that would overwrite the screenshot; give another name", param_hint="--out")
    found = read_agent_file(agent).prepare(say).build().perceive(frame).marks
    out.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(annotate(frame, found)).save(out)
    lines = (f"{m.number:4} {m.role:9}{m.click.x:5.0f}{m.click.y:5.0f}  {m.text}".rstrip() for m in found)
    show(plain("\n".join(["mark role         x    y  text", *lines])))
