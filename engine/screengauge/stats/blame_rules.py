"""The failures of a recording, each with one cause, by its labels.

They read what the agent saw and did, what an observer saw arrive, the game's state and the labels.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, structs

from screengauge.apps.snapshot import Control
from screengauge.corpus.schema import TextLabel
from screengauge.corpus.text_matching import readings
from screengauge.matching.phrases import Phrases
from screengauge.matching.words import Similarity, no_similarity
from screengauge.protocol import Perception, TextLine
from screengauge.sessions.reading import describe_actions
from screengauge.sessions.schema import RightAction, Tick, TrueText, Truth
from screengauge.turns import Action

Cause = Literal["perception", "grounding", "action choice", "plan", "execution", "game", "unknown"]
CAUSES: tuple[Cause, ...] = get_args(Cause)

ARRIVAL_PX = 2
_OBSERVED = {"click", "key"}
_PRESSING = _OBSERVED | {"type", "drag", "scroll"}


class Failure(Struct, frozen=True):
    session: str
    tick: int
    last_tick: int
    """Where it ends. Retries, and what only followed from it, are the same failure."""
    cause: Cause
    evidence: str
    target: str = ""
    """In an episode, the agent's words for what it pointed at."""
    meant: tuple[Control, ...] = ()
    """In an episode, the controls of the app's tree that it meant, or that the goal needed."""
    hit: Control | None = None
    """In an episode, the control that it acted on."""
    makes_a_target: bool = False
    """Whether it is a miss of one control that its target is known to describe, as a corpus needs."""


class _Diagnosis(NamedTuple):
    cause: Cause
    evidence: str


def failures(
    session: str, ticks: Sequence[Tick], truths: dict[int, Truth], similarity: Similarity = no_similarity
) -> list[Failure]:
    steps = {step for truth in truths.values() for step in truth.steps or ()}
    targets = {words for truth in truths.values() for each in truth.actions or () for words in each.targets}
    phrases = Phrases(steps | targets, similarity)
    # Perception is not blamed for text or marks that it never gives: the agent must do without them.
    observations = [tick.observation for tick in ticks if tick.observation]
    reads, proposes = any(map(_lines, observations)), any(each.marks for each in observations)
    found: list[Failure] = []
    for tick in ticks:
        truth = truths.get(tick.tick, Truth())
        truth = truth if reads else structs.replace(truth, texts=())
        seen = tick if reads or proposes else structs.replace(tick, observation=None)
        diagnosis = _judge(seen, truth, phrases)
        if found and _follows(found[-1], ticks[found[-1].tick], tick, truth, diagnosis, phrases):
            found[-1] = structs.replace(found[-1], last_tick=tick.tick)
        elif diagnosis:
            found.append(Failure(session, tick.tick, tick.tick, *diagnosis))
    return found


def _follows(
    failure: Failure, first: Tick, tick: Tick, truth: Truth, diagnosis: _Diagnosis | None, phrases: Phrases
) -> bool:
    """Tell whether a tick continues a failure. An agent led astray stays so, even if it hits by luck."""
    if failure.last_tick < tick.tick - 1:
        still_to_do = bool(phrases.among(first.step, truth.steps or ()))
        return still_to_do and diagnosis is not None and diagnosis.cause == "plan"
    if diagnosis is None:
        return _is_off_plan(tick, truth, phrases)
    if diagnosis.cause in ("plan", "unknown"):
        return True
    if not tick.actions and diagnosis.cause in ("perception", "action choice"):
        return bool(phrases.among(tick.step, [first.step]))
    return diagnosis.cause == failure.cause and _is_retry(tick, first, phrases)


def _is_retry(tick: Tick, first: Tick, phrases: Phrases) -> bool:
    """Tell whether two ticks try one thing. With no words for it, only the very same action is a retry."""
    if tick.step or first.step:
        return bool(phrases.among(tick.step, [first.step]))
    return len(tick.actions) == len(first.actions) and all(
        phrases.among(one.target, [other.target]) if one.target else one == other
        for one, other in zip(tick.actions, first.actions, strict=True)
    )


