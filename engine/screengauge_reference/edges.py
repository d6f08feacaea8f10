"""A frame's edges, from which the search for objects and PP-OCR's detector start."""

from functools import cached_property, reduce

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]
"""Holds 0 or 1."""

FAINT_EDGE, _CLEAR_EDGE = 10, 28
EDGE_PIXELS = 2_300_000
"""Edges are found on no more, since above it games mostly draw their controls larger too."""
_RULE_LENGTH = 61


class Edges:
    """Steps between neighbouring pixels, across ``upright`` edges and across ``level`` ones.

    Each is from the pixel to the left, or above, in the channel that differs most.
    """

    def __init__(self, pixels: NDArray[np.uint8]) -> None:
        planes = cv2.split(cv2.copyMakeBorder(pixels, 1, 0, 1, 0, cv2.BORDER_REPLICATE))
        self.upright, self.level = (
            np.asarray(
                reduce(cv2.max, (cv2.absdiff(plane[1:, 1:], plane[before]) for plane in planes)), np.uint8
            )
            for before in (np.s_[1:, :-1], np.s_[:-1, 1:])
        )

    @cached_property
    def rules(self) -> tuple[Mask, Mask]:
        """Upright and level edges so long that they are borders, not part of a glyph or a picture."""
        return (
            _runs(self.upright, (_RULE_LENGTH, 1)),
            _runs(self.level, (1, _RULE_LENGTH)),
        )

    @cached_property
    def strokes(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The upright and level steps that are not rules."""
        return self.upright * (self.rules[0] ^ 1), self.level * (self.rules[1] ^ 1)

    @cached_property
    def detail(self) -> NDArray[np.uint8]:
        return np.maximum(*self.strokes)


def _runs(steps: NDArray[np.uint8], shape: tuple[int, int]) -> Mask:
    """Find the clear edges that hold a solid block of this height and width."""
    clear = (steps > _CLEAR_EDGE).view(np.uint8)
    return np.asarray(cv2.morphologyEx(clear, cv2.MORPH_OPEN, np.ones(shape, np.uint8)))


def dilated(mask: Mask, shape: tuple[int, int]) -> Mask:
    return np.asarray(cv2.dilate(mask, np.ones(shape, np.uint8)))
