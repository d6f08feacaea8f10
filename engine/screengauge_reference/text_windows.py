"""Where text could be at all, found in a few milliseconds so that the detector can skip the rest."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.geometry import Size
from screengauge_kernels.edges import counts_over
from screengauge_kernels.windows import cheapest_windows
from screengauge_reference.edges import FAINT_EDGE, Edges, dilated

STRIDE = 32
CELL = STRIDE // 2
"""In detector pixels. A window is run with a cell of context on each side."""

_GLYPH_CONTRAST = 38
_GLYPH_EDGE_SHARE = 0.04
_TEXTURE_SHARE, _BOLD_CONTRAST, _BOLD_SHARE = 0.6, 100, 0.3
"""Where most pixels differ from the next, as on terrain, only bold text can be read at all."""
_WINDOW_OVERHEAD_CELLS = 12
_MOST_CELLS = 2000
"""In one window: it bounds the detector's memory."""


def busy_cells(edges: Edges, detected: Size) -> NDArray[np.bool_]:
    """Find cells in or next to a place with short, sharp edges both ways, as every glyph has."""
    halves = [math.ceil(side * 2 / CELL) for side in detected]

    def share(steps: NDArray[np.uint8], contrast: int) -> NDArray[np.float64]:
        """Give the share of the 20 by 20 pixels round each half of a cell."""
        counts = counts_over(steps, contrast)
        if not counts.size:
            return np.zeros(halves[::-1])
        dense = cv2.boxFilter(counts, cv2.CV_16U, (5, 5), normalize=False)
        return np.asarray(cv2.resize(dense, halves, interpolation=cv2.INTER_NEAREST_EXACT) / 400)

    glyphs = np.minimum(*(share(steps, _GLYPH_CONTRAST) for steps in edges.strokes)) > _GLYPH_EDGE_SHARE
    plain = share(edges.detail, FAINT_EDGE) < _TEXTURE_SHARE
    bold = share(edges.detail, _BOLD_CONTRAST) > _BOLD_SHARE * share(edges.detail, _GLYPH_CONTRAST)
    busy = dilated((glyphs & (plain | bold)).view(np.uint8), (1, 3))
    busy = np.pad(busy, [(0, -side % 4) for side in busy.shape])
    return np.asarray(busy.reshape(len(busy) // 2, 2, -1, 2).any(axis=(1, 3)))


def windows_over(busy: NDArray[np.bool_]) -> list[list[int]]:
    """Cover the busy cells with windows: each one's left, top, right and bottom, in cells."""
    tallest = max(_MOST_CELLS // busy.shape[1], 8)
    windows: list[list[int]] = cheapest_windows(busy, tallest, _WINDOW_OVERHEAD_CELLS).tolist()
    return windows
