"""Where text could be at all, found in a few milliseconds so that the detector can skip the rest."""

import math
import re

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.agents.reference.edges import Edges, grown, over
from screengauge.geometry import Size

STRIDE = 32
CELL = STRIDE // 2
"""In detector pixels. A window is run with a cell of context on each side."""

_GLYPH_CONTRAST = 38
_GLYPH_EDGE_SHARE = 0.04
_WINDOW_OVERHEAD_CELLS = 12
_MOST_CELLS = 2000
"""In one window: it bounds the detector's memory."""

Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in cells."""


def busy_cells(edges: Edges, detected: Size) -> NDArray[np.bool_]:
    """Cells in or next to a place with short, sharp edges both ways, as every glyph has."""
    halves = [math.ceil(side * 2 / CELL) for side in detected]
    shares = []
    for steps in edges.strokes:
        dense = cv2.blur(over(steps, _GLYPH_CONTRAST) * np.uint8(255), (21, 21))
        shares.append(cv2.resize(dense, halves, interpolation=cv2.INTER_NEAREST_EXACT))
    busy = grown(over(np.minimum(*shares), int(_GLYPH_EDGE_SHARE * 255)), (1, 3))
    busy = np.pad(busy, [(0, -side % 4) for side in busy.shape])
    return np.asarray(busy.reshape(len(busy) // 2, 2, -1, 2).any(axis=(1, 3)))


def cheapest_windows(busy: NDArray[np.bool_]) -> list[Window]:
    """Cover the busy cells with bands, each split at its wide gaps, at the least total area."""
    rows, columns = busy.shape
    bits = [int.from_bytes(np.packbits(row, bitorder="little").tobytes(), "little") for row in busy]
    best: list[tuple[int, list[Window]]] = [(0, [])]
    for bottom in range(1, rows + 1):
        options, used, spans = [], 0, _spans(0)
        for top in reversed(range(max(0, bottom - max(_MOST_CELLS // columns, 8)), bottom)):
            if bits[top] & ~used:
                used |= bits[top]
                spans = _spans(used)
            height = padded(bottom - top, rows)
            cost = sum(
                padded(right - left, columns) * height + _WINDOW_OVERHEAD_CELLS for left, right in spans
            )
            options.append((best[top][0] + cost, top, spans))
        cost, top, spans = min(options)
        best.append((cost, best[top][1] + [(left, top, right, bottom) for left, right in spans]))
    return best[-1][1]


def padded(length: int, limit: int) -> int:
    """With context, and rounded up to the detector's stride of two cells."""
    return min(length + 2 + length % 2, limit)


def _spans(used: int) -> list[tuple[int, int]]:
    """Runs of set bits, joined across gaps too narrow to pay for a second window."""
    return [match.span() for match in re.finditer("1(0{0,3}1)*", f"{used:b}"[::-1])]
