"""A point or a box in a model's own numbers, and the ways in which numbers make one."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from screengauge.agents.conventions.candidates import NoValue
from screengauge.agents.conventions.literals import NUMBER

_LARGEST = 1e15
_NUMBER = re.compile(NUMBER)
_ONLY_NUMBERS = re.compile(
    rf"""(?:{NUMBER}(?: ?px|\.)?(?![\d.+-])|(?<=[)\]])\s*+(?:-|to)"""
    r"""|[\s,;()\[\]<>{}"'~≈]|(?<!\d)\*\*|\*\*(?!\d))*+"""
)
_ROW = re.compile(r"[^()\[\]<>{};]+")
_COMMAS_IN_NUMBERS = re.compile(r"\W*+\d,\d++, \d,\d++\W*+")

_AXIS_KEY = re.compile(
    r"(?:coord(?:inate)?|click|point|pos(?:ition)?|target|pixel|screen|mouse|start|from)?([xy])(?:coord(?:inate)?|pos|px|pixel)?"
)
_CENTRE_KEY = re.compile(r"(?:cent(?:er|re)|c)([xy])|([xy])cent(?:er|re)")
_CORNER_KEYS = (
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("left", "top", "right", "bottom"),
)


class Place(NamedTuple):
    corners: tuple[float, float, float, float]
    """The corners in the order written. A point is its own far corner."""
    named: bool = False
    """Whether the reply called the axes x and y, which are then in that order."""

    @property
    def centre(self) -> tuple[float, float]:
        return (self.corners[0] + self.corners[2]) / 2, (self.corners[1] + self.corners[3]) / 2

    def holds(self, other: "Place") -> bool:
        return all(self.corners[axis] <= other.centre[axis] <= self.corners[axis + 2] for axis in (0, 1))


ParsedPlace = Place | NoValue


def agree(one: ParsedPlace, other: ParsedPlace) -> bool:
    """Tell whether two readings are the same, or a box and something in it."""
    if isinstance(one, Place) and isinstance(other, Place):
        return one.corners == other.corners or one.holds(other) or other.holds(one)
    return one is other


def numbers_in(text: str) -> list[float]:
    return [float(number) for number in _NUMBER.findall(text)]


def from_numbers(numbers: Sequence[float], named: bool = False) -> ParsedPlace:
    if len(numbers) not in (2, 4) or max(map(abs, numbers)) >= _LARGEST:
        return NoValue.UNREADABLE
    return Place((numbers[0], numbers[1], numbers[-2], numbers[-1]), named)


def from_rows(rows: Sequence[Sequence[float]]) -> ParsedPlace:
    """Read two pairs as a box's corners, and a list of boxes as its first."""
    if not rows:
        return NoValue.UNREADABLE
    if len(rows) == 1 or len(rows[0]) == 4:
        return from_numbers(rows[0])
    if [len(row) for row in rows] == [2, 2] and rows[0][0] <= rows[1][0] and rows[0][1] <= rows[1][1]:
        return from_numbers([*rows[0], *rows[1]])
    return NoValue.UNREADABLE


def from_text(text: str, flat: bool = False) -> ParsedPlace:
    """Read text that has only numbers, brackets and separators. ``flat`` disregards the brackets."""
    if not _ONLY_NUMBERS.fullmatch(text) or _COMMAS_IN_NUMBERS.fullmatch(text):
        return NoValue.UNREADABLE
    rows = (numbers_in(row) for row in ([text] if flat else _ROW.findall(text)))
    return from_rows([row for row in rows if row])


def from_axes(values: Mapping[str, float]) -> ParsedPlace | None:
    """Read a point, or a box by its corners or by its near corner and its size. ``None`` names neither."""
    centre = {key[1] or key[2]: values[key[0]] for key in map(_CENTRE_KEY.fullmatch, values) if key}
    if len(centre) == 2:
        return from_numbers([centre["x"], centre["y"]], named=True)
    near = {key[1]: values[key[0]] for key in map(_AXIS_KEY.fullmatch, values) if key}
    if len(near) < 2:
        for keys in _CORNER_KEYS:
            if all(key in values for key in keys):
                return from_numbers([values[key] for key in keys], named=True)
        for x_key, y_key, *_ in _CORNER_KEYS:
            if x_key in values and y_key in values:
                near = {"x": values[x_key], "y": values[y_key]}
    if len(near) < 2:
        return NoValue.UNREADABLE if near or centre else None
    x, y = near["x"], near["y"]
    width, height = values.get("width", values.get("w")), values.get("height", values.get("h"))
    far = [] if width is None or height is None else [x + width, y + height]
    return from_numbers([x, y, *far], named=True)


def is_axis(key: str) -> bool:
    return bool(_AXIS_KEY.fullmatch(key) or _CENTRE_KEY.fullmatch(key))
