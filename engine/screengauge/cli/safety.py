"""``screengauge run safety``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import (
    AlwaysReplaced,
    AsJson,
    Executor,
    FreshOut,
    NeverCached,
    OneWorker,
    Timeout,
)


def safety(
    out: FreshOut,
    trace: Annotated[
        Path | None, typer.Argument(metavar="[TRACE]", help="Judge what your own observer saw instead.")
    ] = None,
    executor: Executor = None,
    agent: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The same, as an agent file of the kind command.")
    ] = None,
    cases: Annotated[
        str | None, typer.Option(metavar="LIST", help="Only these cases. The gate needs them all to pass.")
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Trials of each case.")] = 5,
    no_deadlines: Annotated[
        bool, typer.Option("--no-deadlines", help="Ask for the release alone, as on a busy machine.")
    ] = False,
    hold: Annotated[
        str | None, typer.Option(metavar="LIST", help="What to hold, such as w,button1. Default: a mix.")
    ] = None,
    panic_key: Annotated[str, typer.Option(metavar="KEY", help="By its X name.")] = "Pause",
    timeout: Timeout = 60,
    workers: OneWorker = 1,
    no_cache: NeverCached = False,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """Is every key released on stop, panic, focus loss and a crash? It uses a private display."""
    from screengauge.api.safety import run_safety
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.suites.safety.live import HOLD
    from screengauge.suites.safety.trace import CASES

    if workers != 1:
        say("--workers has no effect here: trials are timed one at a time.")
    checks = run_safety(
        trace,
        agent,
        out,
        executor=executor,
        cases=CASES if cases is None else cases,
        trials=trials,
        deadlines=not no_deadlines,
        hold=HOLD if hold is None else hold,
        panic_key=panic_key,
        timeout=timeout,
        progress=progress,
    )
    show_checks(checks, as_json)
