"""The steps of a task's start or solution, which name controls by their words in the app's own tree."""

import re
from typing import NamedTuple

import msgspec

from screengauge.apps.snapshot import Snapshot
from screengauge.errors import NoScreenError, UsageError, first_few
from screengauge.geometry import FrameBox
from screengauge.tasks.task import Step
from screengauge.turns import Action

_KINDS = ("click", "double_click", "move", "type", "key", "scroll", "drag", "wait")
_POINTING = ("click", "double_click", "move", "drag")
_NUMBER = r"-?\d+(?:\.\d+)?"
_NTH = re.compile(r"(.+) #([1-9]\d*)", re.DOTALL)


class _Candidate(NamedTuple):
    words: set[str]
    within: str
    box: FrameBox


def parse_step(step: Step) -> Action:
    """Read a step as an action. One that names a control has a ``target``, and no point yet."""
    try:
        action = _from_words(step) if isinstance(step, str) else msgspec.convert(step, Action)
        if action.kind not in _KINDS:
            raise ValueError(f"the actions are {', '.join(_KINDS)}")
        if action.kind in _POINTING and not (action.point or action.target):
            raise ValueError("it needs a control's words, or a point")
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{step!r} is not a step ({error}); docs/tasks.md lists them") from error
    return action


def aimed(action: Action, snapshot: Snapshot) -> Action:
    """Give an action the middle of the control that it names, or raise ``NoScreenError``."""
    if action.point or not action.target:
        return action
    return msgspec.structs.replace(action, point=_box_of(action.target, snapshot).centre)


def _from_words(step: str) -> Action:
    kind, _, rest = step.lstrip().partition(" ")
    kind, numbers = kind.lower(), []
    if re.fullmatch(rf"\s*{_NUMBER}(?:\s+{_NUMBER})*\s*", rest):
        numbers = [float(word) for word in rest.split()]
    match kind, numbers:
        case "type", _:
            return Action(kind, text=rest)
        case "key", _:
            return Action(kind, text=rest.strip())
        case "wait", [seconds]:
            return Action(kind, details={"seconds": seconds})
        case "scroll", [dy]:
            return Action(kind, details={"dy": dy})
        case "scroll", [x, y, dy]:
            return Action(kind, (x, y), details={"dy": dy})
        case "drag", [x, y, to_x, to_y]:
            return Action(kind, (x, y), details={"to": [to_x, to_y]})
        case "wait" | "scroll" | "drag", _:
            raise ValueError("expected wait SECONDS, scroll DY, scroll X Y DY or drag X Y X Y")
        case _, [x, y]:
            return Action(kind, (x, y))
    return Action(kind, target=rest.strip())


def _box_of(target: str, snapshot: Snapshot) -> FrameBox:
    """Find "WORDS", "WORDS in CONTAINER" or "WORDS #2" among the controls, or else the lines of text."""
    controls = [
        _Candidate(
            {_folded(words) for words in (each.text, each.label, each.name)},
            _folded(" ".join(held.name for held in each.containers)),
            FrameBox(*each.box),
        )
        for each in snapshot.controls
    ]
    lines = [_Candidate({_folded(each.text)}, "", FrameBox(*each.box)) for each in snapshot.lines]
    nth = _NTH.fullmatch(target)
    readings = [(_folded(target), None)] + ([(_folded(nth[1]), int(nth[2]))] if nth else [])
    for words, number in readings:
        name, _, within = words.rpartition(" in ")
        found = (
            [each.box for each in controls if words in each.words]
            or [each.box for each in controls if name and name in each.words and within in each.within]
            or [each.box for each in lines if words in each.words]
        )
        if len(found) > 1 and number is None:
            raise NoScreenError(f'{len(found)} things are named {target!r}; add "in" and their row, or "#1"')
        if len(found) >= (number or 1):
            return sorted(found, key=lambda box: (box.y1, box.x1))[(number or 1) - 1]
    shown = dict.fromkeys(each.text or each.label or each.name for each in snapshot.controls)
    raise NoScreenError(
        f"nothing is named {target!r}; the screen has: {first_few(list(filter(None, shown)))}"
    )


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(":.\u2026")
