"""Fill numba's cache from one process. Workers that compile a cold kernel together can corrupt it."""

import numpy as np

from screengauge_kernels.edges import colour_steps, regions
from screengauge_kernels.hits import points_in_box, points_in_polygon
from screengauge_kernels.matching import coverage, match_to_earlier
from screengauge_kernels.transforms import map_between


def compile_kernels() -> None:
    points = np.zeros((3, 2))
    boxes = np.array([[0.0, 0.0, 1.0, 1.0]])
    points_in_box(points, boxes[0])
    points_in_polygon(points, points)
    coverage(boxes, boxes)
    match_to_earlier(boxes, 0.5)
    map_between(points, boxes[0], boxes[0])
    regions(colour_steps(np.zeros((2, 2, 3), np.uint8))[0])
