"""``screengauge run SUITE``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import ALL_PATHS, AgentFile, AsJson, Paths, Workers


def grounding(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A folder with frames.jsonl and images.")],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder. Repeat the command to resume.")],
    agent: AgentFile = None,
    paths: Paths = ALL_PATHS,
    workers: Workers = None,
    viable: Annotated[
        float, typer.Option(metavar="PERCENT", help="The hit rate that makes direct viable.")
    ] = 50,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long one call to the agent may take.")
    ] = 60,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Reuse nothing from other runs, which is also the default.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Can the agent point at what it is asked for?"""
    import msgspec

    from screengauge.agents.agent_file import read_agent_file
    from screengauge.cli.console import progress, say, show
    from screengauge.contract import PATHS
    from screengauge.corpus.loading import load_corpus
    from screengauge.pool.capacity import default_workers, usable_cores

    named = {name.strip().lower() for name in paths.split(",")} - {""}
    if not named or not named.issubset(PATHS):
        raise typer.BadParameter(f"expected some of {ALL_PATHS}, found {paths!r}", param_hint="--paths")
    # A bar under 1% is far more likely to be a fraction than to be meant.
    if not 1 <= viable <= 100:
        raise typer.BadParameter(
            f"expected a percentage from 1 to 100, found {viable}", param_hint="--viable"
        )
    if not 0 < timeout <= 86_400:
        raise typer.BadParameter(f"expected over 0 and up to 86400, found {timeout}", param_hint="--timeout")

    settings = read_agent_file(agent)
    with progress("Checking images") as advance:
        checked = load_corpus(corpus, usable_cores(), advance)
    if overhanging := checked.overhanging:
        say(f"Target boxes clipped to their frame: {overhanging}")
    spec = settings.prepare(say)
    workers = workers or default_workers(spec.threads)
    if workers * spec.threads > usable_cores():
        say(f"{workers * spec.threads} threads share {usable_cores()} cores; fewer workers would be faster.")

    from screengauge.report.terminal import grounding_result
    from screengauge.stats.summary import summarise
    from screengauge.suites.grounding.running import run_grounding

    try:
        with progress("Measuring frames") as advance:
            chosen = tuple(path for path in PATHS if path in named)
            run = run_grounding(
                checked, spec, out, paths=chosen, workers=workers, timeout_s=timeout, on_progress=advance
            )
    except KeyboardInterrupt:
        say("Interrupted. With the same --out, the same command resumes.")
        raise
    summary = summarise(run.rows, viable / 100)
    if as_json:
        typer.echo(msgspec.json.encode({**msgspec.structs.asdict(summary), "header": run.header}))
    else:
        show(grounding_result(run.header, summary))
