"""Fill numba's cache from one process. Workers that compile a cold kernel together can corrupt it."""

import numpy as np

from screengauge_kernels.change import changed_tiles, thumbnail
from screengauge_kernels.edges import counts_over, regions
from screengauge_kernels.windows import cheapest_windows


def compile_kernels() -> None:
    """Compile the kernels that the reference agent runs round PP-OCR's detector."""
    cheapest_windows(np.zeros((2, 2), np.bool_), 8, 1)
    regions(steps := np.zeros((2, 2), np.uint8))
    counts_over(steps, 1)


def compile_fast_loop() -> None:
    small = thumbnail(np.zeros((4, 4, 4), np.uint8), 4)
    changed_tiles(small, small, 1, 1)
