"""The page of a run whose verdicts are absolute."""

from pathlib import Path

from screengauge.gate.checks import Checks
from screengauge.report.page.charts import charts
from screengauge.report.page.sessions import replay_steps
from screengauge.report.page.templates import render
from screengauge.report.timing import sections
from screengauge.report.wording import checked_lines, checked_title


def checks_page(checks: Checks, sessions: Path | None = None) -> str:
    """``sessions`` is where a replay's recordings are, if they have moved."""
    steps = checks.replays and replay_steps(checks.replays, checks.header, sessions)
    return render(
        "checks.html",
        "sessions.js" if steps else None,
        header=checks.header,
        judgement=checks.judgement,
        steps=steps,
        trials=checks.scenarios or [],
        links={
            f"replay {each.name}": (place, each.divergence.got.tick)
            for place, each in enumerate(checks.replays or ())
            if each.divergence
        },
        title=checked_title(checks),
        lines=list(checked_lines(checks)),
        charts=charts(checks.timing.conditions.history if checks.timing else ()),
        sections=list(sections(checks)),
    )
