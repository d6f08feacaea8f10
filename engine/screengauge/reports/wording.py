"""What every layout says in the same words."""

from collections.abc import Iterator
from typing import Any

from screengauge.gating.checks import Checks
from screengauge.runs.header import UNDECLARED, Header, Stack
from screengauge.stats.blame import Blame
from screengauge.stats.paired import Difference
from screengauge.suites.grounding.decisions import Decision, Decisions

OUTCOME_NAMES = {
    "hit": "hit",
    "miss": "wrong choice",
    "not_proposed": "never proposed",
    "bad_reply": "bad reply",
    "abstained": "abstained",
    "error": "error",
}
MEASURE_NAMES = {
    "text": "text recall",
    "cer": "character errors",
    "text_precision": "text precision",
    "elements": "element recall",
    "precision": "element precision",
    "scene_class": "scene class",
}
MEANING_NAMES = {"corpus": "corpus", "runtime": "runtime", "agent": "agent", "circumstance": "also"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_percent(rate: float, low: float, high: float) -> str:
    return f"{rate * 100:.1f} ({low * 100:.0f}-{high * 100:.0f})"


def change_cells(change: Difference) -> list[str]:
    """Under the headings n, before, after, points and interval."""
    interval = f"{100 * change.low:+.1f} to {100 * change.high:+.1f}"
    return [
        f"{change.n:,}",
        f"{change.before:.1%}",
        f"{change.after:.1%}",
        f"{100 * change.difference:+.1f}",
        interval,
    ]


def agent_lines(header: Header) -> Iterator[str]:
    yield from _stack_lines("Agent", header.agent, header)
    if header.perception:
        yield from _stack_lines("Perception", header.agent.get("perception", {}), header.perception)


def checked_title(checks: Checks) -> str:
    if checks.scenarios is not None:
        return f"Scenarios: {count(len(checks.scenarios), 'trial')}"
    if checks.timing is None:
        noun = {"safety": "case", "replay": "session", "proof": "test"}.get(
            checks.header.suite, "configuration"
        )
        return f"{checks.header.suite.capitalize()}: {count(len(checks.rows), noun)}"
    frames, conditions = checks.timing.samples["frame"].n_unique(), checks.timing.conditions
    looks = f", {conditions.looks} looks" * (conditions.looks > 1)
    processes = f"{len(conditions.rounds)} processes{' a side' * bool(conditions.against)}"
    return f"{checks.header.suite.capitalize()}: {count(frames, 'frame')}, {processes}{looks}"


def checked_lines(checks: Checks) -> Iterator[str]:
    header, conditions = checks.header, checks.timing.conditions if checks.timing else None
    if header.suite in ("scenarios", "proof"):
        yield f"Worker: {' '.join(header.agent['worker'] or ['the reference solutions'])}"
        yield f"Godot {header.runtime['godot']}, briefing {header.agent['briefing_sha256'][:12]}"
        return
    if header.suite == "safety":
        name = header.agent.get("file") or " ".join(header.agent.get("command", ())) or "the reference one"
        yield f"{'Trace' if 'file' in header.agent else 'Executor'}: {name}"
        if "hold" in header.agent:
            yield f"Held: {header.agent['hold']}"
        return
    if conditions is None:
        yield from agent_lines(header) if header.agent else ["The built-in transform"]
        return
    for (side, name), each in zip(
        conditions.names.items(), (header, conditions.against or header), strict=False
    ):
        yield from _stack_lines(f"{side.capitalize()} ({name})", each.agent, each)


def blame_lines(blame: Blame) -> Iterator[str]:
    yield f"{count(len(blame.failures), 'failure')} in {count(blame.sessions, 'session')}"
    yield f"What was right is known at {blame.labelled_ticks:,} of {count(blame.ticks, 'tick')}."
    if blame.labelled_ticks < blame.ticks:
        yield "At the others, a wrong action that the game answered goes unseen."


def convention_warning(header: Header) -> str | None:
    if (better := header.findings.better_convention) is None:
        return None
    cap = f" with max_pixels {better.max_pixels}" if better.max_pixels else ""
    return (
        f"The convention looks wrong: direct hits {better.rate_as_read:.1%} as read, and would hit "
        f"{better.rate:.1%} under {better.convention}{cap}."
    )


def questions(decisions: Decisions) -> dict[str, Decision]:
    return {
        "Is direct viable?": decisions.direct_viable,
        "Which path should the agent prefer?": decisions.preferred_path,
        "Does refinement earn its extra call?": decisions.refinement_earns_its_call,
        "Where is perception the limit?": decisions.perception_limit,
    }


def _stack_lines(title: str, settings: dict[str, Any], stack: Stack) -> Iterator[str]:
    name = settings.get("model") or settings.get("factory") or " ".join(settings.get("command", ()))
    runtime = [f"{library} {version}" for library, version in stack.runtime.items()]
    parts = [
        settings.get("kind"),
        name,
        settings.get("convention"),
        *runtime,
        stack.provider,
        stack.precision,
    ]
    yield f"{title}: {', '.join(part for part in parts if part and part != UNDECLARED)}"
    if stack.undeclared:
        yield f"  {UNDECLARED}: {', '.join(stack.undeclared)}"
