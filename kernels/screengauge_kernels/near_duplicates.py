"""Count the cells in which small grey copies of frames differ by more than ``noise``. A frame is a row."""

import numpy as np
from numpy.typing import NDArray

from screengauge_kernels.jit import Flags, kernel

Cells = NDArray[np.uint8]
Counts = NDArray[np.int16]
Orders = NDArray[np.uint16]

_NEIGHBOURS = 15
CELLS_A_STEP = 32
"""A frame's number of cells must be a multiple of it."""


@kernel
def _differs(ours: np.uint8, theirs: np.uint8, noise: np.uint8) -> np.uint8:
    return np.uint8(np.uint8(max(ours, theirs) - min(ours, theirs)) > noise)


@kernel
def count_changes(frames: Cells, others: Cells, noise: np.uint8) -> Counts:
    """Count, at ``[i, j]``, the cells in which ``frames[i]`` and ``others[j]`` differ."""
    changes = np.empty((len(frames), len(others)), np.int16)
    for j in range(len(others)):
        for i in range(len(frames)):
            changed = np.int16(0)
            for cell in range(frames.shape[1]):
                changed = np.int16(changed + _differs(frames[i, cell], others[j, cell], noise))
            changes[i, j] = changed
    return changes


@kernel
def telling_orders(frames: Cells, others: Cells, changes: Counts, unlike: Flags, noise: np.uint8) -> Orders:
    """Order each frame's cells, with those first in which it differs from most of its nearest ``others``.

    Only those that are ``unlike`` it count. They are the hardest to tell from it, as one app's screens are.
    """
    orders = np.empty(frames.shape, np.uint16)
    for i in range(len(frames)):
        agreeing, candidates = np.full(frames.shape[1], _NEIGHBOURS, np.uint8), np.flatnonzero(unlike[i])
        for j in candidates[np.argsort(changes[i][candidates])[:_NEIGHBOURS]]:
            for cell in range(frames.shape[1]):
                agreeing[cell] -= _differs(frames[i, cell], others[j, cell], noise)
        places = np.zeros(_NEIGHBOURS + 2, np.int64)
        for count in agreeing:
            places[count + 1] += 1
        places = np.cumsum(places)
        for cell in range(frames.shape[1]):
            orders[i, places[agreeing[cell]]] = cell
            places[agreeing[cell]] += 1
    return orders


@kernel
def spend_changes(frames: Cells, orders: Orders, columns: Cells, spare: Counts, noise: np.uint8) -> None:
    """Take from ``spare[i, j]`` the cells in which ``frames[i]`` and ``columns[:, j]`` differ.

    One cell of many columns is compared at once. A frame is left as soon as it has nothing to spare for any.
    """
    changed = np.empty(columns.shape[1], np.uint8)
    for i in range(len(frames)):
        frame, order, left = frames[i], orders[i], spare[i]
        for start in range(0, len(frame), CELLS_A_STEP):
            any_left = False
            for j in range(len(left)):
                any_left |= left[j] >= 0
            if not any_left:
                break
            changed[:] = 0
            for at in range(start, start + CELLS_A_STEP, 4):  # Four a pass, since each pass has its cost.
                a, b, c, d = order[at], order[at + 1], order[at + 2], order[at + 3]
                at_a, at_b, at_c, at_d = frame[a], frame[b], frame[c], frame[d]
                for j in range(len(changed)):
                    changed[j] += (
                        _differs(at_a, columns[a, j], noise)
                        + _differs(at_b, columns[b, j], noise)
                        + _differs(at_c, columns[c, j], noise)
                        + _differs(at_d, columns[d, j], noise)
                    )
            for j in range(len(left)):
                left[j] -= changed[j]
