"""``screengauge baseline``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import RunFolder


def baseline(
    run: RunFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The baseline to write, or to replace.")],
) -> None:
    """Record a run's outcomes in a small file to commit, for the gate."""
    from screengauge.cli.console import say
    from screengauge.gating.sides import record_baseline

    side = record_baseline(run, out)
    say(f"Recorded {len(side.outcomes):,} outcomes of the {side.header.suite} suite in {out}. Commit it.")
