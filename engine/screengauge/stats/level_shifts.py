"""Where a series of timings moved to another level, and stayed there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_LEAST_STEP = math.log(1.10)
_LEAST_SIGMAS = 4
_LEAST_RUNS = 2
_LONGEST_WINDOW = 8


class LevelShift(NamedTuple):
    first: int
    """The index of the first value at the new level."""
    ratio: float


def find_level_shifts(times: Sequence[float]) -> list[LevelShift]:
    """Find level shifts, with windows of several lengths so that one that is soon undone shows too."""
    if len(times) < 2 * _LEAST_RUNS:
        return []
    logs = np.log(np.maximum(times, 1e-6))
    # Neighbours differ by the noise alone, except at a step, and the median ignores those.
    noise = float(np.median(np.abs(np.diff(logs)))) / 0.954
    steps = []
    for cut in range(_LEAST_RUNS, len(logs) - _LEAST_RUNS + 1):
        for window in range(_LONGEST_WINDOW, _LEAST_RUNS - 1, -1):
            old, new = logs[max(cut - window, 0) : cut], logs[cut : cut + window]
            moved = float(np.median(new) - np.median(old))
            least = max(_LEAST_STEP, _LEAST_SIGMAS * noise * math.sqrt(1 / len(old) + 1 / len(new)))
            # Every run must be nearer its own level, or one slow night would be a step.
            gap = max(new.min() - old.max(), old.min() - new.max())
            if abs(moved) >= least and gap >= abs(moved) / 2:
                steps.append(LevelShift(cut, math.exp(moved)))
                break
    return steps
