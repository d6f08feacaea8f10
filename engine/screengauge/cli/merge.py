"""``screengauge merge``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson, Replace, Viable


def merge(
    shards: Annotated[
        list[Path], typer.Argument(metavar="SHARD...", help="Run folders, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder for the whole run.")],
    viable: Viable = 50,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Join all the shards of a run."""
    from screengauge.api import suites
    from screengauge.cli.console import show_result

    show_result(suites.merge(shards, out, viable=viable, replace=replace), as_json)
