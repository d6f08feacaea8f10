"""Read the lines in detected boxes: with the small reader where it is sure, and otherwise with PP-OCR."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from screengauge.agents.views import cropped
from screengauge.geometry import FrameBox, Size
from screengauge.protocol import Frame
from screengauge_reference.small_reader import Reading, SmallReader
from screengauge_reference.text_lines import Glyph, ReadLine, captions, placed
from screengauge_reference.text_recognition import TextRecogniser

_PLAUSIBLE = 0.5
"""The least certainty of a reading that is kept when PP-OCR finds no text."""
_CLEARLY_TEXT = 0.55
"""The least confidence of a box that is worth a second reading. Most under it are icons or scenery."""
_STROKES = "Il| "
"""What a divider, a handle or a pause sign is read as."""


class LineReader:
    """A reader of detected boxes. With no ``small`` reader, the recogniser reads every line."""

    def __init__(self, small: SmallReader | None, recogniser: TextRecogniser, least_certainty: float) -> None:
        self._small, self._recogniser, self._least_certainty = small, recogniser, least_certainty
        self._glyphs = lru_cache(maxsize=512)(self._read_pixels)

    def forget(self) -> None:
        """Empty the cache by which identical pixels are read only once."""
        self._glyphs.cache_clear()

    def read(self, frame: Frame, detected: FrameBox, confidence: float = 1) -> Iterator[ReadLine]:
        """Read the captions in a detected box, each with a box close round its glyphs.

        ``confidence`` is the detector's, that the box holds text.
        """
        view = cropped(frame, detected)
        if view.shown.pixels.size:
            glyphs = self._glyphs(view.shown.pixels.tobytes(), view.shown.size, confidence >= _CLEARLY_TEXT)
            pieces = captions(glyphs, view.shown.pixels, detected.height)
            yield from placed(pieces, detected, view.region.x1, frame.size)

    def _read_pixels(self, data: bytes, size: Size, is_clearly_text: bool) -> list[Glyph]:
        pixels = np.frombuffer(data, np.uint8).reshape(size.height, size.width, 3)
        if self._small is None:
            return self._recogniser.read(pixels, quickly=True)
        reading = self._small.read(pixels)
        if self._least_certainty >= 1 or (is_clearly_text and reading.is_foreign):
            return self._recogniser.read(pixels, quickly=False)
        if is_clearly_text and reading.glyphs:
            return list(self._corrected(reading, pixels))
        if all(glyph.character in _STROKES for glyph in reading.glyphs):
            return []
        return reading.glyphs if reading.certainties.min() >= _PLAUSIBLE else []

    def _corrected(self, reading: Reading, pixels: NDArray[np.uint8]) -> Iterator[Glyph]:
        """Have each run of doubtful words read again, which costs less than the whole line would."""
        height, width, _ = pixels.shape
        pitch = width / len(reading.certainties)
        spaces = [glyph.x for glyph in reading.glyphs if glyph.character == " "]
        words = [
            (left, right, float(reading.certainties[round(left / pitch) : round(right / pitch) + 1].min()))
            for left, right in pairwise([0, *spaces, width])
        ]
        for doubtful, run in groupby(words, lambda word: word[2] <= self._least_certainty):
            lefts, rights, certainties = zip(*run, strict=True)
            left, right = lefts[0], rights[-1]
            glyphs = [glyph for glyph in reading.glyphs if left < glyph.x < right]
            if doubtful:
                start = round(left)
                part = pixels[:, start : max(round(right), start + 1)]
                second = self._recogniser.read(part, quickly=False)
                if min(certainties) < _PLAUSIBLE or captions(second, part, height):
                    glyphs = [glyph._replace(x=glyph.x + start) for glyph in second]
            if left:
                yield Glyph(" ", 1.0, left)
            yield from glyphs
