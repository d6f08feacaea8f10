"""Box matching."""

import numpy as np

from screengauge_kernels.jit import Floats, Indices, kernel


@kernel
def _area(box: Floats) -> float:
    return float((box[2] - box[0]) * (box[3] - box[1]))


@kernel
def _shared_area(a: Floats, b: Floats) -> float:
    width = min(a[2], b[2]) - max(a[0], b[0])
    height = min(a[3], b[3]) - max(a[1], b[1])
    return float(width * height) if width > 0 and height > 0 else 0.0


@kernel
def match_to_earlier(boxes: Floats, least_iou: float) -> Indices:
    """Find, for each box, the first earlier unmatched box that it duplicates, or its own index.

    With the boxes sorted best first, those that map to themselves survive non-maximum suppression.
    """
    match = np.arange(len(boxes))
    for i in range(len(boxes)):
        for j in range(i):
            if match[j] == j:
                shared = _shared_area(boxes[i], boxes[j])
                if shared > 0 and shared >= least_iou * (_area(boxes[i]) + _area(boxes[j]) - shared):
                    match[i] = j
                    break
    return match
