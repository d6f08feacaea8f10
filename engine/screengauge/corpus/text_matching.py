"""How well each labelled line of text was read, and which found lines are real."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cmp_to_key
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.corpus.edit_distance import edit_distances
from screengauge.corpus.schema import TextLabel
from screengauge.geometry import FrameBox, box_array, shared_sides
from screengauge.protocol import TextLine

TEXT_RULE = 2
"""The version of these rules, for a run's header. Each is stricter than the one before."""

_TALLEST_BOX = 5.0
"""The limit, in heights of the labelled line: two lines read as one, with their margins."""

_Character = tuple[int, int]
"""A found line's index, and a place in its folded text."""


class TextReading(NamedTuple):
    text: str
    edits: int
    """The edit distance from the label, which is at most ``characters``."""
    characters: int


def readings(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> Iterator[TextReading]:
    """Give each label's reading. Case and spaces make no difference, nor do pieces, nor two lines as one."""
    shares = _Shares(labels, sorted(found, key=lambda line: line.box.x1))
    for i, wanted in enumerate(shares.wanted):
        read = shares.text(shares.free(i))
        edits = 0 if read == wanted else edit_distances(wanted, read)[-1]
        shown = " ".join(shares.found[j].text for j in shares.pieces[i])
        yield TextReading(shown, min(edits, len(wanted)), len(wanted))


def real_lines(
    labels: Sequence[TextLabel], found: Sequence[TextLine], read: Sequence[TextReading]
) -> list[bool]:
    """Say of each found line whether it is all labelled text, from lines that ``read`` has as right."""
    real = []
    for line, links in zip(found, linked_lines(labels, found).T, strict=True):
        right = [labels[i] for i in np.flatnonzero(links).tolist() if read[i].edits == 0]
        text = "".join(_folded(label.text) for label in sorted(right, key=cmp_to_key(_order)))
        real.append(bool(right) and _folded(line.text) in text)
    return real


class _Match(NamedTuple):
    """A run of characters that reads as a label. The best sorts first."""

    minus_right: int
    edits: int
    split_words: int
    """How many of its two ends are within a word."""
    pixels_away: float
    characters_away: int
    """From where it would start if the labels before it were read in full."""
    length: int
    characters: list[_Character]


class _Shares:
    """The characters of found lines, shared out among the labels that they lie on so that each serves one.

    The label that is best read takes its characters first. Within a found line, labels keep their order.
    """

    def __init__(self, labels: Sequence[TextLabel], found: Sequence[TextLine]) -> None:
        self.labels, self.found, self.linked = labels, found, linked_lines(labels, found)
        self.wanted = [_folded(label.text) for label in labels]
        self.pieces: list[list[int]] = [np.flatnonzero(row).tolist() for row in self.linked]
        self.words = [[_folded(word) for word in line.text.split()] for line in found]
        self.lines = ["".join(words) for words in self.words]
        self.taken: list[list[tuple[int, int]]] = [[] for _ in found]
        """For each found line, the places in it that are taken, each with its label."""
        sharing = np.flatnonzero(self.linked[:, self.linked.sum(axis=0) > 1].any(axis=1)).tolist()
        for _, i in sorted((match[:-1], i) for i in sharing if (match := self._best_match(i))):
            if match := self._best_match(i):
                for j, place in match.characters:
                    self.taken[j].append((place, i))

    def free(self, i: int) -> list[_Character]:
        """List the characters of a label's pieces that lie between what its neighbours have taken."""
        characters = []
        for j in self.pieces[i]:
            before = {k: self._is_before(k, i) for k in {k for _, k in self.taken[j]} - {i}}
            theirs = [(place, before[k]) for place, k in self.taken[j] if k != i]
            start = max((place + 1 for place, earlier in theirs if earlier), default=0)
            end = min((place for place, earlier in theirs if not earlier), default=len(self.lines[j]))
            characters += [(j, place) for place in range(start, end)]
        return characters

    def text(self, characters: Sequence[_Character]) -> str:
        return "".join(self.lines[j][place] for j, place in characters)

    def _length_of_labels_on(self, j: int) -> int:
        return sum(len(self.wanted[k]) for k in np.flatnonzero(self.linked[:, j]).tolist())

    def _is_before(self, k: int, i: int) -> bool:
        return (_order(self.labels[k], self.labels[i]) or k - i) < 0

    def _best_match(self, i: int) -> _Match | None:
        """Find the free characters that read as a label: over half of it, or half of it in whole words."""
        free, wanted, matches = self.free(i), self.wanted[i], []
        read = self.text(free)
        by_end = np.array(edit_distances(wanted, read, free_start=True))
        if not wanted or 2 * (edits := int(by_end.min())) > len(wanted):
            return None
        spaces = {
            (j, place) for j in self.pieces[i] for place in accumulate(map(len, self.words[j]), initial=0)
        }
        for end in np.flatnonzero(by_end == edits):
            by_length = np.array(edit_distances(wanted[::-1], read[:end][::-1][: 2 * len(wanted)]))
            for length in np.flatnonzero(by_length == edits).tolist():
                (j, start), (last, place) = free[end - length], free[end - 1]
                split = len({(j, start), (last, place + 1)} - spaces)
                down = FrameBox(*self.found[j].box).centre.y - FrameBox(*self.labels[i].box).centre.y
                earlier = (k for k in np.flatnonzero(self.linked[:, j]).tolist() if self._is_before(k, i))
                away = abs(down), abs(start - sum(len(self.wanted[k]) for k in earlier))
                if not edits and not away[1] and len(self.lines[j]) == self._length_of_labels_on(j):
                    split = 0  # The line is its labels with no spaces, so this is where the word ends.
                if 2 * edits < len(wanted) or not split:
                    matches.append(
                        _Match(edits - len(wanted), edits, split, *away, length, free[end - length : end])
                    )
        return min(matches, default=None)


def linked_lines(labels: Sequence[TextLabel], found: Sequence[TextLine]) -> NDArray[np.bool_]:
    """Flag, at ``[i, j]``, that ``found[j]`` lies on the labelled line ``i``, as a piece of it or as more.

    They share half the shorter's height, and half the narrower's width or a line's height of it. A found
    box that is far taller than the label says too little of where the text is.
    """
    labelled, read = box_array(each.box for each in labels), box_array(each.box for each in found)
    across, down = shared_sides(labelled, read)
    width, height = (labelled[:, 2:] - labelled[:, :2]).T[..., None]
    found_width, found_height = (read[:, 2:] - read[:, :2]).T
    wide = (across > 0) & (across >= np.minimum(np.minimum(width, found_width) / 2, height))
    level = (down > 0) & (down >= np.minimum(height, found_height) / 2)
    return np.asarray(wide & level & (found_height <= _TALLEST_BOX * height))


def _order(one: TextLabel, other: TextLabel) -> int:
    """Compare two labels in reading order: by row, and within a row from the left."""
    a, b = FrameBox(*one.box), FrameBox(*other.box)
    down = a.centre.y - b.centre.y
    return int(np.sign(down if abs(down) > min(a.height, b.height) / 2 else a.centre.x - b.centre.x))


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
