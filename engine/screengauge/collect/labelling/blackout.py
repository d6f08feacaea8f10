"""What blacking out an area does to a picture and to its labels."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.corpus.editing import Fields
from screengauge.errors import first_few
from screengauge.geometry import FrameBox, Size

TEXT_FIELDS = {"targets": "description", "texts": "text", "elements": "role"}
"""Each sort of label, with the field that holds its words."""

_MOST_HIDDEN = {"targets": 0.5, "texts": 0.0, "elements": 0.5}
_WORD = re.compile(r"\w{3,}")
_COMMON_WORDS = {"the", "and", "for", "with", "that", "this", "you", "your", "click", "button"}
_SUBPIXEL_BITS = 4


class Shape(NamedTuple):
    """What lies inside both the box and the polygon. Either may be missing."""

    box: Sequence[float] | None
    polygon: Sequence[Sequence[float]] | None = None


class BlackOut:
    """A picture with one area made black, and the labels that went with the area."""

    def __init__(self, pixels: NDArray[np.uint8], area: FrameBox) -> None:
        self._size = Size(pixels.shape[1], pixels.shape[0])
        self._area = np.zeros(pixels.shape[:2], np.bool_)
        self._area[self._window(area)] = True
        self.pixels = pixels.copy()
        self.pixels[self._window(area)] = 0
        self._deleted: dict[str, list[str]] = {sort: [] for sort in TEXT_FIELDS}
        self._touched: list[str] = []

    def surviving(self, frame: Fields) -> Fields:
        """Return the frame's labels, less text that the area touches and shapes that it mostly hides."""
        kept: Fields = {sort: [] for sort in TEXT_FIELDS}
        for sort, field in TEXT_FIELDS.items():
            for label in frame[sort]:
                shares = [(shape, self._hidden_share(shape)) for shape in _shapes(sort, label)]
                left = [shape for shape, share in shares if share <= _MOST_HIDDEN[sort]]
                if len(left) == len(shares):
                    kept[sort].append(label)
                elif left:
                    kept[sort].append(_reshaped(label, left))
                else:
                    self._deleted[sort].append(label.get(field) or "")
                if left and sort == "targets" and any(share for _, share in shares):
                    self._touched.append(label[field])
        return kept

    def warning(self, name: str, frames: list[Fields]) -> str:
        """Name the labels that are left in the corpus and may still hold the private words."""
        gone = [words for sort in ("texts", "targets") for words in self._deleted[sort]]
        distinctive = set[str]().union(*map(_distinctive_words, gone))
        quotes = [words.casefold() for words in self._deleted["texts"] if words.strip()]
        here, elsewhere, descriptions = list(self._touched), [], []
        for frame in frames:
            for words in _all_words(frame):
                quoted = any(re.search(_as_whole(quote), words.casefold()) for quote in quotes)
                if frame["id"] == name and (quoted or distinctive & _distinctive_words(words)):
                    here.append(words)
                elif quoted:
                    elsewhere.append(frame["id"])
            if frame["id"] == name:
                descriptions = [target["description"] for target in frame["targets"]]
        lines = [f"Blacked out an area of {name}. Labels deleted: {sum(map(len, self._deleted.values()))}."]
        for heading, found in {
            "These labels touch it, or repeat words that were under it:": here,
            "These descriptions may hold the private words too:": [d for d in descriptions if d not in here],
        }.items():
            if found:
                lines += [heading, *(f"“{words}”" for words in dict.fromkeys(found))]
        if elsewhere:
            lines.append(f"Its text is also in labels of {first_few(list(dict.fromkeys(elsewhere)))}.")
        return "\n".join(lines)

    def _window(self, box: Sequence[float]) -> tuple[slice, slice]:
        """Return the rows and columns of every pixel that the box touches."""
        x1, y1, x2, y2 = FrameBox(*box).clipped(self._size)
        return slice(int(y1), max(math.ceil(y2), 0)), slice(int(x1), max(math.ceil(x2), 0))

    def _hidden_share(self, shape: Shape) -> float:
        """Return the share of the shape's pixels in the area, or 1 if it took the last of them."""
        import cv2

        rows, columns = window = self._window(shape.box or (0, 0, *self._size))
        inside = np.ones(self._area[window].shape, np.uint8)
        if shape.polygon and inside.size:
            corners = np.array(shape.polygon) - (columns.start + 0.5, rows.start + 0.5)
            inside[:] = 0
            cv2.fillPoly(inside, [(corners * 2**_SUBPIXEL_BITS).astype(np.int32)], (1,), shift=_SUBPIXEL_BITS)
        hidden = self._area[window][mask := inside.astype(np.bool_)]
        if not hidden.any():
            return 0.0
        return float(hidden.mean()) if self.pixels[window][mask].any() else 1.0


def _shapes(sort: str, label: Fields) -> list[Shape]:
    if sort != "targets":
        return [Shape(label["box"])]
    first = Shape(label.get("box"), label.get("polygon"))
    return [shape for shape in (first, *map(Shape, label.get("boxes", ()))) if any(shape)]


def _reshaped(target: Fields, shapes: list[Shape]) -> Fields:
    """Return the target with only these of its shapes."""
    rest = {field: value for field, value in target.items() if field not in Shape._fields}
    first = {field: value for field, value in shapes[0]._asdict().items() if value}
    return rest | first | {"boxes": [shape.box for shape in shapes[1:]]}


def _all_words(frame: Fields) -> Iterator[str]:
    """Yield every string in the frame's labels but their ids, since the user's own fields can quote too."""
    for sort in TEXT_FIELDS:
        for label in frame[sort]:
            yield from (value for field, value in label.items() if field != "id" and isinstance(value, str))


def _distinctive_words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold())) - _COMMON_WORDS


def _as_whole(quote: str) -> str:
    """Make a pattern for the quote where it is not part of a longer word, in scripts that use spaces."""
    return rf"(?<![a-z0-9]){re.escape(quote)}(?![a-z0-9])"
