"""How a screen changed between two ticks."""

import numpy as np
from numpy.typing import NDArray

from screengauge_kernels.jit import Flags, kernel


@kernel
def thumbnail(screen: NDArray[np.uint8], shrink: int) -> NDArray[np.uint8]:
    """Shrink BGRX to grey: the mean of (blue + 2 green + red) / 4 over each whole block."""
    height, width = screen.shape[0] // shrink, screen.shape[1] // shrink
    small = np.empty((height, width), np.uint8)
    words = screen.reshape(screen.shape[0], -1).view(np.uint32)
    sums = np.empty(width * shrink, np.uint32)
    for y in range(height):
        sums[:] = 0
        for row in range(y * shrink, (y + 1) * shrink):
            line = words[row]
            for x in range(width * shrink):
                word = line[x]
                sums[x] += np.uint32((word & 255) + (word >> 7 & 510) + (word >> 16 & 255))
        for x in range(width):
            total = np.uint32(0)
            for offset in range(shrink):
                total += sums[x * shrink + offset]
            small[y, x] = np.float32(total) * np.float32(1 / (4 * shrink * shrink))
    return small


@kernel
def changed_tiles(before: NDArray[np.uint8], after: NDArray[np.uint8], tile: int, noise: int) -> Flags:
    """Flag each tile in which any pixel moved by more than ``noise``."""
    height, width = before.shape
    changed = np.zeros((-(-height // tile), -(-width // tile)), np.bool_)
    steps = np.empty(width, np.uint8)
    for band in range(len(changed)):
        steps[:] = 0
        for y in range(band * tile, min((band + 1) * tile, height)):
            old, new = before[y], after[y]
            for x in range(width):
                steps[x] = max(steps[x], np.uint8(max(old[x], new[x]) - min(old[x], new[x])))
        for x in range(width):
            changed[band, x // tile] |= steps[x] > noise
    return changed
