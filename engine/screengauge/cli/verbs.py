"""The commands that call the Python API, and how each shows what it gets."""

import warnings
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from screengauge.api import bisecting, choosing, sessions, suites, verdicts
from screengauge.cli.commands import Verb
from screengauge.options import Agent, Cache, Notify, Option, Progress, Sessions, Workers
from screengauge.suites import load
from screengauge.suites.grounding.options import ALL_PATHS, Paths
from screengauge.suites.options import Replace

if TYPE_CHECKING:
    from screengauge.bisection.result import Bisection
    from screengauge.gating.comparison import Comparison
    from screengauge.gating.judgement import Judgement
    from screengauge.gating.standings import Standings
    from screengauge.results import Result, RunResult
    from screengauge.stats.blame import Blame


def suite_verb(suite: str) -> Verb:
    return Verb(suites.suite_function(suite, load(suite, "options")), _show_result)


def _demo(
    out: Annotated[Path | None, Option("Keep the run in this folder.", "RUN")] = None,
    agent: Agent = None,
    paths: Paths = ALL_PATHS,
    workers: Workers = None,
    cache: Cache = True,
    replace: Replace = False,
    *,
    say: Notify,
    progress: Progress,
) -> "Result":
    """Measure an agent on 20 real game frames."""
    from screengauge.suites.inputs import demo_corpus

    return suites.run_grounding(
        demo_corpus(),
        agent,
        out,
        paths=paths,
        workers=workers,
        cache=cache,
        replace=replace,
        say=say,
        progress=progress,
    )


@wraps(sessions.record)
def _record(**options: Any) -> None:
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *place, **more: options["say"](str(message))
        sessions.record(**options)


@wraps(sessions.rerecord)
def _rerecord(**options: Any) -> None:
    from screengauge.errors import first_few

    for name, ticks in sessions.rerecord(**options).items():
        changed = (
            f"other actions than were recorded at ticks {first_few(list(map(str, ticks)))}"
            if ticks
            else "the same actions"
        )
        options["say"](f"{name}: {changed}")
    options["say"]("Wrote expected.jsonl beside each recording. Commit them.")


def _blame(
    recordings: Sessions,
    out: Annotated[Path | None, Option("The page. Default: SESSIONS/blame.html.", "FILE.html")] = None,
    *,
    say: Notify,
) -> "Blame":
    """Find what made episodes or sessions fail: perception, grounding, the plan, or something else."""
    location = Path(recordings)
    page = out or (location.parent if location.is_file() else location) / "blame.html"
    result = sessions.blame(location, page, say=say)
    say(f"Wrote {page}, which shows each failure's evidence.")
    return result


def _show_result(result: "RunResult", as_json: bool) -> int:
    import msgspec

    from screengauge.cli.console import show, show_json

    if as_json:
        show_json(msgspec.Raw(result.to_json()))
    else:
        show(result.shown())
    return result.exit_status()


def _show_judgement(judgement: "Judgement", as_json: bool) -> int:
    from screengauge.cli.console import show_either
    from screengauge.gating.judgement import EXIT_STATUS
    from screengauge.reports.verdicts import judgement_sections

    show_either(judgement, judgement_sections, as_json)
    return EXIT_STATUS[judgement.verdict]


def _show_comparison(comparison: "Comparison | Standings", as_json: bool) -> int:
    from screengauge.cli.console import show_either
    from screengauge.reports.verdicts import comparison_sections

    show_either(comparison, comparison_sections, as_json)
    return 0


def _show_bisection(bisection: "Bisection", as_json: bool) -> int:
    from screengauge.bisection.result import bisection_sections
    from screengauge.cli.console import show_either
    from screengauge.gating.judgement import EXIT_STATUS

    show_either(bisection, bisection_sections, as_json)
    return 0 if bisection.commit else EXIT_STATUS["no verdict"]


def _show_blame(blame: "Blame", as_json: bool) -> int:
    from screengauge.cli.console import show, show_either
    from screengauge.reports.blame import blame_sections, next_steps

    show_either(blame, blame_sections, as_json)
    if not as_json:
        show(next_steps(blame), unbroken=True)
    return 0


VERBS: dict[str, Verb] = {
    "demo": Verb(_demo, _show_result),
    "show": Verb(suites.open_result, _show_result, "Print a finished run's rates again, in any breakdown."),
    "baseline": Verb(verdicts.baseline),
    "compare": Verb(choosing.compare, _show_comparison),
    "sweep": Verb(choosing.sweep, _show_comparison),
    "bisect": Verb(bisecting.bisect, _show_bisection),
    "gate": Verb(
        verdicts.gate,
        _show_judgement,
        "Judge whether the agent got worse. Exits 0 to pass, 1 to fail, and 3 with no verdict.",
    ),
    "report": Verb(verdicts.report),
    "record": Verb(_record),
    "rerecord": Verb(_rerecord),
    "blame": Verb(_blame, _show_blame),
    "prove": Verb(suites.prove, _show_result),
}
