"""Whether two frames are nearly the same, from small grey copies of them."""

import numpy as np
from numpy.typing import NDArray

from screengauge_kernels.compiling import kernel

Cells = NDArray[np.uint8]


@kernel
def first_alike(
    cells: Cells, detail: int, others: Cells, details: NDArray[np.int64], noise: int, share: float
) -> int:
    """The first of ``others`` that differs in at most ``share`` of as many cells as have detail, or -1."""
    for other in range(len(others)):
        allowed, changed = share * max(detail, details[other]), 0
        for row in range(len(cells)):
            ours, theirs = cells[row], others[other, row]
            for i in range(len(ours)):
                changed += 1 if np.uint8(max(ours[i], theirs[i]) - min(ours[i], theirs[i])) > noise else 0
            if changed > allowed:
                break
        if changed <= allowed:
            return other
    return -1
