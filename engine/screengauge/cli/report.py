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
        Path | None, typer.Option(metavar="FOLDER", help="Where the corpus or the sessions are, if moved.")
    ] = None,
) -> None:
    """Write RUN/report.html, with the last gate's verdict, or with one against --baseline."""
    from screengauge.cli.console import say
    from screengauge.gating.checks import open_checks
    from screengauge.gating.record import recall
    from screengauge.gating.verdict import gate
    from screengauge.reports.page.checks import checks_page
    from screengauge.reports.page.writing import page
    from screengauge.runs.folder import is_run_folder, read_run
    from screengauge.runs.layout import REPORT

    if is_run_folder(run):  # If this command fails, the last page must not stand for it.
        (run / REPORT).unlink(missing_ok=True)
    if (finished := read_run(run)).header.absolute:
        text = checks_page(open_checks(run), corpus)
    else:
        text = page(finished, *(gate(run, baseline, margin) if baseline else recall(run)), corpus)
    (run / REPORT).write_bytes(text.encode())
    say(f"Wrote {run / REPORT}")
