"""``screengauge marks``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AgentFile

_SOFTWARE = "screengauge marks"


def marks(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="Where to write the annotated image.")],
    agent: AgentFile = None,
) -> None:
    """Draw and list what an agent perceives in one image."""
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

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
    if out.exists() and not _is_earlier_output(out):
        raise typer.BadParameter(
            f"{out} exists, and marks did not write it; give another name, or delete it", param_hint="--out"
        )
    out = out.absolute()  # A Python agent moves to its own folder.
    with agent_output_aside(), perceiver(agent, say) as perceive:
        found = perceive(frame).marks
    out.parent.mkdir(parents=True, exist_ok=True)
    (signature := PngInfo()).add_text("Software", _SOFTWARE)
    Image.fromarray(annotate(frame, found)).save(out, pnginfo=signature)
    lines = (f"{m.number:4} {m.role:9}{m.click.x:5.0f}{m.click.y:5.0f}  {m.text}".rstrip() for m in found)
    show(map(Paragraph, ["mark role         x    y  text", *lines]))


def _is_earlier_output(file: Path) -> bool:
    from PIL import Image

    try:
        with Image.open(file) as image:
            return image.info.get("Software") == _SOFTWARE
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
