"""Whether two frames are nearly the same, from small grey copies of them."""

import numpy as np
from numpy.typing import NDArray

from screengauge_kernels.jit import kernel

Cells = NDArray[np.uint8]


@kernel
def first_alike(
    cells: Cells, detail: int, others: Cells, details: NDArray[np.int64], noise: int, share: float
) -> int:
    """Find the first of ``others`` that differs in at most ``share`` of as many cells as have detail.

    Give -1 where none does.
    """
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


@kernel
def alike_groups(frames: Cells, details: NDArray[np.int64], noise: int, share: float) -> NDArray[np.int64]:
    """Find, for each frame, the first of those to which a chain of alike frames joins it."""
    groups = np.full(len(frames), -1, np.int64)
    waiting = np.empty(len(frames), np.int64)
    for first in range(len(frames)):
        if groups[first] >= 0:
            continue
        groups[first], waiting[0], count = first, first, 1
        while count:
            count -= 1
            cells, detail = frames[waiting[count]], details[waiting[count]]
            for other in range(first + 1, len(frames)):
                if groups[other] >= 0:
                    continue
                if first_alike(cells, detail, frames[other : other + 1], details[other:], noise, share) == 0:
                    groups[other], waiting[count] = first, other
                    count += 1
    return groups
