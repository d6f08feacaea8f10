"""How a replayed tick differs from the expected one, and the agent from the one that was recorded."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff
from itertools import islice, zip_longest
from typing import Any

import msgspec

from screengauge.errors import shortened
from screengauge.protocol import Declaration, Perception, models_without_secrets
from screengauge.redaction import without_secrets
from screengauge.runs.header import flattened
from screengauge.sessions.reading import describe_actions
from screengauge.sessions.schema import Start, Tick
from screengauge.suites.replay.replays import Difference, Stage
from screengauge.turns import Call

_MOST_DETAILS, _LONGEST_DETAIL, _MOST_COMPARED = 12, 300, 2000
_HARMLESS: tuple[Stage, ...] = ("observation", "reply")


def compare(expected: Tick, got: Tick, tolerance_px: float, unanswered: bool) -> Difference | None:
    found = list(_stages(expected, got, tolerance_px))
    if not found:
        return None
    harmful = [each for each in found if each[0] not in _HARMLESS]
    details = [line for stage, lines in (found[0], *harmful[:1]) for line in _shown(stage, lines)]
    return Difference(got, found[0][0], list(dict.fromkeys(details)), bool(harmful), unanswered)


def same_question(one: Call, other: Call) -> bool:
    return (one.purpose, one.prompt, one.sampling) == (other.purpose, other.prompt, other.sampling)


def comparable_settings(
    start: Start, settings: Mapping[str, Any]
) -> tuple[dict[str, object], dict[str, object]]:
    """Give the recorded settings and the present ones, as far as they share names.

    A recorder may have been given settings in a form of its own, such as its factory's options alone.
    """
    recorded, present = without_secrets(start.agent), {**settings.get("options", {}), **settings}
    shared = sorted(recorded.keys() & present.keys())
    return flattened({name: recorded[name] for name in shared}), flattened(
        {name: present[name] for name in shared}
    )


def agent_changes(start: Start, settings: Mapping[str, Any], declared: Declaration) -> list[str]:
    """List what is known to differ between the agent that was recorded and this one."""
    old, new = comparable_settings(start, settings)
    if start.declared.precision:
        precisions = without_secrets(start.declared.precision), without_secrets(declared.precision)
        old["its precision"], new["its precision"] = precisions
    changes = [
        f"{name} was {_value(old.get(name))} and is {_value(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    before, now = (
        {(each.role, each.sha256 or each.source) for each in models_without_secrets(side.models)}
        for side in (start.declared, declared)
    )
    return changes + [f"its {role} differs" for role in sorted({role for role, _ in before - now})]


def _value(value: object) -> str:
    return "not set" if value is None else repr(value)[:_LONGEST_DETAIL]


def _stages(expected: Tick, got: Tick, tolerance_px: float) -> Iterator[tuple[Stage, list[str]]]:
    """Give the stages that differ, in the order in which they happen."""
    unlike = expected.observation not in (None, got.observation)
    if unlike and (lines := _diff(*(_observed(tick.observation) for tick in (expected, got)))):
        yield "observation", lines
    for old, new in zip_longest(expected.calls, got.calls):
        compacts = any(call and call.purpose == "compact" for call in (old, new))
        if old is None or new is None or old.purpose != new.purpose:
            yield "compaction" if compacts else "prompt", [f"- {_named(old)}", f"+ {_named(new)}"]
            break
        if old.prompt != new.prompt:
            yield "compaction" if compacts else "prompt", _diff(old.prompt, new.prompt)
        elif old.sampling != new.sampling:
            yield "sampling", _diff(*(msgspec.json.encode(call.sampling).decode() for call in (old, new)))
        elif old.reply != new.reply:
            yield "reply", _diff(old.reply, new.reply)
    pairs = zip_longest(expected.actions, got.actions)
    if expected.done != got.done or not all(a and b and a.matches(b, tolerance_px) for a, b in pairs):
        # Six digits may not show how two points differ.
        exact = [msgspec.json.encode(tick.actions).decode() for tick in (expected, got)]
        yield "action", _diff(*exact) if describe_actions(expected) == describe_actions(got) else []


def _named(call: Call | None) -> str:
    return "no call" if call is None else f"a call to {call.purpose}"


def _observed(observation: Perception | None) -> str:
    """Write an observation as lines, without marks' numbers: one mark more would change all that follow."""
    if observation is None:
        return ""
    lines = [f"text {line.text!r} at {_numbers(line.box)}" for line in observation.texts]
    lines += [
        f"{mark.role} {mark.text!r} at {_numbers(mark.box)}, click {_numbers(mark.click)}"
        for mark in observation.marks
    ]
    return "\n".join([*lines, f"scene class {observation.scene_class}"])


def _numbers(values: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:g}' for value in values)}]"


def _diff(old: str, new: str) -> list[str]:
    sides = (text.split("\n")[:_MOST_COMPARED] for text in (old, new))
    lines = [line for line in islice(unified_diff(next(sides), next(sides), n=0), 2, None) if line[0] != "@"]
    return [f"{line[0]} {line[1:]}" for line in lines]


def _shown(stage: Stage, lines: list[str]) -> list[str]:
    shown = [line if len(line) <= _LONGEST_DETAIL else f"{line[:_LONGEST_DETAIL]}..." for line in lines]
    more = f"  and {len(lines) - _MOST_DETAILS:,} more lines"
    return [f"{stage}:", *shortened(shown, _MOST_DETAILS, more)] if lines else []
