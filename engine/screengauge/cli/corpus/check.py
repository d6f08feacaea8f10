"""``screengauge corpus check``."""

import typer

from screengauge.cli.options import AsJson, Corpus


def check(corpus: Corpus, as_json: AsJson = False) -> None:
    """Print a datasheet, and find faults. Exits 1 for leaks or unreviewed frames, 2 if unusable."""
    from screengauge.cli.console import progress, show_either
    from screengauge.corpus.datasheet import datasheet
    from screengauge.corpus.loading import inspect_corpus
    from screengauge.execution.capacity import usable_cores
    from screengauge.reports.datasheet import datasheet_sections

    with progress("Checking images") as advance:
        sheet = datasheet(*inspect_corpus(corpus, usable_cores(), advance))
    show_either(sheet, datasheet_sections, as_json)
    sorts = {finding.sort for finding in sheet.findings}
    if "unusable" in sorts:
        raise typer.Exit(2)
    raise typer.Exit(1 if sorts & {"leak", "unreviewed"} else 0)
