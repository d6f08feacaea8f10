"""``screengauge gate``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson, Baseline, Margin, RunFolder
from screengauge.errors import describe


def gate(
    run: RunFolder,
    baseline: Baseline = None,
    margin: Margin = 5,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also add RUN/gate.md's text to this file.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write RUN/gate.xml here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Did the agent get worse? Exits 0 to pass, 1 to fail, and 3 with no verdict."""
    from screengauge.cli.console import show, show_json
    from screengauge.gating import verdict
    from screengauge.gating.judgement import EXIT_STATUS
    from screengauge.reports.outputs import GateOutputs
    from screengauge.reports.terminal.comparison import gate_result

    outputs = GateOutputs(run, markdown, junit)
    try:
        outputs.begin()
        judgement, before = verdict.gate(run, baseline, margin)
        outputs.finish(judgement, before)
    except Exception as error:
        outputs.fail(describe(error))
        raise
    if as_json:
        show_json(judgement)
    else:
        show(gate_result(judgement))
    raise typer.Exit(EXIT_STATUS[judgement.verdict])
