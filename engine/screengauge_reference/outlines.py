"""Element proposals from edges: outlined rectangles, and small pictures that stand clear of their ground."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge_kernels.edges import regions
from screengauge_reference.edges import (
    CLEAR_EDGE,
    FAINT_EDGE,
    STRONG_EDGE,
    Edges,
    Mask,
    dilated,
    over,
    runs,
)

Scored = NDArray[np.float64]
"""Rows of x1, y1, x2, y2 and a strength from 0 to 1."""

_SIDES = ((9, 3), (17, 2), (21, 9))
"""The least length of a side, and how far it is lengthened to meet the next one round a corner."""
_SMALLEST, _LARGEST_PICTURE = 7, 220
_RING = 8


def rectangles(edges: Edges) -> Scored:
    """Find areas enclosed by straight edges. Straightness, not contrast, tells a border from a texture."""
    upright = _straight(edges.upright, edges.level, (1, 5))
    level = _straight(edges.level, edges.upright, (5, 1))
    found = []
    for length, reach in _SIDES:
        sides = dilated(runs(upright, (length, 1)), (reach * 2 + 1, 1))
        ends = dilated(runs(level, (1, length)), (1, reach * 2 + 1))
        x1, y1, x2, y2, filled = (stats := regions(((sides | ends) == 0).view(np.uint8))).T
        plausible = (np.minimum(x2 - x1, y2 - y1) >= _SMALLEST) & (filled > 0.4 * (x2 - x1) * (y2 - y1))
        x1, y1, x2, y2, _ = stats[plausible].T
        side_sums, end_sums = cv2.integral(sides), cv2.integral(ends)
        walls = [
            _sums(side_sums, x1 - 2, y1, x1 + 1, y2) / (y2 - y1),
            _sums(side_sums, x2 - 1, y1, x2 + 2, y2) / (y2 - y1),
            _sums(end_sums, x1, y1 - 2, x2, y1 + 1) / (x2 - x1),
            _sums(end_sums, x1, y2 - 1, x2, y2 + 2) / (x2 - x1),
        ]
        enclosure = np.minimum(walls, 1).mean(axis=0)
        found.append(np.column_stack([x1 - 1, y1 - 1, x2, y2, enclosure])[enclosure > 0.7])
    return np.concatenate(found)


def pictures(edges: Edges, text_boxes: NDArray[np.float64]) -> Scored:
    """Find clumps of edges with few edges round them: icons, arrows, and figures on a plain ground."""
    detail = edges.detail.copy()
    for left, top, right, bottom in text_boxes.round().astype(int):
        detail[top:bottom, left:right] = 0
    sums = cv2.integral(over(detail, CLEAR_EDGE))
    found = []
    for contrast in (CLEAR_EDGE, STRONG_EDGE):
        stats = regions(dilated(over(detail, contrast), (3, 3)))
        sides = stats[:, 2:4] - stats[:, :2] - 2
        x1, y1, x2, y2, _ = stats[
            (sides.min(axis=1) >= _SMALLEST) & (sides.max(axis=1) <= _LARGEST_PICTURE)
        ].T
        inside, area = _sums(sums, x1, y1, x2, y2), (x2 - x1) * (y2 - y1)
        around = _sums(sums, x1 - _RING, y1 - _RING, x2 + _RING, y2 + _RING) - inside
        around_area = (x2 - x1 + 2 * _RING) * (y2 - y1 + 2 * _RING) - area
        clearness = 1 - np.minimum(1.3 * around / around_area / (inside / area), 1)
        substance = np.minimum(inside / 60, 1) * np.minimum(inside / area / 0.12, 1)
        found.append(np.column_stack([x1 + 1, y1 + 1, x2 - 2, y2 - 2, clearness * substance]))
    return np.concatenate(found)


def _straight(across: NDArray[np.uint8], along: NDArray[np.uint8], span: tuple[int, int]) -> Mask:
    """Find where the step across a line is visible, and larger than the steps along it."""
    return over(across, FAINT_EDGE) & (across > cv2.blur(along, span)).view(np.uint8)


def _sums(integral: cv2.typing.MatLike, *corners: NDArray[np.int64]) -> NDArray[np.float64]:
    x1, y1, x2, y2 = (values.clip(0, integral.shape[1 - i % 2] - 1) for i, values in enumerate(corners))
    return np.asarray(integral[y2, x2] - integral[y1, x2] - integral[y2, x1] + integral[y1, x1], np.float64)
