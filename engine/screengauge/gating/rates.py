"""Judge a run's rates against a baseline's. docs/statistics.md has the method."""

from collections.abc import Iterator

import polars as pl
from msgspec import structs

from screengauge.errors import first_few
from screengauge.gating.comparison import Comparison, compare, measured, paired_rows, pairs_by_path
from screengauge.gating.growth import Matched, match
from screengauge.gating.headers import header_changes
from screengauge.gating.judgement import Check, Judgement, RunCost, judgement_of
from screengauge.gating.renewal import shortfall_lines
from screengauge.gating.sides import error_shares, has_hits, refuse_if_stopped
from screengauge.runs.baseline import Side
from screengauge.runs.header import Stop, unasked_weights_of
from screengauge.runs.rows import TASKS, frame_noun
from screengauge.stats.dimensions import (
    UNSPECIFIED,
    breakdowns,
    noun_of,
)
from screengauge.stats.drops import Drop
from screengauge.stats.intervals import TAIL
from screengauge.stats.paired import Difference, Paired, cells_of
from screengauge.stats.rates import HIT

_PATHS_TAIL, _CELLS_TAIL = 0.04, 0.01
"""How often an unchanged agent may fail on any path, and on any game, scene class or kind."""

_RUN_AGAIN = "If another run loses the same targets, the drop is real"
_RECORD_AGAIN = "Record a new baseline on this corpus with the agent as it was, or use --against"
_RULE_CHANGED = (
    "the baseline's text was scored by another rule than the run's. Record a new baseline, with the agent "
    "as it was"
)


def judge(before: Side, after: Side, margin: float) -> Judgement:
    """Judge ``after`` against ``before``. ``margin`` is the largest drop that may pass, as a fraction."""
    refuse_if_stopped(before)
    matched = match(before, after)
    pairs = paired_rows(matched.before, matched.after)
    comparison = compare(matched, pairs)
    checks = [Check("comparable", "no verdict", text) for text in obstacles(before, after)]
    checks = checks or _rate_checks(before, after, pairs, comparison, margin)
    if after.header.findings.stopped:
        checks = _checks_of_stopped(checks, after.header.findings.stopped, before, margin)
    elif judgement_of(checks, margin).verdict == "pass":
        checks += _checks_of_gone(matched, margin) or _checks_of_regrouped(matched, margin)
    notes = (*after.header.findings.notes, *shortfall_lines(before))
    judgement = judgement_of(checks, margin, comparison, notes)
    return structs.replace(judgement, cost=RunCost.of(after.run) if after.run else None)


def _rate_checks(
    before: Side, after: Side, pairs: pl.DataFrame, comparison: Comparison, margin: float
) -> list[Check]:
    by_path = pairs_by_path(pairs)
    cell_count = sum(len(paths) for cells in breakdowns(comparison).values() for paths in cells.values())
    checks = []
    for path, part in by_path.items():
        found = [_path_check(path, part, comparison, margin, min(_PATHS_TAIL / len(by_path), TAIL))]
        found += _cell_checks(path, part, comparison, margin, _CELLS_TAIL / cell_count)
        if path == "text" and not _text_is_comparable(before, after, found):
            found = [Check(path, "no verdict", f"{_with_interval(comparison.paths[path])}: {_RULE_CHANGED}")]
        checks += found
    checks.sort(key=lambda check: check.name not in by_path)
    if errors := error_shares(after):  # What was answered can still fail, but nothing can pass.
        checks = [check for check in checks if check.verdict == "fail"]
        checks += [Check("comparable", "no verdict", text) for text in errors]
    return checks or [Check("comparable", "no verdict", "nothing was measured")]


def _checks_of_stopped(checks: list[Check], stop: Stop, before: Side, margin: float) -> list[Check]:
    """Keep only the verdict that the run stopped for. The others were looked at too often to stand."""
    verdict = judgement_of(checks, margin).verdict
    if (stop.reason, stop.baseline, stop.margin) == (verdict, before.digest, margin):
        return [check for check in checks if check.verdict == verdict]
    if stop.baseline and (blocking := [check for check in checks if check.name == "comparable"]):
        return blocking
    noun = frame_noun(before.header.paths)
    why = ", against another baseline or margin" if stop.baseline and stop.reason == verdict else ""
    reason = f"the run stopped after {stop.frames:,} of {stop.of:,} {noun}s{why}; resume it to the end"
    return [Check("comparable", "no verdict", reason)]


def _checks_of_gone(matched: Matched, margin: float) -> list[Check]:
    """Withhold a pass that rests on targets having been changed or removed."""
    if matched.gone is None or (hits := matched.gone.filter(HIT)).is_empty():
        return []
    if not _checks_not_passed(matched.with_gone_as_lost(), margin):
        return []
    names = hits["unit"].unique().sort().to_list()
    reason = (
        f"{len(names):,} targets that the baseline hit were changed or removed, and the run would not pass "
        f"if it had lost them: {first_few(names)}. {_RECORD_AGAIN}"
    )
    return [Check("corpus", "no verdict", reason)]


def _checks_of_regrouped(matched: Matched, margin: float) -> list[Check]:
    """Withhold a pass that rests on targets having been moved to other games, scene classes or kinds."""
    earlier = matched.with_earlier_groups()
    if earlier is None or not (checks := _checks_not_passed(earlier, margin)):
        return []
    names = first_few([check.name for check in checks])
    reason = f"targets were regrouped, and in the baseline's groups these would not pass: {names}"
    return [Check("corpus", "no verdict", f"{reason}. {_RECORD_AGAIN}")]


