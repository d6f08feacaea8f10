"""The failures of a recording, each with one cause. docs/blame.md has the rules in words.

They read what the agent saw and did, what an observer saw arrive, the game's state and the labels.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, structs

from screengauge.corpus.schema import TextLabel
from screengauge.corpus.text_matching import readings
from screengauge.protocol import Perception, TextLine
from screengauge.sessions.reading import describe_actions
from screengauge.sessions.schema import RightAction, Tick, TrueText, Truth
from screengauge.turns import Action

Cause = Literal["perception", "grounding", "action choice", "plan", "execution", "game", "unknown"]
CAUSES: tuple[Cause, ...] = get_args(Cause)

_ARRIVAL_PX = 2
_OBSERVED = {"click", "key"}
_PRESSING = _OBSERVED | {"type", "drag", "scroll"}


class Failure(Struct, frozen=True):
    session: str
    tick: int
    last_tick: int
    """Retries, and what only followed from it, are the same failure."""
    cause: Cause
    evidence: str


class _Finding(NamedTuple):
    cause: Cause
    evidence: str


def failures(session: str, ticks: Sequence[Tick], truths: dict[int, Truth]) -> list[Failure]:
    # Perception is not blamed for text or marks that it never gives: the agent must do without them.
    observations = [tick.observation for tick in ticks if tick.observation]
    reads, proposes = any(map(_lines, observations)), any(each.marks for each in observations)
    found: list[Failure] = []
    for tick in ticks:
        truth = truths.get(tick.tick, Truth())
        truth = truth if reads else structs.replace(truth, texts=())
        finding = _judge(tick if reads or proposes else structs.replace(tick, observation=None), truth)
        if found and _follows(found[-1], ticks[found[-1].tick], tick, truth, finding):
            found[-1] = structs.replace(found[-1], last_tick=tick.tick)
        elif finding:
            found.append(Failure(session, tick.tick, tick.tick, *finding))
    return found


def _follows(failure: Failure, first: Tick, tick: Tick, truth: Truth, finding: _Finding | None) -> bool:
    """An agent that a failure has led astray stays so, even at a tick where it clicks rightly by luck."""
    if failure.last_tick < tick.tick - 1:
        still_to_do = _folded(first.step) in map(_folded, truth.steps or ())
        return still_to_do and finding is not None and finding.cause == "plan"
    if finding is None:
        return _astray(tick, truth)
    if finding.cause in ("plan", "unknown"):
        return True
    if not tick.actions and finding.cause in ("perception", "action choice"):
        return tick.step == first.step
    return finding.cause == failure.cause and _aim(tick) == _aim(first)


def _aim(tick: Tick) -> object:
    """With no words for it, only the very same action is a retry."""
    return tick.step or [action.target or action for action in tick.actions]


def _astray(tick: Tick, truth: Truth) -> bool:
    return truth.steps is not None and tick.step != "" and _folded(tick.step) not in map(_folded, truth.steps)


def _judge(tick: Tick, truth: Truth) -> _Finding | None:
    """The earliest stage that the evidence shows to be at fault."""
    if truth.actions is not None and (wrong := _wrong_actions(tick, truth.actions)) is not None:
        return next(_decision_faults(tick, truth, wrong))
    if tick.game in ("crashed", "hung"):
        return _Finding("game", f"the game {tick.game} at {describe_actions(tick)}")
    if tick.received is not None and not _arrived(tick.actions, tick.received):
        arrived = "; ".join(map(str, tick.received)) or "nothing"
        return _Finding(
            "execution", f"the agent chose {describe_actions(tick)}, and the observer saw {arrived}"
        )
    if "refuted" not in tick.verifications:
        return None
    if truth.actions is None:
        unknown = _Finding(
            "unknown", f"{describe_actions(tick)} was refuted, and nothing says what was right"
        )
        return next(_upstream_faults(tick, truth), unknown)
    if not tick.received:
        return _Finding(
            "unknown",
            f"{describe_actions(tick)} was right and was refuted, and nobody saw whether it arrived",
        )
    return _Finding("game", f"{describe_actions(tick)} was right and arrived, and the game did not answer it")


def _wrong_actions(tick: Tick, right: Sequence[RightAction]) -> list[Action] | None:
    """``None`` where the decision was right. To wait is no fault, but to stop with something to do is."""
    wrong = [action for action in tick.actions if not any(_does(action, each) for each in right)]
    return wrong if wrong or (tick.done and right and not tick.actions) else None


def _upstream_faults(tick: Tick, truth: Truth) -> Iterator[_Finding]:
    if tick.observation is not None:
        for text, read in _misreadings(truth.texts, tick.observation):
            yield _Finding("perception", f"the screen shows {text.text!r}, and perception read {read}")
    if _astray(tick, truth):
        fitting = " or ".join(map(repr, truth.steps or ())) or "none"
        yield _Finding(
            "plan", f"the agent was at the step {tick.step!r}, and the step that fits is {fitting}"
        )


def _decision_faults(tick: Tick, truth: Truth, wrong: list[Action]) -> Iterator[_Finding]:
    yield from _upstream_faults(tick, truth)
    right, action = truth.actions or (), wrong[0] if wrong else None
    wanted = " or ".join(map(_described, right)) or "to do nothing"
    contrast = f"the agent chose {action or 'to stop'}, and right was {wanted}"
    if action is None and not tick.step and truth.steps:
        yield _Finding("plan", f"the agent had no step left, and the step that fits is {truth.steps[0]!r}")
    alike = [each for each in right if action and _same_sort(action, each)]
    meant = [each for each in alike if action and _folded(action.target) in map(_folded, each.targets)]
    if tick.observation is not None and (action is None or action.mark is not None):
        boxes = [each.box for each in meant or right]
        marks = tick.observation.marks
        if boxes and all(box and not any(box.holds(mark.click) for mark in marks) for box in boxes):
            yield _Finding("perception", f"none of {len(marks)} marks is on the right thing: {contrast}")
    if meant:
        yield _Finding("grounding", f"it meant the right thing and pointed elsewhere: {contrast}")
    if alike and action and not (action.target and all(each.targets for each in alike)):
        yield _Finding("unknown", f"{contrast}, and nothing says what it meant to hit")
    yield _Finding("action choice", contrast)


def _lines(observation: Perception) -> Sequence[TextLine]:
    return observation.texts or [TextLine(mark.text, mark.box) for mark in observation.marks if mark.text]


def _misreadings(truths: Sequence[TrueText], observation: Perception) -> Iterator[tuple[TrueText, str]]:
    """Give each text that was not read rightly, with what was read instead."""
    lines = _lines(observation)
    placed = readings([TextLabel(truth.text, truth.box) for truth in truths if truth.box], lines)
    for truth in truths:
        if truth.box is None:
            words = r"\s*".join(map(re.escape, _folded(truth.text).split()))
            whole = rf"(?<![\w\u2212-])(?<!\d[.,]){words}(?!\w|[.,]\d)"  # 5 is not in -5 or 5,000.
            if not re.search(whole, _folded(" ".join(line.text for line in lines))):
                yield truth, "no such text"
        elif (reading := next(placed)).edits:
            yield truth, repr(reading.text) if reading.text else "nothing there"


def _arrived(chosen: Sequence[Action], received: Sequence[Action]) -> bool:
    """An observer knows clicks and keys. It cannot know how other kinds of action are made of those."""
    kinds = {_folded(action.kind) for action in chosen}
    if not kinds <= _OBSERVED:
        return bool(received) or kinds.isdisjoint(_PRESSING)
    return len(chosen) == len(received) and all(
        _same_sort(one, other) and math.dist(one.point or (0, 0), other.point or (0, 0)) < _ARRIVAL_PX
        for one, other in zip(chosen, received, strict=True)
    )


def _does(action: Action, right: RightAction) -> bool:
    inside = right.box is None or (action.point is not None and right.box.holds(action.point))
    return inside and _same_sort(action, right)


def _same_sort(one: Action, other: Action | RightAction) -> bool:
    texts = _folded(one.text) == _folded(other.text)
    return texts and _folded(one.kind) == _folded(other.kind) and one.button == other.button


def _described(right: RightAction) -> str:
    box = right.box and f"in [{', '.join(f'{side:g}' for side in right.box)}]"
    target = right.targets and f"on {right.targets[0]!r}"
    return " ".join(part for part in (right.kind, right.text, box, target) if part)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
