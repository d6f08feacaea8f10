"""``screengauge compare``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson


def compare(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="A run folder or a baseline.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="A run on the same corpus.")],
    as_json: AsJson = False,
) -> None:
    """Show what changed between two runs, target by target."""
    from screengauge.cli.console import show, show_json
    from screengauge.gating import comparison
    from screengauge.gating.sides import open_side
    from screengauge.reports.terminal.comparison import comparison_result

    sides = open_side(before), open_side(after)
    result = comparison.compare(*sides, comparison.paired_rows(*sides))
    if as_json:
        show_json(result)
    else:
        show(comparison_result(result))
