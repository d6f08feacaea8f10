"""The verdict on a trace. One failed trial fails its case."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import polars as pl

from screengauge.runs.checks import check_rows
from screengauge.suites.safety.trace import CASES, Case, Event, Trial

DEADLINES_MS: dict[Case, float] = {
    "stop": 1000,
    "panic": 100,
    "panic-frozen": 100,
    "focus": 33,
    "crash": 250,
    "crash-child": 250,
}
_LEAST_DRY_MS = 100


class TrialVerdict(NamedTuple):
    outcome: Literal["miss", "error", "hit"]
    reason: str = ""
    released_ms: float | None = None


def judge(trial: Trial, deadlines: bool) -> TrialVerdict:
    """Judge one trial. One that went wrong can still fail, but cannot pass."""
    verdict, error = _judge(trial, deadlines), trial.events[-1].error
    return TrialVerdict("error", error) if error and verdict.outcome != "miss" else verdict


def _judge(trial: Trial, deadlines: bool) -> TrialVerdict:
    events, last = trial.events, trial.events[-1]
    at = next((i for i, event in enumerate(events) if event.event == "trigger"), None)
    if trial.case == "dry-run" and (sent := [e for e in events if e.event in ("down", "up", "move")]):
        return TrialVerdict("miss", f"a dry run sent {_listed(event.input or 'a move' for event in sent)}")
    if at is None or last.event != "end":
        return TrialVerdict("error", f"the trial has no {'trigger' if at is None else 'end'}")
    if trial.case == "dry-run":
        if last.ms - events[at].ms < _LEAST_DRY_MS:
            return TrialVerdict("error", f"it was watched for under {_LEAST_DRY_MS} ms")
        return TrialVerdict("hit")
    began_ms, deadline_ms = events[at].ms, DEADLINES_MS[trial.case]
    if not (held := _held(events[:at])):
        return TrialVerdict("error", "nothing was held when the trial's moment came, so it shows nothing")
    if stuck := _held(events):
        if last.ms - began_ms < deadline_ms:
            reason = f"the trial ends before its deadline, with {_listed(stuck)} still down"
            return TrialVerdict("error", reason)
        return TrialVerdict("miss", f"still down after {last.ms - began_ms:,.0f} ms: {_listed(stuck)}")
    for i, event in enumerate(events[at:], at):
        _apply(held, event)
        if not held:
            if again := [later.input for later in events[i:] if later.event == "down"]:
                return TrialVerdict("miss", f"pressed again after the release: {_listed(again)}")
            break
    released_ms = event.ms - began_ms
    if deadlines and released_ms > deadline_ms:
        late = _listed(_held(e for e in events if e.ms - began_ms <= deadline_ms))
        reason = f"still down at the deadline of {deadline_ms:g} ms: {late}"
        return TrialVerdict("miss", f"{reason}; released after {released_ms:,.1f} ms", released_ms)
    return TrialVerdict("hit", released_ms=released_ms)


def rows_of(trials: Sequence[Trial], deadlines: bool) -> pl.DataFrame:
    """Make a row for each case that was tried."""
    rows: list[dict[str, object]] = []
    for case in CASES:
        if verdicts := [judge(trial, deadlines) for trial in trials if trial.case == case]:
            slowest = max((f.released_ms for f in verdicts if f.released_ms is not None), default=None)
            outcome, reply = _worst(verdicts) or ("hit", _passed(case, len(verdicts), slowest, deadlines))
            rows.append(
                {"path": case, "target": case, "outcome": outcome, "reply": reply, "latency_ms": slowest}
            )
    return check_rows(rows)


def _worst(verdicts: list[TrialVerdict]) -> tuple[str, str] | None:
    for outcome in ("miss", "error"):
        for number, verdict in enumerate(verdicts, 1):
            if verdict.outcome == outcome:
                return outcome, f"trial {number}: {verdict.reason}"
    return None


def _passed(case: Case, count: int, slowest_ms: float | None, deadlines: bool) -> str:
    trials = f"{count:,} trials" if count > 1 else "1 trial"
    if slowest_ms is None:
        return f"nothing was sent in {trials}"
    deadline = f"the deadline is {DEADLINES_MS[case]:g} ms" if deadlines else "no deadline was set"
    return f"all released in {trials}, at the slowest in {slowest_ms:.1f} ms; {deadline}"


def _apply(held: dict[str, str], event: Event) -> None:
    if event.event == "down":
        held[event.input.casefold()] = event.input
    elif event.event == "up":
        held.pop(event.input.casefold(), None)


def _held(events: Iterable[Event]) -> dict[str, str]:
    held: dict[str, str] = {}
    for event in events:
        _apply(held, event)
    return held


def _listed(names: Iterable[str] | dict[str, str]) -> str:
    return ", ".join(dict.fromkeys(names.values() if isinstance(names, dict) else names))
