"""``screengauge corpus capture``."""

import math
from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import CorpusOut


def capture(
    out: CorpusOut,
    window: Annotated[str | None, typer.Option(metavar="TITLE_OR_ID", help="One window, on X11.")] = None,
    region: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="A fixed part of the screen.")] = None,
    monitor: Annotated[int | None, typer.Option(metavar="N", help="A whole monitor, counted from 1.")] = None,
    game: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: what --window says, or screen.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the game, date and time.")
    ] = None,
    every: Annotated[float, typer.Option(min=0.05, max=3600, metavar="SECONDS", help="Between looks.")] = 1,
    change: Annotated[
        float, typer.Option(min=0, max=100, metavar="PERCENT", help="How much a kept frame differs.")
    ] = 15,
    frames: Annotated[int, typer.Option(min=1, metavar="N", help="Stop after keeping this many.")] = 500,
    seconds: Annotated[float | None, typer.Option(min=0, metavar="S", help="Stop after this long.")] = None,
    agent: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also run its perception, as a dry run.")
    ] = None,
) -> None:
    """Keep frames of a window while you play. It makes no input. Ctrl-C stops."""
    from screengauge.cli.console import agent_output_aside, say
    from screengauge.collect.capture import CaptureLimits, open_source, record

    limits = CaptureLimits(every, change / 100, frames, math.inf if seconds is None else seconds)
    with open_source(window, region, monitor) as source, agent_output_aside():
        kept = record(source, out.absolute(), game or window or "screen", session, limits, agent, say)
    next_step = f" Review and label them with: screengauge corpus label {out}" if kept else ""
    say(f"Frames kept: {kept}.{next_step}")
