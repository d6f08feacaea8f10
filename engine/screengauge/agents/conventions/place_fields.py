"""The place in a parsed object, array or call."""

import re
from collections.abc import Callable, Iterable

from screengauge.agents.conventions.absence import is_nothing, reports_absence
from screengauge.agents.conventions.candidates import NoValue
from screengauge.agents.conventions.literals import ASIDE_KEY, NUMBER, Group, Value, is_action
from screengauge.agents.conventions.place import (
    ParsedPlace,
    Place,
    agree,
    from_axes,
    from_numbers,
    from_rows,
    is_axis,
)

ReadText = Callable[[str], ParsedPlace | None]
"""Reads a string inside the structure, which may hold a call or more JSON."""

_QUALIFIER = r"(?:final|click|target|start|from|cent(?:er|re)|pixel|element|absolute|bounding)*"
_ANSWER_KEY = re.compile(r"(?:final)?(?:answer|result|output)|final\w*")
_POINT_KEY = re.compile(
    rf"{_QUALIFIER}(?:points?(?:2d)?|coord(?:inate)?s?|pos(?:ition)?|loc(?:ation)?|cent(?:er|re)|xy)|start|from|click"
)
_BOX_KEY = re.compile(rf"{_QUALIFIER}(?:b?box(?:es)?(?:2d)?|rect|bounds)")
_INDEX_KEY = re.compile(r"(?:selected|chosen|choice|best)(?:index|id)?")
_CORNER_KEYS = ("topleft", "bottomright")
_NUMERIC = re.compile(rf"\s*+({NUMBER})(?: ?px)?\s*+")


def place_in_group(group: Group, read_text: ReadText) -> ParsedPlace | None:
    """Return the place that the group gives as its answer, or ``None`` if it gives none."""
    if reports_absence(group):
        return NoValue.ABSENT
    fields = {key: value for key, value in group.fields.items() if not ASIDE_KEY.search(key)}

    def under(key_pattern: re.Pattern[str]) -> ParsedPlace | None:
        """Take out the fields with such a key, so that none is read twice."""
        values = [fields.pop(key) for key in list(fields) if key_pattern.fullmatch(key)]
        return _one_of(_place_under_key(value, read_text) for value in values)

    answer = under(_ANSWER_KEY)
    if isinstance(answer, Place):
        return answer
    if isinstance(listed := fields.get("points"), Group) and listed.items:
        fields["points"] = listed.items[0] if isinstance(listed.items[0], Group) else listed
    own = [under(_POINT_KEY), _named_axes(group), under(_BOX_KEY), _by_corners(fields, read_text)]
    if place := next((each for each in own if isinstance(each, Place)), None):
        return place
    if (unnamed := _place_in_items(group, read_text)) is not None:
        return unnamed
    if any(_INDEX_KEY.fullmatch(key) and isinstance(value, float) for key, value in fields.items()):
        return NoValue.UNREADABLE  # It chooses from a list, and may count from 0 or from 1.
    nested = _one_of(_place_in_value(value, read_text) for value in fields.values())
    if isinstance(nested, Place):
        return nested
    idle = NoValue.OTHER_ACTION if is_action(group) else None
    return next(filter(None, [*own, nested, answer, idle]), None)


def _one_of(readings: Iterable[ParsedPlace | None]) -> ParsedPlace | None:
    """Return what the readings agree on."""
    given = list(filter(None, readings))
    places = [reading for reading in given if isinstance(reading, Place)]
    if places:
        return places[0] if all(agree(places[0], place) for place in places) else NoValue.UNREADABLE
    return given[0] if given else None


def _place_under_key(value: Value, read_text: ReadText) -> ParsedPlace:
    """Read the value of a key that promises a place."""
    if is_nothing(value):
        return NoValue.ABSENT
    return _place_in_value(value, read_text) or NoValue.UNREADABLE


def _place_in_value(value: Value, read_text: ReadText) -> ParsedPlace | None:
    if isinstance(value, Group):
        return place_in_group(value, read_text)
    return read_text(value) if isinstance(value, str) else None


def _named_axes(group: Group) -> ParsedPlace | None:
    axes = [value for key, value in group.fields.items() if is_axis(key)]
    if axes and all(map(is_nothing, axes)):
        return NoValue.ABSENT
    numbers = {key: number for key, value in group.fields.items() if (number := _number(value)) is not None}
    if len(axes) == 1 and "x" in group.fields:
        # Qwen's slips: {"x": [200, 300]} and {"x": 200, 300}.
        given = axes[0] if isinstance(axes[0], Group) else Group("", axes + group.items, {}, group.closed)
        pair = _row(given)
        return from_numbers(pair, named=True) if pair and len(pair) == 2 else NoValue.UNREADABLE
    place = from_axes(numbers)
    if isinstance(place, Place) and _is_drag(group):
        return from_numbers(place.corners[:2], named=True)
    return place or (NoValue.UNREADABLE if axes else None)


def _by_corners(fields: dict[str, Value], read_text: ReadText) -> ParsedPlace | None:
    """Take out ``top_left`` and ``bottom_right``, and read them as a box."""
    near, far = (_place_in_value(fields.pop(key, 0.0), read_text) for key in _CORNER_KEYS)
    if isinstance(near, Place) and isinstance(far, Place):
        return from_numbers([*near.centre, *far.centre], near.named)
    return None


def _place_in_items(group: Group, read_text: ReadText) -> ParsedPlace | None:
    """Read an array, or the arguments that a call gives by position."""
    items = group.items
    if not items or (group.fields and not group.name):
        return None
    if group.name and len(items) > 2 and (_is_drag(group) or _is_option(items[2])):
        items = items[:2]
    if row := _row(Group("", items, {}, group.closed)):
        return from_numbers(row)
    if any(isinstance(item, float) for item in items):
        return NoValue.UNREADABLE
    arrays = [item for item in items if isinstance(item, Group) and not (item.name or item.fields)]
    rows = [row for array in arrays if (row := _row(array))]
    if len(rows) == len(items) and not _is_drag(group):
        return from_rows(rows)
    # A list has its best first.
    given = [reading for item in items if (reading := _place_in_value(item, read_text))]
    return next((each for each in given if each is not NoValue.OTHER_ACTION), given[0] if given else None)


def _row(group: Group) -> list[float] | None:
    numbers = [number for item in group.items if (number := _number(item)) is not None]
    return numbers if group.closed and len(numbers) == len(group.items) else None


def _number(value: Value) -> float | None:
    if isinstance(value, str):
        numeric = _NUMERIC.fullmatch(value)
        return float(numeric[1]) if numeric else None
    return value if isinstance(value, float) else None


def _is_drag(group: Group) -> bool:
    return group.name.startswith(("drag", "swipe"))


def _is_option(value: Value) -> bool:
    """Tell whether an argument is a word, as in ``click(10, 20, "left")``."""
    return isinstance(value, str) and value[:1].isalpha()