def _checks_not_passed(matched: Matched, margin: float) -> list[Check]:
    pairs = paired_rows(matched.before, matched.after)
    checks = _rate_checks(matched.before, matched.after, pairs, compare(matched, pairs), margin)
    return [check for check in checks if check.verdict != "pass"]


def _with_interval(change: Difference) -> str:
    low, high = 100 * change.low, 100 * change.high
    return f"{_moved(change)} ({low:+.1f} to {high:+.1f})"


def _moved(change: Difference) -> str:
    return f"{change.before:.1%} to {change.after:.1%}, {100 * change.difference:+.1f} points"


def obstacles(before: Side, after: Side) -> Iterator[str]:
    """List what stands in the way of any verdict, whatever the outcomes of ``after``."""
    yield from error_shares(before)
    if not has_hits(before):
        yield f"{before.name} has no hits, and so nothing to lose; record a baseline from a run that works"
    for path in measured(before):
        if path not in measured(after):
            yield f"{path} is in the baseline, and missing from {after.name}"
    if reason := unasked_weights_of(before.header, after.header):
        yield reason
    for change in header_changes(before.header, after.header):
        if change.meaning == "runtime":
            yield f"the runtime changed: {change}. Record a new baseline on it, with the agent as it was"


def _text_is_comparable(before: Side, after: Side, checks: list[Check]) -> bool:
    """Say whether the checks of text stand. A later rule is stricter, so a pass under it always does."""
    if after.header.text_rule > before.header.text_rule:
        return all(check.verdict == "pass" for check in checks)
    return after.header.text_rule == before.header.text_rule


def _path_check(path: str, pairs: pl.DataFrame, comparison: Comparison, margin: float, tail: float) -> Check:
    change, drop, allowed = comparison.paths[path], Drop.of(pairs), f"{100 * margin:g} points"
    if drop.is_clear(tail):
        cause = f". Cause: {comparison.cause[path]}" if path in comparison.cause else ""
        return _dropped(path, change, pairs, tail, cause)
    if change.after == 0:
        return Check(path, "no verdict", f"{_with_interval(change)}: a path with no hits never passes")
    if drop.is_suspect(tail):
        return Check(
            path,
            "no verdict",
            f"{_moved(change)}: {(drop.by_frame < 0).sum()} {frame_noun([path])}s got worse and none better, "
            f"which is too few to tell from bad luck. {_RUN_AGAIN}",
        )
    if drop.rules_out(margin):
        return Check(path, "pass", f"{_with_interval(change)}: a drop of over {allowed} is ruled out")
    remedy = "No amount of data would settle it at this margin"
    if (more := Paired.of(pairs).more_sessions_to_settle(margin)) is not None:
        targets = round(more * change.n / change.sessions)
        remedy = f"About {more:,} more sessions like these ({targets:,} more targets) would settle it"
        if path == TASKS:
            remedy = f"About {more:,} more tasks like these would settle it"
    if path == TASKS and (wider := _least_margin(drop, margin)):
        remedy += f", and these {change.n:,} pass with --margin {wider}"
    if any(flip.path == path for flip in comparison.gained):
        remedy += ". If the agent's answers vary by chance, so would more --trials"
    return Check(
        path, "no verdict", f"{_with_interval(change)}: a drop of over {allowed} is not ruled out. {remedy}"
    )


def _least_margin(drop: Drop, margin: float) -> int | None:
    """Find the least whole margin over this one, in points, at which a drop is ruled out."""
    return next(
        (points for points in range(int(100 * margin) + 1, 100) if drop.rules_out(points / 100)), None
    )


def _cell_checks(
    path: str, pairs: pl.DataFrame, comparison: Comparison, margin: float, tail: float
) -> Iterator[Check]:
    """Check each game, scene class and kind. A cell is too small to be asked to pass."""
    for breakdown, changes in breakdowns(comparison).items():
        for name, cell in cells_of(pairs, breakdown).items():
            if name == UNSPECIFIED and breakdown in comparison.by_attribute:  # Lacking one makes no group.
                continue
            change = changes[name][path]
            if change.difference >= 0 or len(cell) == len(pairs):
                continue
            is_large = change.difference < -margin
            if not is_large and change.after > change.before / 2:
                continue
            title, drop = f"{path}, {noun_of(breakdown)} {name}", Drop.of(cell)
            if is_large and drop.is_clear(tail):
                yield _dropped(title, change, cell, tail)
            elif drop.is_wipe_out(3 if is_large else 6):
                reason = "nearly all of its hits are gone, but they were too few to tell from bad luck"
                yield Check(title, "no verdict", f"{_moved(change)}: {reason}. {_RUN_AGAIN}")


def _dropped(name: str, change: Difference, pairs: pl.DataFrame, tail: float, cause: str = "") -> Check:
    """Give the check of a clear drop. One that only error rows make clear may be no fault of the agent's."""
    answered = Drop.of(pairs, excuse_errors=True)
    if not answered.is_clear(tail):
        remedy = "mend their cause, and repeat the run's command to measure them again"
        return Check(name, "no verdict", f"{_moved(change)}: the drop rests on error rows; {remedy}")
    lost, gained = (answered.by_frame < 0).sum(), (answered.by_frame > 0).sum()
    noun = frame_noun([pairs["path"][0]])
    evidence = f"{lost:,} {noun}s got worse and {gained:,} better, which is more than a rerun would show"
    # The interval speaks of other sessions, and reaches zero when a few sessions hold the drop.
    return Check(
        name, "fail", f"{_with_interval(change) if change.high < 0 else _moved(change)}: {evidence}{cause}"
    )
