"""``screengauge check-agent``."""

from pathlib import Path
from typing import Annotated

import typer


def check_agent(
    agent: Annotated[Path, typer.Argument(metavar="FILE", help="An agent file.")],
    timeout: Annotated[
        float, typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="For one call.")
    ] = 60,
) -> None:
    """Check an agent against the protocol. Exits 1 if it breaks it."""
    from screengauge.agents.agent_file import read_agent
    from screengauge.agents.base import temporary_workspace
    from screengauge.cli.console import say, show
    from screengauge.execution.conformance import check
    from screengauge.reports.sections import Paragraph

    spec = read_agent(agent).prepare(say)
    with temporary_workspace(timeout) as workspace:
        findings = list(check(spec, workspace))
    show(Paragraph(f"{verdict:5}{text}", "red" if verdict == "FAIL" else "") for verdict, text in findings)
    raise typer.Exit(int(any(verdict == "FAIL" for verdict, _ in findings)))
