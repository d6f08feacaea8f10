"""``screengauge run SUITE``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import ALL_PATHS, AgentFile, AsJson, Edges, NoCache, Paths, Viable, Workers


def grounding(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A folder with frames.jsonl and images.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder. Repeat the command to resume.")],
    agent: AgentFile = None,
    paths: Paths = ALL_PATHS,
    workers: Workers = None,
    viable: Viable = 50,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long one call to the agent may take.")
    ] = 60,
    edges: Edges = "half-open",
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the run in --out: your own agent has not changed.")
    ] = False,
    no_cache: NoCache = False,
    as_json: AsJson = False,
) -> None:
    """Can the agent point at what it is asked for?"""
    from screengauge.api import run_grounding
    from screengauge.cli.console import progress, say, show_result

    try:
        result = run_grounding(
            corpus,
            agent,
            out,
            paths=paths,
            workers=workers,
            timeout=timeout,
            edges=edges,
            viable=viable,
            cache=not no_cache,
            resume=resume,
            say=say,
            progress=progress,
        )
    except KeyboardInterrupt:
        say("Interrupted. With the same --out and --resume, the same command goes on from here.")
        raise
    show_result(result, as_json)
