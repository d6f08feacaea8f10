"""``screengauge run latency``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import (
    Against,
    AgentFile,
    AlwaysReplaced,
    AsJson,
    Build,
    Commit,
    FreshOut,
    NeverCached,
    OneWorker,
    Processes,
    Split,
    Timeout,
)


def latency(
    out: FreshOut,
    corpus: Annotated[
        Path | None, typer.Argument(metavar="[CORPUS]", help="Default: the demo's frames.")
    ] = None,
    agent: AgentFile = None,
    budgets: Annotated[Path | None, typer.Option(metavar="FILE", help="Judge by these budgets.")] = None,
    against: Against = None,
    commit: Commit = None,
    build: Build = None,
    margin: Annotated[
        float, typer.Option(metavar="PERCENT", help="The slowdown that --against must rule out.")
    ] = 10,
    calls: Annotated[
        str | None, typer.Option(metavar="LIST", help="Of tick, perceive, marks, direct and refine.")
    ] = None,
    split: Split = None,
    processes: Processes = 10,
    values: Annotated[int, typer.Option(metavar="N", help="Timed calls of each sort in each process.")] = 20,
    watch: Annotated[
        str | None, typer.Option(metavar="NAME_OR_PID", help="Also watch a model server.")
    ] = None,
    history: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Add the result to a history.")
    ] = None,
    real_screen: Annotated[
        bool, typer.Option("--real-screen", help="Let the agent tick on your screen, not on a private one.")
    ] = False,
    timeout: Timeout = 60,
    workers: OneWorker = 1,
    no_cache: NeverCached = False,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """How long does each phase of the agent take? It always measures afresh."""
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.suites.latency.measure import run_latency

    if workers != 1:
        say("--workers has no effect here: calls are timed one at a time.")
    checks = run_latency(
        corpus,
        agent,
        out,
        budgets=budgets,
        against=against,
        commit=commit,
        build=build,
        margin=margin,
        calls=calls,
        split=split,
        processes=processes,
        values=values,
        watch=watch,
        history=history,
        real_screen=real_screen,
        timeout=timeout,
        say=say,
        progress=progress,
    )
    show_checks(checks, as_json)
