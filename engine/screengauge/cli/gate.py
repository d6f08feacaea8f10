"""``screengauge gate``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson, Baseline, Margin, RunFolder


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
    from screengauge.gate import record, verdict
    from screengauge.report import junit as as_junit
    from screengauge.report import markdown as as_markdown
    from screengauge.report.terminal.comparison import gate_result

    if baseline and baseline.resolve() in {file.resolve() for file in (markdown, junit) if file}:
        raise typer.BadParameter(f"{baseline} is the baseline; write to another file")
    if (run / "run.json").exists():
        with suppress(PermissionError):
            record.forget(run)  # If this gate ends in an error, the last one's verdict must not stand for it.
    judgement, before = verdict.gate(run, baseline, margin)
    summary, cases = as_markdown.markdown(judgement).encode(), as_junit.junit(judgement)
    if (run / "run.json").exists():
        with suppress(PermissionError):  # A run that can only be read still gets its verdict.
            record.keep(run, judgement, before)
            (run / "gate.md").write_bytes(summary)
            (run / "gate.xml").write_bytes(cases)
    for file, mode, content in ((markdown, "ab", summary + b"\n"), (junit, "wb", cases)):
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open(mode) as stream:
                stream.write(content)
    if as_json:
        show_json(judgement)
    else:
        show(gate_result(judgement))
    raise typer.Exit(verdict.EXIT_STATUS[judgement.verdict])
