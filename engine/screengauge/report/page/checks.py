"""The page of a latency, profile or transforms run."""

from screengauge.gate.checks import Checks
from screengauge.report.page.charts import charts
from screengauge.report.page.templates import render
from screengauge.report.timing import sections
from screengauge.report.wording import checked_lines, checked_title


def checks_page(checks: Checks) -> str:
    return render(
        "checks.html",
        checks.header,
        checks.judgement,
        title=checked_title(checks),
        lines=list(checked_lines(checks)),
        charts=charts(checks.timing.conditions.history if checks.timing else ()),
        sections=list(sections(checks)),
    )
