"""``screengauge run grounding`` and ``screengauge run perception``."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from screengauge.cli.options import (
    ALL_PATHS,
    AgentFile,
    AsJson,
    Corpus,
    Edges,
    Final,
    NoCache,
    Paths,
    Replace,
    Split,
    Timeout,
    Viable,
    Workers,
)

if TYPE_CHECKING:
    from screengauge.api.results import Result

Out = Annotated[Path, typer.Option(metavar="RUN", help="The run folder. Repeat the command to resume.")]
Trials = Annotated[int, typer.Option(metavar="N", help="Ask everything N times, for an agent that varies.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on with the run in --out: your own agent has not changed.")
]
Shard = Annotated[
    str | None, typer.Option(metavar="I/N", help="Only the I-th of N parts, from 1. Join them with merge.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the agent on this Dask cluster.")]


def grounding(
    corpus: Corpus,
    out: Out,
    agent: AgentFile = None,
    paths: Paths = ALL_PATHS,
    workers: Workers = None,
    viable: Viable = 50,
    timeout: Timeout = 60,
    trials: Trials = 1,
    edges: Edges = None,
    resume: Resume = False,
    split: Split = None,
    final: Final = False,
    shard: Shard = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Can the agent point at what it is asked for?"""
    from screengauge.api.suites import run_grounding

    shared = {"workers": workers, "timeout": timeout, "trials": trials, "resume": resume, "replace": replace}
    chosen = {"cache": not no_cache, "split": split, "final": final, "shard": shard, "scheduler": scheduler}
    _run(
        run_grounding,
        as_json,
        corpus,
        agent,
        out,
        paths=paths,
        edges=edges,
        viable=viable,
        **shared,
        **chosen,
    )


def perception(
    corpus: Corpus,
    out: Out,
    agent: AgentFile = None,
    workers: Workers = None,
    timeout: Timeout = 60,
    trials: Trials = 1,
    resume: Resume = False,
    split: Split = None,
    final: Final = False,
    shard: Shard = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Does the agent see the text and the elements that are there?"""
    from screengauge.api.suites import run_perception

    shared = {"workers": workers, "timeout": timeout, "trials": trials, "resume": resume, "replace": replace}
    chosen = {"cache": not no_cache, "split": split, "final": final, "shard": shard, "scheduler": scheduler}
    _run(run_perception, as_json, corpus, agent, out, **shared, **chosen)


def _run(suite: Callable[..., "Result"], as_json: bool, *arguments: Path | None, **options: Any) -> None:
    from screengauge.cli.console import progress, say, show_result

    try:
        result = suite(*arguments, **options, say=say, progress=progress)
    except KeyboardInterrupt:
        say("Interrupted. With --resume, and no --replace, the same command goes on from here.")
        raise
    show_result(result, as_json)