def _is_off_plan(tick: Tick, truth: Truth, phrases: Phrases) -> bool:
    return truth.steps is not None and tick.step != "" and phrases.among(tick.step, truth.steps) is False


def _judge(tick: Tick, truth: Truth, phrases: Phrases) -> _Diagnosis | None:
    """Find the earliest stage that the evidence shows to be at fault."""
    if truth.actions is not None and (wrong := _wrong_actions(tick, truth.actions)) is not None:
        return next(_decision_faults(tick, truth, wrong, phrases))
    chosen = describe_actions(tick)
    if tick.game in ("crashed", "hung"):
        return _Diagnosis("game", f"the game {tick.game} at {chosen}")
    if tick.received is not None and not _arrived(tick.actions, tick.received):
        arrived = "; ".join(map(str, tick.received)) or "nothing"
        return _Diagnosis("execution", f"the agent chose {chosen}, and the observer saw {arrived}")
    if "refuted" not in tick.verifications:
        return None
    if truth.actions is None:
        unknown = _Diagnosis("unknown", f"{chosen} was refuted, and nothing says what was right")
        return next(_upstream_faults(tick, truth, phrases), unknown)
    if not tick.received:
        return _Diagnosis("unknown", f"{chosen} was right and was refuted, and nobody saw whether it arrived")
    return _Diagnosis("game", f"{chosen} was right and arrived, and the game did not answer it")


def _wrong_actions(tick: Tick, right: Sequence[RightAction]) -> list[Action] | None:
    """List the wrong actions, or ``None`` if it decided rightly. To wait is no fault; to stop early is."""
    wrong = [action for action in tick.actions if not any(_does(action, each) for each in right)]
    return wrong if wrong or (tick.done and right and not tick.actions) else None


def _upstream_faults(tick: Tick, truth: Truth, phrases: Phrases) -> Iterator[_Diagnosis]:
    if tick.observation is not None:
        for text, read in _misreadings(truth.texts, tick.observation):
            yield _Diagnosis("perception", f"the screen shows {text.text!r}, and perception read {read}")
    if _is_off_plan(tick, truth, phrases):
        fitting = " or ".join(map(repr, truth.steps or ())) or "none"
        evidence = f"the agent was at the step {tick.step!r}, and the step that fits is {fitting}"
        yield _Diagnosis("plan", evidence)


def _decision_faults(tick: Tick, truth: Truth, wrong: list[Action], phrases: Phrases) -> Iterator[_Diagnosis]:
    yield from _upstream_faults(tick, truth, phrases)
    right, action = truth.actions or (), wrong[0] if wrong else None
    wanted = " or ".join(map(_described, right)) or "to do nothing"
    contrast = f"the agent chose {action or 'to stop'}, and right was {wanted}"
    if action is None and not tick.step and truth.steps:
        yield _Diagnosis("plan", f"the agent had no step left, and the step that fits is {truth.steps[0]!r}")
    alike = [each for each in right if action and _same_sort(action, each)]
    means = [
        phrases.among(action.target, each.targets) if action and action.target and each.targets else None
        for each in alike
    ]
    meant = [each for each, is_meant in zip(alike, means, strict=True) if is_meant]
    if tick.observation is not None and (action is None or action.mark is not None):
        boxes = [each.box for each in meant or right]
        marks = tick.observation.marks
        if boxes and all(box and not any(box.holds(mark.click) for mark in marks) for box in boxes):
            yield _Diagnosis("perception", f"none of {len(marks)} marks is on the right thing: {contrast}")
    if meant:
        yield _Diagnosis("grounding", f"it meant the right thing and pointed elsewhere: {contrast}")
    if None in means:
        yield _Diagnosis("unknown", f"{contrast}, and nothing says for sure what it meant to hit")
    yield _Diagnosis("action choice", contrast)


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
    """Tell whether the actions arrived. An observer knows clicks and keys, not how others are made."""
    kinds = {_folded(action.kind) for action in chosen}
    if not kinds <= _OBSERVED:
        return bool(received) or kinds.isdisjoint(_PRESSING)
    return len(chosen) == len(received) and all(
        _same_sort(one, other) and math.dist(one.point or (0, 0), other.point or (0, 0)) < ARRIVAL_PX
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
