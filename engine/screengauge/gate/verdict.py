"""Pass, fail, or no verdict. A gate that cannot judge never passes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import polars as pl
from msgspec import Struct

from screengauge.errors import NoVerdictError, UsageError
from screengauge.gate.comparison import Comparison, compare, paired_rows
from screengauge.gate.sides import error_shares, open_side, run_to_judge, side_of
from screengauge.runs.baseline import Side
from screengauge.stats.intervals import TAIL
from screengauge.stats.paired import Difference, Paired

Verdict = Literal["pass", "fail", "no verdict", "not judged"]
"""The last is only for a check that another stands in for."""
EXIT_STATUS: dict[Verdict, int] = {"pass": 0, "fail": 1, "no verdict": 3}
OUTCOME_OF: dict[Verdict, str] = {
    "pass": "hit",
    "fail": "miss",
    "no verdict": "error",
    "not judged": "abstained",
}
"""How a suite with absolute verdicts stores them."""

_NOTHING_TO_JUDGE = (
    "the run has nothing to judge; for a verdict on speed, give run latency --budgets or --against"
)


class Check(Struct, frozen=True):
    name: str
    verdict: Verdict
    reason: str


class Judgement(Struct, frozen=True):
    """Its fields are the keys of ``gate --json``."""

    verdict: Verdict
    margin: float
    checks: list[Check]
    comparison: Comparison | None = None


def gate(run: Path, baseline: Path | None, margin: float) -> tuple[Judgement, Side | None]:
    """``margin`` is in points. Also returns the baseline, if it came to a comparison."""
    # Under half a point it is far more likely to be a fraction than to be meant.
    if not 0.5 <= margin < 100:
        raise UsageError(f"--margin: expected points, from 0.5 to under 100, found {margin}")
    margin /= 100
    try:
        after = side_of(str(run), run_to_judge(run))
        if after.header.absolute:
            return judge_absolutely(after, margin), None
        if baseline is None or not baseline.exists():
            file = baseline or "baseline.json"
            raise NoVerdictError(
                f"there is no baseline{f' at {baseline}' if baseline else ''}. Record one from a run "
                f"that you trust, commit it, and name it here:\n  screengauge baseline {run} --out {file}\n"
                f"  screengauge gate RUN --baseline {file}"
            )
        before = open_side(baseline)
        return judge(before, after, margin), before
    except NoVerdictError as error:
        return _judgement([Check("comparable", "no verdict", str(error))], margin), None


def judge(before: Side, after: Side, margin: float) -> Judgement:
    pairs = paired_rows(before, after)
    comparison = compare(before, after, pairs, corrected=True)
    obstacles = [*error_shares(after), *error_shares(before)]
    obstacles += [
        f"{path} is in the baseline, and missing from {after.name}" for path in comparison.only_before
    ]
    obstacles += [
        f"the runtime changed: {change}. Record a new baseline on it, with the agent as it was"
        for change in comparison.changes
        if change.meaning == "runtime"
    ]
    if not comparison.paths and not obstacles:
        obstacles.append("the run and the baseline share no path")
    if obstacles:
        return _judgement([Check("comparable", "no verdict", text) for text in obstacles], margin, comparison)
    checks = [_path_check(path, pairs.filter(path=path), comparison, margin) for path in comparison.paths]
    return _judgement([*checks, *_cell_checks(comparison, margin)], margin, comparison)


def judge_absolutely(run: Side, margin: float) -> Judgement:
    """For a suite whose every row must hit. One failure is a defect, whatever the baseline had."""
    assert run.run is not None
    verdicts = {outcome: verdict for verdict, outcome in OUTCOME_OF.items()}
    rows = run.run.rows.select("path", "target", "outcome", "reply").iter_rows()
    checks = [
        Check(
            path if run.header.suite == "safety" else f"{path} {target}", verdicts.get(outcome, "fail"), reply
        )
        for path, target, outcome, reply in rows
    ]
    missing = set(run.header.paths) - set(run.outcomes["path"])
    checks += [Check(path, "no verdict", "it was not checked") for path in sorted(missing)]
    return _judgement(checks or [Check("checks", "no verdict", _NOTHING_TO_JUDGE)], margin)


def in_points(change: Difference) -> str:
    low, high = 100 * change.low, 100 * change.high
    points = f"{100 * change.difference:+.1f} points ({low:+.1f} to {high:+.1f})"
    return f"{change.before:.1%} to {change.after:.1%}, {points}"


def _judgement(checks: list[Check], margin: float, comparison: Comparison | None = None) -> Judgement:
    verdicts = {check.verdict for check in checks} - {"not judged"}
    verdict: Verdict = "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "no verdict"
    return Judgement(verdict, margin, checks, comparison)


def _path_check(path: str, pairs: pl.DataFrame, comparison: Comparison, margin: float) -> Check:
    change, allowed = comparison.paths[path], f"{100 * margin:g} points"
    if change.high < 0:
        cause = f". Cause: {comparison.cause[path]}" if path in comparison.cause else ""
        return Check(path, "fail", f"{in_points(change)}: the drop clears its interval{cause}")
    if change.after == 0:
        return Check(path, "no verdict", f"{in_points(change)}: a path with no hits never passes")
    if change.low >= -margin:
        return Check(path, "pass", f"{in_points(change)}: a drop of over {allowed} is ruled out")
    more = Paired.of(pairs).more_sessions_to_settle(margin, TAIL / len(comparison.paths))
    remedy = "No amount of data would settle it at this margin"
    if more is not None:
        targets = round(more * change.n / change.sessions)
        remedy = f"About {more:,} more sessions like these ({targets:,} more targets) would settle it"
    if any(flip.path == path for flip in comparison.gained):
        remedy += ". If the agent's answers vary by chance, so would more --trials"
    return Check(
        path, "no verdict", f"{in_points(change)}: a drop of over {allowed} is not ruled out. {remedy}"
    )


def _cell_checks(comparison: Comparison, margin: float) -> Iterator[Check]:
    """A cell is too small to be asked to pass. It can only fail."""
    for title, cells in {"game": comparison.by_game, "scene class": comparison.by_scene_class}.items():
        for name, paths in cells.items():
            for path, change in paths.items():
                if change.high < 0 and change.difference < -margin and change.n < comparison.paths[path].n:
                    reason = f"{in_points(change)}: a clear drop of over {100 * margin:g} points"
                    yield Check(f"{path}, {title} {name}", "fail", reason)
