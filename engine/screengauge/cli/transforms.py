"""``screengauge run transforms``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AgentFile, AlwaysReplaced, AsJson, FreshOut, NeverCached, Timeout, Workers


def transforms(
    out: FreshOut,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Configurations of your own.")] = None,
    agent: AgentFile = None,
    only: Annotated[bool, typer.Option("--only", help="Leave out the shipped configurations.")] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Also click on a Qt window, on a private display.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Check each row and column, not each pixel.")
    ] = False,
    workers: Workers = None,
    timeout: Timeout = 60,
    no_cache: NeverCached = False,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """Does a click on a captured pixel land on that pixel, on any monitors at any scale?"""
    from screengauge.api.transforms import run_transforms
    from screengauge.cli.console import progress, say, show_checks

    checks = run_transforms(
        file,
        agent,
        out,
        only=only,
        live=live,
        quick=quick,
        workers=workers,
        timeout=timeout,
        say=say,
        progress=progress,
    )
    show_checks(checks, as_json)
