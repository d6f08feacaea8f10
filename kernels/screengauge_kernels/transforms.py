"""Coordinate transforms. Coordinates are continuous: pixel ``i`` spans ``[i, i + 1)``."""

import numpy as np

from screengauge_kernels.jit import Floats, kernel


@kernel
def map_between(coordinates: Floats, source: Floats, target: Floats) -> Floats:
    """Carry rows of alternating x and y (points, boxes) from the box ``source`` onto the box ``target``."""
    mapped = np.empty_like(coordinates)
    for i in range(coordinates.shape[0]):
        for j in range(coordinates.shape[1]):
            low, high = j % 2, j % 2 + 2
            # Multiplying before dividing keeps whole numbers exact.
            stretched = (coordinates[i, j] - source[low]) * (target[high] - target[low])
            mapped[i, j] = target[low] + stretched / (source[high] - source[low])
    return mapped
