"""Judge timings: each budget by its percentile's interval, and each phase by its ratio to another agent's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from screengauge.gating.judgement import OUTCOME_OF, Verdict
from screengauge.runs.checks import check_rows
from screengauge.stats.durations import Times, percentile_interval, total_ratio, typical_ratio
from screengauge.stats.intervals import TAIL, Interval
from screengauge.suites.latency.budgets import Budget, Budgets, call_of
from screengauge.suites.latency.summary import by_phase, by_process, paired, why_busy
from screengauge.suites.latency.timing import Conditions, Footprint, Timing

LOOKS = (1, 2, 4)
"""How many times the first look's processes each look has."""

_LOOK_TAIL = TAIL / len(LOOKS)
_NEGLIGIBLE_MS = 0.005
_FEWEST_ANSWERS = _MOST_MORE_ABSTENTIONS = 0.1
_LEAST_STAND_IN = 0.02
"""The share of a lost phase's time that new phases must take, to count as its work under other names."""
_UNLIKE_WORK = "their times may not be of the same work"


@dataclass(frozen=True)
class TimingCheck:
    path: str
    phase: str
    verdict: Verdict
    reason: str
    wants_more: bool = False


def judge_timing(timing: Timing) -> list[TimingCheck]:
    budgets, compared = timing.conditions.budgets, timing.conditions.against is not None
    findings = list(_budgets(timing, budgets)) if budgets else []
    if budgets:
        findings += _no_answers(timing.conditions, budgets)
    if compared:
        findings += [*_ratios(timing), *_fewer_answers(timing.conditions), *_lost_phases(timing)]
    return findings


def as_rows(findings: list[TimingCheck]) -> pl.DataFrame:
    return check_rows(
        {"path": each.path, "target": each.phase, "outcome": OUTCOME_OF[each.verdict], "reply": each.reason}
        for each in findings
    )


def milliseconds(ms: float) -> str:
    """Format a time to three figures, or to the microsecond."""
    if not 0 < ms < math.inf:
        return "0" if ms == 0 else "?"
    return f"{ms:.{min(max(2 - math.floor(math.log10(ms)), 0), 3)}f}"


def _budgets(timing: Timing, budgets: Budgets) -> Iterator[TimingCheck]:
    conditions, phases = timing.conditions, by_phase(timing.samples, "agent")
    obstacle = (busy := why_busy(conditions)) and f"the machine was busy: {busy}"
    if not budgets.machine.matches(conditions.machine):
        obstacle = f"the budgets are for {budgets.machine}, and this is {conditions.machine}"

    compared = set(paired(timing.samples))

    def unless_unfit(finding: TimingCheck, measured: str, stood_in: bool) -> TimingCheck:
        if not obstacle:
            return replace(finding, reason=f"{measured}: {finding.reason}")
        verdict: Verdict = "not judged" if stood_in else "no verdict"
        remedy = "The ratio stands in" if stood_in else "--against an agent that has it would give a ratio"
        return TimingCheck(finding.path, finding.phase, verdict, f"{measured}, but {obstacle}. {remedy}")

    for name, budget in budgets.phases.items():
        if name in phases:
            interval = percentile_interval(by_process(phases[name]), budget.percentile, _LOOK_TAIL)
            estimate, low, high = map(milliseconds, interval)
            measured = f"p{budget.percentile:g} is {estimate} ms ({low} to {high}), against {budget.ms:g}"
            yield unless_unfit(_budget(name, budget, interval), measured, name in compared)
        else:
            named = ", ".join(each for each in phases if call_of(each) == call_of(name))
            why = conditions.unmeasured.get(call_of(name), f"the agent's phases there are {named}")
            yield TimingCheck("budget", name, "no verdict", f"it was not measured: {why}")
    if budgets.memory_mb is not None:
        peak, other = (
            max(each.footprints.get(side, Footprint()).memory_mb for each in conditions.rounds)
            for side in ("agent", "against")
        )
        finding = TimingCheck("budget", "memory", "pass", "under the cap")
        if not 0 < peak <= budgets.memory_mb:
            finding = replace(finding, verdict="fail" if peak else "no verdict", reason="not under the cap")
        yield unless_unfit(finding, f"the peak is {peak:,.0f} MB, against {budgets.memory_mb:g}", other > 0)
        if obstacle and other:
            grew = peak > max(budgets.memory_mb, other * (1 + conditions.margin))
            reason = f"the peak is {peak:,.0f} MB, and the other's {other:,.0f}"
            if grew:
                reason += ": larger, and over the cap"
            yield TimingCheck("ratio", "memory", "fail" if grew else "pass", reason)


def _budget(name: str, budget: Budget, interval: Interval) -> TimingCheck:
    if interval.high <= budget.ms:
        return TimingCheck("budget", name, "pass", "under budget")
    if interval.low > budget.ms:
        return TimingCheck("budget", name, "fail", "over budget")
    return TimingCheck(
        "budget", name, "no verdict", "too close to call; more --processes may settle it", True
    )


def _ratios(timing: Timing) -> Iterator[TimingCheck]:
    pairs, margin = paired(timing.samples), timing.conditions.margin
    tail = _LOOK_TAIL / max(len(pairs), 1)
    findings = {name: _ratio(name, *sides, margin, tail) for name, sides in pairs.items()}
    for call, cause in _causes(timing, findings).items():
        if cause in findings:
            findings[cause] = replace(findings[cause], reason=f"{findings[cause].reason}. Cause: {cause}")
        if findings[call].verdict == "fail" and cause != call:
            findings[call] = replace(findings[call], reason=f"{findings[call].reason}. Cause: {cause}")
    yield from findings.values()
    if not findings:
        yield TimingCheck("ratio", "calls", "no verdict", "the two agents have no call in common")
    for call, why in timing.conditions.unmeasured.items():
        if call in timing.conditions.calls_against:
            yield TimingCheck("ratio", call, "no verdict", f"it was not measured: {why}")


