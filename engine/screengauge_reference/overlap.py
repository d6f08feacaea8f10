"""How boxes overlap. These use no kernel, since starting numba would double a worker's start."""

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.geometry import shared_sides

Boxes = NDArray[np.float64]


def coverage(inner: Boxes, outer: Boxes) -> NDArray[np.float64]:
    """Compute, at ``[i, j]``, the share of ``inner[i]`` that lies within ``outer[j]``."""
    across, down = shared_sides(inner, outer)
    areas = (inner[:, 2:] - inner[:, :2]).prod(axis=1, keepdims=True)
    return np.asarray(across * down / np.maximum(areas, 1e-12))


def unsuppressed(boxes: Boxes, most_iou: float) -> list[int]:
    """List the boxes, given best first, that overlap no better one which is kept by more than an IoU."""
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist()
    return sorted(map(int, cv2.dnn.NMSBoxes(sized, list(range(len(boxes), 0, -1)), 0, most_iou)))
