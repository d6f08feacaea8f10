"""From the glyphs that were read in a detected box to lines of text."""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.geometry import FrameBox, Size
from screengauge.protocol import TextLine
from screengauge_reference.edges import FAINT_EDGE, Edges

_MARGIN_SHARE = 0.17
"""How much of a detected box's height is margin, on each side."""
_WIDEST_SPACE = 1.25
"""In box heights. A wider gap parts two captions that were detected as one line."""
_LIKELY, _SURE, _CERTAIN = 0.5, 0.7, 0.9
_FIRST_SYMBOL = "\u2100"
_ORNAMENT = re.compile(r"[\s<>|@^\u2022\xab\xbb\xd7\u2039\u203a\u2190-\u27ff\u3008-\u300b]")


class Glyph(NamedTuple):
    character: str
    probability: float
    x: float
    """Its middle, in the pixels that were read."""


class ReadLine(NamedTuple):
    """A line, and where in the frame each of its characters is."""

    line: TextLine
    places: list[float]

    def words_within(self, box: FrameBox) -> str:
        """Give the words whose middles lie between a box's sides."""
        words = re.finditer(r"\S+", self.line.text)
        return " ".join(
            word[0] for word in words if box.x1 <= fmean(self.places[word.start() : word.end()]) <= box.x2
        )


def captions(glyphs: list[Glyph], pixels: NDArray[np.uint8], height: float) -> list[list[Glyph]]:
    """Split a box's glyphs into captions, and leave out what is likelier an icon."""
    glyphs = [glyph for glyph in glyphs if glyph.character < _FIRST_SYMBOL or glyph.probability >= _LIKELY]
    # An arrow or an icon at either end is a control, or part of one.
    for end in (0, -1):
        while glyphs and _ORNAMENT.match(glyphs[end].character):
            glyphs.pop(end)
    dividers = _dividers(pixels) if any(glyph.character.isspace() for glyph in glyphs) else []
    return list(filter(_is_text, _pieces(glyphs, _WIDEST_SPACE * height, dividers)))


def _is_text(piece: list[Glyph]) -> bool:
    """Tell a caption from an icon, which is often detected and then read as a doubtful character or two."""
    if not any(glyph.character.isalnum() for glyph in piece):
        return all(glyph.probability >= _CERTAIN and glyph.character < _FIRST_SYMBOL for glyph in piece)
    return fmean(glyph.probability for glyph in piece) >= (_LIKELY if len(piece) > 2 else _SURE)


def placed(pieces: list[list[Glyph]], detected: FrameBox, origin: float, size: Size) -> Iterator[ReadLine]:
    """Give each caption a box close round its glyphs. ``origin`` is where the pixels that were read begin."""
    margin, reach = _MARGIN_SHARE * min(detected.width, detected.height), 0.35 * detected.height
    for piece in pieces:
        places = [origin + glyph.x for glyph in piece for _ in glyph.character]
        left, right = (
            max(detected.x1 + margin, places[0] - reach),
            min(detected.x2 - margin, places[-1] + reach),
        )
        box = FrameBox(left, detected.y1 + margin, right, detected.y2 - margin).clipped(size)
        if not box.empty:
            yield ReadLine(TextLine("".join(glyph.character for glyph in piece), box), places)


def _dividers(pixels: NDArray[np.uint8]) -> list[int]:
    """Find where an upright edge runs through the margins too, as the border between two tabs does."""
    columns: list[int] = np.flatnonzero(Edges(pixels).upright.min(axis=0) > FAINT_EDGE).tolist()
    return columns


def _pieces(glyphs: list[Glyph], widest_space: float, dividers: list[int]) -> list[list[Glyph]]:
    pieces: list[list[Glyph]] = []
    spaces: list[Glyph] = []
    for glyph in glyphs:
        if glyph.character.isspace():
            spaces = [glyph]
            continue
        last = pieces[-1][-1].x if pieces else -math.inf
        if glyph.x - last <= widest_space and not (spaces and any(last < x < glyph.x for x in dividers)):
            pieces[-1] += [*spaces, glyph]
        else:
            pieces.append([glyph])
        spaces = []
    return [part for piece in pieces for part in _apart_if_icons(piece)]


def _apart_if_icons(piece: list[Glyph]) -> list[list[Glyph]]:
    """Split spaced characters, as a row of icons or keys is read. With a digit, it is likelier a count."""
    words = [
        list(word) for space, word in groupby(piece, lambda glyph: glyph.character.isspace()) if not space
    ]
    lengths, digits = list(map(len, words)), any(glyph.character.isdigit() for glyph in piece)
    return words if min(lengths) == 1 and max(lengths) <= 2 and not digits else [piece]
