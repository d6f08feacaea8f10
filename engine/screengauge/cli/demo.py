"""``screengauge demo``."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from screengauge.cli.options import ALL_PATHS, AgentFile, AsJson, NoCache, Paths, Replace, Workers
from screengauge.cli.run import grounding


def demo(
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="Keep the run in this folder.")] = None,
    agent: AgentFile = None,
    paths: Paths = ALL_PATHS,
    workers: Workers = None,
    no_cache: NoCache = False,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Measure an agent on 20 real game frames."""
    from screengauge.api.running import demo_corpus

    corpus = demo_corpus()
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        grounding(
            corpus,
            out or Path(scratch),
            agent,
            paths,
            workers,
            no_cache=no_cache,
            replace=replace,
            as_json=as_json,
        )
