"""Cover a grid's busy cells with few windows, for a model that is paid for by area."""

import numpy as np

from screengauge_kernels.jit import Flags, Indices, kernel

_WIDEST_GAP = 3
"""A gap of no more cells than this cannot pay for a second window."""


@kernel
def cheapest_windows(busy: Flags, tallest: int, overhead: int) -> Indices:
    """Find the cheapest bands, each split at its wide gaps, as rows of left, top, right and bottom."""
    rows, columns = busy.shape
    costs, tops = np.zeros(rows + 1, np.int64), np.zeros(rows + 1, np.int64)
    for bottom in range(1, rows + 1):
        used = np.zeros(columns, np.bool_)
        for top in range(bottom - 1, max(0, bottom - tallest) - 1, -1):
            used |= busy[top]
            cost = costs[top]
            for left, right in _spans(used):
                cost += padded(right - left, columns) * padded(bottom - top, rows) + overhead
            if top == bottom - 1 or cost <= costs[bottom]:
                costs[bottom], tops[bottom] = cost, top
    windows, count, bottom = np.empty((rows * columns, 4), np.int64), 0, rows
    while bottom:
        top, used = int(tops[bottom]), np.zeros(columns, np.bool_)
        for row in range(top, bottom):
            used |= busy[row]
        for left, right in _spans(used):
            windows[count] = left, top, right, bottom
            count += 1
        bottom = top
    return windows[:count]


@kernel
def padded(length: int, limit: int) -> int:
    """Add a cell of context on each side, and round up to an even number."""
    return min(length + 2 + length % 2, limit)


@kernel
def _spans(used: Flags) -> list[tuple[int, int]]:
    spans = [(0, 0)][:0]
    for column in range(len(used)):
        if used[column] and spans and column - spans[-1][1] <= _WIDEST_GAP:
            spans[-1] = spans[-1][0], column + 1
        elif used[column]:
            spans.append((column, column + 1))
    return spans
