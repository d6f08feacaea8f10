"""``screengauge quantise``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AgentFile, Corpus


def quantise(
    corpus: Corpus,
    on: Annotated[str, typer.Option(metavar="LIST", help="The games or sessions to calibrate on.")],
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="A new folder for the model and its agent file.")
    ],
    agent: AgentFile = None,
) -> None:
    """Make the reference agent's text recogniser int8, and list the frames that it has not seen."""
    from screengauge.api import quantising
    from screengauge.cli.console import progress, say

    calibrated, left = quantising.quantise(corpus, on, out, agent, say=say, progress=progress)
    say(
        f"Calibrated on {calibrated} frames. To compare on the other {left}:\n"
        f"  screengauge profile {out} --agent {out / 'int8.toml'} --against {out / 'fp32.toml'}"
    )
