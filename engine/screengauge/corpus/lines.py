"""How well each labelled line of text was read."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.contract import TextLine
from screengauge.corpus.schema import TextLabel
from screengauge.geometry import FrameBox, box_array
from screengauge_kernels.matching import edit_distance, link_lines

_TALLEST_BOX = 5.0
"""In heights of the labelled line: two lines read as one, with their margins."""
_OVERHANG = 1.0
"""In the same. A found box that reaches further past the label has read more than the label."""


class Reading(NamedTuple):
    text: str
    edits: int
    """At most ``characters``."""
    characters: int


def readings(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> Iterator[Reading]:
    """Case and spaces make no difference, nor does reading a line in pieces or two lines as one."""
    found = sorted(found, key=lambda line: line.box.x1)
    boxes = box_array(label.box for label in labels)
    linked = link_lines(boxes, box_array(line.box for line in found), _TALLEST_BOX)
    for label, links in zip(labels, linked, strict=True):
        box, pieces = FrameBox(*label.box), [found[j] for j in np.flatnonzero(links)]
        text, wanted = " ".join(piece.text for piece in pieces), _code_points(label.text)
        # What else these pieces hold: other labelled lines, and whatever is well outside this one.
        others = (boxes[:, :2] + boxes[:, 2:])[linked[:, links].any(axis=1)] / 2 - box.centre
        order = np.where(np.abs(others[:, 1]) > box.height / 2, others[:, 1], others[:, 0])
        reach = box.widened(_OVERHANG * box.height)
        before = (order < 0).any() or any(p.box.x1 < reach.x1 or p.box.y1 < reach.y1 for p in pieces)
        after = (order > 0).any() or any(p.box.x2 > reach.x2 or p.box.y2 > reach.y2 for p in pieces)
        edits = edit_distance(wanted, _code_points(text), bool(before), bool(after))
        yield Reading(text, min(edits, len(wanted)), len(wanted))


def _code_points(text: str) -> NDArray[np.int64]:
    folded = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return np.frombuffer(folded.encode("utf-32-le"), np.uint32).astype(np.int64)
