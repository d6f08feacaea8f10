"""The page of a run whose verdicts are absolute."""

from pathlib import Path

from screengauge.gating.checks import Checks
from screengauge.reports.page.sessions import replay_steps
from screengauge.reports.page.templates import render
from screengauge.reports.wording import checked_lines, checked_title
from screengauge.suites.latency.charts import charts
from screengauge.suites.latency.result import sections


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