def _no_answers(conditions: Conditions, budgets: Budgets) -> Iterator[TimingCheck]:
    """Find budgeted calls in which the agent hardly ever found anything, and so may have done no work."""
    for call, answers in conditions.answers.get("agent", {}).items():
        if answers.given <= _FEWEST_ANSWERS * answers.asked and call in map(call_of, budgets.phases):
            # It may well find nothing on the demo's frames, and a perception may give only a scene's class.
            verdict: Verdict = "no verdict" if conditions.own_corpus and call != "perceive" else "not judged"
            counts = f"{answers.asked - answers.given:,} of {answers.asked:,}"
            reason = f"the agent abstained in {counts} calls, so their times may be of no work"
            yield TimingCheck("budget", f"answers of {call}", verdict, reason)


def _fewer_answers(conditions: Conditions) -> Iterator[TimingCheck]:
    """Find calls in which the agent gives up clearly more often than the other, which saves it the work."""
    for call, theirs in conditions.answers.get("against", {}).items():
        if (ours := conditions.answers.get("agent", {}).get(call)) is None:
            continue
        fewer = theirs.given / theirs.asked - ours.given / ours.asked
        pooled = (ours.given + theirs.given) / (ours.asked + theirs.asked)
        error = math.sqrt(pooled * (1 - pooled) * (1 / ours.asked + 1 / theirs.asked))
        if fewer > max(_MOST_MORE_ABSTENTIONS, 2 * error):
            counts = [f"{each.asked - each.given:,} of {each.asked:,}" for each in (ours, theirs)]
            reason = f"the agent abstained in {counts[0]} calls, and the other in {counts[1]}: {_UNLIKE_WORK}"
            yield TimingCheck("ratio", f"answers of {call}", "no verdict", reason)


def _lost_phases(timing: Timing) -> Iterator[TimingCheck]:
    """Find the other's phases that the agent hardly runs. A rare or renamed one is only named."""
    ours, theirs = (by_phase(timing.samples, side) for side in ("agent", "against"))
    for name, part in theirs.items():
        own_runs, runs, call = len(ours.get(name, ())), len(part), call_of(name)
        if call not in ours or 4 * own_runs * len(theirs[call]) >= runs * len(ours[call]):
            continue
        ran = f"ran this phase in {own_runs:,} calls" if own_runs else "never ran this phase"
        reason = f"the agent {ran}, and the other did in {runs:,} of {len(theirs[call]):,} calls"
        new = [each for each in ours if call_of(each) == call and each not in theirs]
        if sum(ours[each]["ms"].sum() for each in new) > _LEAST_STAND_IN * float(part["ms"].sum()):
            yield TimingCheck("ratio", name, "not judged", f"{reason}; it has {', '.join(new)} instead")
        elif 2 * runs >= len(theirs[call]):
            yield TimingCheck(
                "ratio", f"runs of {name}" if own_runs else name, "no verdict", f"{reason}: {_UNLIKE_WORK}"
            )
        elif not own_runs:
            yield TimingCheck("ratio", name, "not judged", reason)


def _ratio(name: str, after: Times, before: Times, margin: float, tail: float) -> TimingCheck:
    typical, total = typical_ratio(after, before, tail), total_ratio(after, before, tail)
    usual_ms, mean_ms = (float(middle(np.concatenate(before))) for middle in (np.median, np.mean))

    def words(ratio: Interval, of: str) -> str:
        return f"{of} takes {ratio.estimate:.2f}x as long ({ratio.low:.2f} to {ratio.high:.2f})"

    for ratio, ms, of in ((typical, usual_ms, "a typical call"), (total, mean_ms, "the average call")):
        if ratio.low > 1 and ratio.estimate > 1 + max(margin / 2, _NEGLIGIBLE_MS / max(ms, 1e-9)):
            return TimingCheck("ratio", name, "fail", f"{words(ratio, of)}: clearly slower")
    allowed = 1 + max(margin, _NEGLIGIBLE_MS / max(usual_ms, 1e-9))
    if typical.high > allowed:
        open_question = words(typical, "a typical call")
    elif total.estimate > allowed:
        open_question = words(total, "the average call")
    else:
        return TimingCheck(
            "ratio", name, "pass", f"{words(typical, 'a typical call')}: not {margin:.0%} slower"
        )
    return TimingCheck("ratio", name, "no verdict", f"{open_question}: more --processes may settle it", True)


def _causes(timing: Timing, findings: dict[str, TimingCheck]) -> dict[str, str]:
    """Blame a phase of each call. Of those that gained about the most time, the innermost grew the most."""
    ours, theirs = (
        {name: float(part["ms"].sum()) for name, part in by_phase(timing.samples, side).items()}
        for side in ("agent", "against")
    )
    failed = [name for name, finding in findings.items() if finding.verdict == "fail"]
    causes = {}
    for call in dict.fromkeys(map(call_of, failed)):
        suspects = [name for name in ours if call_of(name) == call and (name in failed or name not in theirs)]
        added = {name: ours[name] - theirs.get(name, 0) for name in suspects}
        most = max(added.values())
        heavy = [name for name in suspects if added[name] >= min(most / 2, most)]
        causes[call] = max(heavy, key=lambda name: added[name] / max(ours[name], 1e-9))
    return causes
