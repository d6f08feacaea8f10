"""Hit tests. A left or top edge is inside. A right or bottom edge is outside, unless ``inclusive``."""

import numpy as np

from screengauge_kernels.jit import Flags, Floats, Indices, kernel


@kernel
def points_in_targets(
    points: Floats,
    owners: Indices,
    sizes: Floats,
    boxes: Floats,
    corners: Floats,
    corner_starts: Indices,
    other_boxes: Floats,
    other_starts: Indices,
    inclusive: bool,
) -> Flags:
    """Test each point: in its owner's frame, and in its box and polygon or else in one of its other boxes.

    Target ``t`` has the rows from ``starts[t]`` to ``starts[t + 1]`` of ``corners`` and of ``other_boxes``.
    """
    inside = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        x, y, t = points[i, 0], points[i, 1], owners[i]
        if not _in_box(x, y, 0.0, 0.0, sizes[t, 0], sizes[t, 1], inclusive):
            continue
        if _in_box(x, y, boxes[t, 0], boxes[t, 1], boxes[t, 2], boxes[t, 3], inclusive):
            first, last = corner_starts[t], corner_starts[t + 1]
            inside[i] = first == last or _in_polygon(x, y, corners[first:last], inclusive)
        for j in range(other_starts[t], other_starts[t + 1]):
            box = other_boxes[j]
            inside[i] |= _in_box(x, y, box[0], box[1], box[2], box[3], inclusive)
    return inside


@kernel
def _in_box(x: float, y: float, x1: float, y1: float, x2: float, y2: float, inclusive: bool) -> bool:
    return (x1 <= x <= x2 and y1 <= y <= y2) if inclusive else (x1 <= x < x2 and y1 <= y < y2)


@kernel
def _in_polygon(x: float, y: float, corners: Floats, inclusive: bool) -> bool:
    """Apply the even-odd rule: count the edges that a ray going right from the point crosses."""
    inside = False
    for j in range(len(corners)):
        ax, ay = corners[j - 1, 0], corners[j - 1, 1]
        bx, by = corners[j, 0], corners[j, 1]
        in_line = (bx - ax) * (y - ay) == (by - ay) * (x - ax)
        if inclusive and in_line and _in_box(x, y, min(ax, bx), min(ay, by), max(ax, bx), max(ay, by), True):
            return True
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return inside
