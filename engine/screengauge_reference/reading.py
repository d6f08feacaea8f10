"""Read the lines in detected boxes: with the small reader where it is sure, and otherwise with PP-OCR."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from screengauge.agents.views import cropped
from screengauge.geometry import FrameBox, Size
from screengauge.protocol import Frame
from screengauge_reference.small_reader import SmallReader
from screengauge_reference.text_lines import Glyph, ReadLine, captions, placed
from screengauge_reference.text_recognition import TextRecogniser

_PLAUSIBLE = 0.5
"""The least certainty of a reading that is kept when PP-OCR finds no text."""


class LineReader:
    """A reader of detected boxes. With no ``small`` reader, the recogniser reads every line."""

    def __init__(self, small: SmallReader | None, recogniser: TextRecogniser, least_certainty: float) -> None:
        self._small, self._recogniser, self._least_certainty = small, recogniser, least_certainty
        self._glyphs = lru_cache(maxsize=512)(self._read_pixels)

    def forget(self) -> None:
        """Empty the cache by which identical pixels are read only once."""
        self._glyphs.cache_clear()

    def read(self, frame: Frame, detected: FrameBox) -> Iterator[ReadLine]:
        """Read the captions in a detected box, each with a box close round its glyphs."""
        view = cropped(frame, detected)
        if view.shown.pixels.size:
            glyphs = self._glyphs(view.shown.pixels.tobytes(), view.shown.size)
            pieces = captions(glyphs, view.shown.pixels, detected.height)
            yield from placed(pieces, detected, view.region.x1, frame.size)

    def _read_pixels(self, data: bytes, size: Size) -> list[Glyph]:
        pixels = np.frombuffer(data, np.uint8).reshape(size.height, size.width, 3)
        if self._small is None:
            return self._recogniser.read(pixels, quickly=True)
        glyphs, certainty = self._small.read(pixels)
        if certainty <= self._least_certainty:
            second = self._recogniser.read(pixels, quickly=False)
            if certainty < _PLAUSIBLE or captions(second, pixels, size.height):
                return second
        return glyphs
