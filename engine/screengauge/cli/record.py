"""``screengauge record``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AgentFile, Executor


def record(
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE", help="How to start the game.")],
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What the agent is to do.")],
    out: Annotated[Path, typer.Option(metavar="SESSION", help="A new folder.")],
    agent: AgentFile = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For the agent's sampling.")] = 0,
    executor: Executor = None,
    ticks: Annotated[int, typer.Option(metavar="N", help="Stop after so many.")] = 30,
    settle: Annotated[float, typer.Option(metavar="SECONDS", help="How long the game takes to answer.")] = 1,
    quota: Annotated[float, typer.Option(metavar="MB", help="Stop before the recording is larger.")] = 2000,
) -> None:
    """Record an agent's pursuit of a goal, in a game on a private display. Read the recipe first."""
    import warnings

    from screengauge.api import recording
    from screengauge.cli.console import say

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *place, **more: say(str(message))
        recording.record(
            recipe,
            goal,
            out,
            agent,
            seed=seed,
            executor=executor,
            ticks=ticks,
            settle=settle,
            quota=quota,
            say=say,
        )
    say(f"Recorded {out}. Its frames show the screen: look at them before you share it.")
