"""``screengauge doctor``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AsJson

_STYLES = {"ok": "", "missing": "yellow", "broken": "red"}


def doctor(
    agent: Annotated[Path | None, typer.Option(metavar="FILE", help="Also start this agent.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what this machine lacks, and the remedy. Exits 1 if something is broken."""
    from screengauge.api import doctor
    from screengauge.cli.console import show, show_json
    from screengauge.reports.sections import Paragraph

    findings = doctor.doctor(agent)
    if as_json:
        show_json({"findings": findings})
    for each in () if as_json else findings:
        show([Paragraph(f"{each.state:8}{each.name}: {each.detail}", _STYLES[each.state])], unbroken=True)
        if each.remedy:
            show(
                [Paragraph(f"{'':8}Needed for {each.needed_for}.\n{'':8}Remedy: {each.remedy}")],
                unbroken=True,
            )
    raise typer.Exit(int(any(each.state == "broken" for each in findings)))
