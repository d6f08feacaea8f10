"""``screengauge report``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import Baseline, Margin, RunFolder


def report(
    run: RunFolder,
    baseline: Baseline = None,
    margin: Margin = 5,
    corpus: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the corpus is, if it has moved.")
    ] = None,
) -> None:
    """Write RUN/report.html, with the last gate's verdict, or with one against --baseline."""
    from screengauge.cli.console import say
    from screengauge.gate.record import recall
    from screengauge.gate.verdict import gate
    from screengauge.report.page.writing import page
    from screengauge.runs.folder import read_run

    finished = read_run(run)
    judgement, before = gate(run, baseline, margin) if baseline or finished.header.absolute else recall(run)
    (run / "report.html").write_bytes(page(finished, judgement, before, corpus).encode())
    say(f"Wrote {run / 'report.html'}")
