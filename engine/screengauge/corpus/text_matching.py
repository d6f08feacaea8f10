"""How well each labelled line of text was read, and which found lines are real."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cmp_to_key
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.corpus.schema import TextLabel
from screengauge.geometry import FrameBox, box_array
from screengauge.protocol import TextLine
from screengauge_kernels.matching import edit_distances, link_lines

TEXT_RULE = 2
"""The version of these rules, for a run's header. Each is stricter than the one before."""

_TALLEST_BOX = 5.0
"""The limit, in heights of the labelled line: two lines read as one, with their margins."""


class TextReading(NamedTuple):
    text: str
    edits: int
    """The edit distance from the label, which is at most ``characters``."""
    characters: int


def readings(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> Iterator[TextReading]:
    """Give each label's reading. Case and spaces make no difference, nor do pieces, nor two lines as one."""
    found = sorted(found, key=lambda line: line.box.x1)
    linked = _links(labels, found)
    for i, label in enumerate(labels):
        pieces, wanted = [found[j].text for j in np.flatnonzero(linked[i])], _folded(label.text)
        edits = 0
        if _folded("".join(pieces)) != wanted:
            sharing = np.flatnonzero(linked[:, linked[i]].any(axis=1)).tolist()
            others = [labels[k] for k in sharing if k != i]
            # A generous box reaches the next line, but a piece that reads as that line is not this one's.
            theirs = {_folded(other.text) for other in others} - {wanted}
            own = [piece for piece in pieces if _folded(piece) not in theirs]
            edits = min(_edits(label, others, " ".join(each)) for each in (pieces, own))
        yield TextReading(" ".join(pieces), min(edits, len(wanted)), len(wanted))


def real_lines(
    labels: Sequence[TextLabel], found: Sequence[TextLine], read: Sequence[TextReading]
) -> list[bool]:
    """Say of each found line whether it is all labelled text, from a line that ``read`` has as right."""
    real = []
    for line, links in zip(found, _links(labels, found).T, strict=True):
        under = np.flatnonzero(links).tolist()
        text = _joined([labels[i] for i in under])
        real.append(_folded(line.text) in text and any(read[i].edits == 0 for i in under))
    return real


def _links(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> NDArray[np.bool_]:
    labelled, read = box_array(each.box for each in labels), box_array(each.box for each in found)
    return link_lines(labelled, read, _TALLEST_BOX)


def _edits(label: TextLabel, others: Sequence[TextLabel], text: str) -> int:
    """Count the edits from a label to ``text``, whose ends are free where they read as the other labels."""
    words = [_folded(word) for word in text.split()]
    read = _code_points("".join(words))
    at_space = np.isin(np.arange(len(read) + 1), np.cumsum([len(word) for word in words]))
    before = _code_points(_joined([other for other in others if _order(other, label) < 0]))
    after = _code_points(_joined([other for other in others if _order(other, label) > 0]))
    starts = _costs_of_skipping(before, read, at_space)
    ends = _costs_of_skipping(after[::-1].copy(), read[::-1].copy(), at_space[::-1])[::-1]
    return int((edit_distances(_code_points(_folded(label.text)), read, starts, False) + ends).min())


def _costs_of_skipping(
    neighbours: NDArray[np.int64], read: NDArray[np.int64], at_space: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """Give the cost of each start of ``read``: one a character, beyond what belongs to the neighbours.

    A start belongs to them when it is at least half right as the end of their text, would fit that no
    better with one character more or fewer, and ends with a character of theirs or at a space.
    """
    lengths = np.arange(len(read) + 1)
    wrong = edit_distances(neighbours, read, lengths, True)
    step = np.diff(wrong, prepend=0)
    ends_well = np.append(False, np.isin(read, neighbours[-1:])) | (step < 0) | at_space
    theirs = (2 * wrong <= lengths) & (step <= 0) & ends_well & np.append(step[1:] >= 0, True)
    skipped: NDArray[np.int64] = lengths - np.maximum.accumulate(np.where(theirs, lengths, 0))
    return skipped


def _order(one: TextLabel, other: TextLabel) -> int:
    """Compare two labels in reading order: by row, and within a row from the left."""
    a, b = FrameBox(*one.box), FrameBox(*other.box)
    down = a.centre.y - b.centre.y
    return int(np.sign(down if abs(down) > min(a.height, b.height) / 2 else a.centre.x - b.centre.x))


def _joined(labels: Sequence[TextLabel]) -> str:
    return "".join(_folded(label.text) for label in sorted(labels, key=cmp_to_key(_order)))


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def _code_points(text: str) -> NDArray[np.int64]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
