"""Hit tests. A left or top edge is inside and a right or bottom edge is outside, for both shapes."""

import numpy as np

from screengauge_kernels.compiling import Flags, Floats, kernel


@kernel
def points_in_box(points: Floats, box: Floats) -> Flags:
    inside = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        inside[i] = box[0] <= points[i, 0] < box[2] and box[1] <= points[i, 1] < box[3]
    return inside


@kernel
def points_in_polygon(points: Floats, corners: Floats) -> Flags:
    """Even-odd rule: count the edges that a ray going right from the point crosses."""
    inside = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        for j in range(len(corners)):
            ax, ay = corners[j - 1, 0], corners[j - 1, 1]
            bx, by = corners[j, 0], corners[j, 1]
            if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
                inside[i] = not inside[i]
    return inside
