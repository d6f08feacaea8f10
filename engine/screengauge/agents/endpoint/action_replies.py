"""Read a model's reply as an action: the JSON that it was asked for, or the call that it knows."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import structs

from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.conventions.literals import NUMBER, Group, Value, normalised_key, parse_group
from screengauge.agents.conventions.reading import read_answer
from screengauge.agents.conventions.reasoning import answer_part
from screengauge.geometry import FramePoint, Size
from screengauge.protocol import Mark, Usage
from screengauge.turns import Action, Decision

Fields = Mapping[str, Any]
"""By keys in lower case, with only their letters and digits. Those that had no key are under ""."""

_KINDS = {
    name: kind
    for kind, names in {
        "click": "click leftclick leftsingle tap clickat",
        "right_click": "rightclick rightsingle",
        "double_click": "doubleclick leftdouble dblclick",
        "move": "move mousemove moveto hover hoverat",
        "type": "type write typetext typewrite input inputtext",
        "key": "key keypress press presskey hotkey keycombination",
        "scroll": "scroll",
        "drag": "drag leftclickdrag draganddrop",
        "wait": "wait sleep screenshot",
        "done": "done finish finished terminate stop complete fail",
    }.items()
    for name in names.split()
}
_START = re.compile(r"\{|(?<![\w.])[A-Za-z_][\w.]{0,40}\(")
_MOST_CHARACTERS, _MOST_STARTS, _FARTHEST = 100_000, 200, 1e6
_SCROLL_PX, _NOTCH_PX, _MOST_NOTCHES = 400, 120, 20
_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_FROM = (
    "point",
    "point2d",
    "coordinate",
    "coordinates",
    "position",
    "startbox",
    "startpoint",
    "start",
    "from",
)
_TO = ("to", "end", "endbox", "endpoint", "endcoordinate", "coordinate2")


def read_decision(
    reply: str, convention: Convention, shown: Size, frame: Size, marks: Sequence[Mark]
) -> Decision:
    """Read the first action of a reply about a frame that the model saw at ``shown``. None is no action."""
    reader, text = _Reader(convention, shown, frame, marks), answer_part(reply)[-_MOST_CHARACTERS:]
    for kind, fields in _calls(text):
        if kind == "done":
            return Decision(done=True)
        if action := reader.action(kind, fields):
            return Decision((action,))
    if _KINDS.get(normalised_key(text)) == "done":
        return Decision(done=True)
    # A model that only knows how to point answers with a place alone.
    point = None if marks or any(_calls(text)) else reader.placed(text)
    return Decision((Action("click", point),)) if point else Decision()


def _calls(text: str) -> Iterator[tuple[str, Fields]]:
    """Find each object or call that names an action."""
    position, decoder = 0, json.JSONDecoder(strict=False)
    for _ in range(_MOST_STARTS):
        if not (start := _START.search(text, position)):
            return
        try:  # Only strict JSON has all of its escapes read, which typed text may need.
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            group, end = parse_group(text, start.start())
            value, position = _plain(group), max(end, start.end())
        if named := _named(value):
            yield named


def _named(value: object) -> tuple[str, Fields] | None:
    """Give an object's action with its fields, from within the ``arguments`` of a tool's call if need be."""
    if isinstance(value, list):
        return next(filter(None, map(_named, value)), None)
    if not isinstance(value, dict):
        return None
    fields = {normalised_key(key): item for key, item in value.items()}
    inner = [item for key in ("arguments", "parameters", "action", "actions") if (item := fields.get(key))]
    if deeper := next(filter(None, map(_named, inner)), None):
        return deeper
    for each in inner:
        if isinstance(each, dict):
            fields |= {normalised_key(key): item for key, item in each.items()}
    for key in ("action", "actiontype", "kind", "type", "name"):
        if isinstance(name := fields.get(key), str) and (kind := _KINDS.get(normalised_key(name))):
            return kind, fields
    return None


def _plain(value: Value) -> Any:
    if not isinstance(value, Group):
        return value
    items, fields = list(map(_plain, value.items)), {key: _plain(item) for key, item in value.fields.items()}
    if not (value.name or fields):
        return items
    return ({"name": value.name} if value.name else {}) | fields | {"": items}


class _Reader:
    def __init__(self, convention: Convention, shown: Size, frame: Size, marks: Sequence[Mark]) -> None:
        self._convention, self._shown, self._frame = convention, shown, frame
        self._marks = {mark.number: mark for mark in marks}

    def action(self, kind: str, fields: Fields) -> Action | None:
        """Make the action, or give ``None`` if it lacks what it needs."""
        if kind == "type":
            text = _text(_first(fields, "text", "content", "value", "message", ""), "")
            return Action(kind, text=text) if text else None
        if kind == "key":
            keys = _text(_first(fields, "text", "key", "keys", ""), "+").split()
            return Action(kind, text=re.sub(r"\++(?=\w)", "+", "+".join(keys))) if keys else None
        if kind == "wait":
            return Action(
                kind, details={"seconds": min(abs(_number(_first(fields, "seconds", "time")) or 1), 10)}
            )
        mark = self._mark(_first(fields, "mark", "element", "id", ""))
        point = mark.click if mark else self._point(_first(fields, "startcoordinate", *_FROM, ""), fields)
        target = _text(_first(fields, "target", "description"), " ")[:300]
        action = Action(kind, point, target=target, mark=mark.number if mark else None)
        if kind == "scroll":
            middle = FramePoint(self._frame.width / 2, self._frame.height / 2)
            return structs.replace(action, point=point or middle, details=_distances(fields))
        if point is None:
            return None
        if kind == "drag":
            given = _first(fields, *_TO, *(["coordinate"] if "startcoordinate" in fields else []))
            end = to.click if (to := self._mark(given)) else self._point(given, {})
            return structs.replace(action, details={"to": list(end)}) if end else None
        if kind == "right_click" or fields.get("button") == "right":
            return structs.replace(action, kind="click", button=3)
        return action

    def _mark(self, given: object) -> Mark | None:
        return None if (number := _number(given)) is None else self._marks.get(int(number))

    def placed(self, text: str) -> FramePoint | None:
        point = read_answer(text, self._convention, self._shown, self._frame, Usage()).point
        return point if point and all(abs(each) < _FARTHEST for each in point) else None

    def _point(self, given: object, fields: Fields) -> FramePoint | None:
        if "x" in fields and "y" in fields:
            given = {"x": fields["x"], "y": fields["y"]}
        return self.placed(given if isinstance(given, str) else json.dumps(given)) if given else None


def _first(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, [])), None)


def _number(value: object) -> float | None:
    """Read a number, also from text or from a list of one."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, bool) or not re.fullmatch(NUMBER, str(value).strip()):
        return None
    return number if math.isfinite(number := float(str(value))) and abs(number) < _FARTHEST else None


def _text(value: object, joiner: str) -> str:
    if isinstance(value, list):
        return joiner.join(_text(each, joiner) for each in value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).encode(errors="replace").decode()


def _distances(fields: Fields) -> dict[str, float]:
    """Give how far to scroll, in pixels. A small amount with a direction is in notches of the wheel."""
    dx, dy = (_number(_first(fields, f"d{axis}", f"scroll{axis}", f"delta{axis}")) or 0 for axis in "xy")
    if dx or dy:
        return {"dx": dx, "dy": dy}
    direction = normalised_key(_text(_first(fields, "direction", "scrolldirection"), ""))
    amount = _number(_first(fields, "amount", "scrollamount", "pixels", "clicks", "")) or -_SCROLL_PX
    # With no direction, the sign is PyAutoGUI's, in which a positive amount goes up.
    x, y = _DIRECTIONS.get(direction, (0, -1 if amount > 0 else 1))
    distance = abs(amount) * (_NOTCH_PX if abs(amount) <= _MOST_NOTCHES else 1)
    return {"dx": x * distance, "dy": y * distance}
