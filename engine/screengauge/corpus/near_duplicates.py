"""Near-duplicate frames: capture does not keep them, and the statistics count them as one cluster."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

Miniature = NDArray[np.uint8]

MINIATURE_SHAPE = (54, 96)
_NOISE = 12
MOST_CHANGE = 0.05
"""A share of the cells that have detail, so that two dialogs on one plain ground are still two frames."""


def miniature(pixels: NDArray[np.uint8]) -> Miniature:
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, MINIATURE_SHAPE[::-1], interpolation=cv2.INTER_AREA), np.uint8)


class Seen:
    def __init__(self, most_change: float = MOST_CHANGE) -> None:
        self._most_change, self._names = most_change, list[str]()
        self._cells: Miniature = np.zeros((1, *MINIATURE_SHAPE), np.uint8)
        self._details: NDArray[np.int64] = np.zeros(1, np.int64)

    def original_of(self, cells: Miniature) -> str | None:
        from screengauge_kernels.near_duplicates import first_alike

        others = self._cells[: len(self._names)]
        found = first_alike(cells, _detail(cells), others, self._details, _NOISE, self._most_change)
        return None if found < 0 else self._names[found]

    def add(self, name: str, cells: Miniature) -> None:
        if (count := len(self._names)) == len(self._cells):
            self._cells, self._details = np.tile(self._cells, (2, 1, 1)), np.tile(self._details, 2)
        self._cells[count], self._details[count] = cells, _detail(cells)
        self._names.append(name)


def near_duplicates(frames: Iterable[tuple[str, Miniature]]) -> dict[str, str]:
    """Each with the frame that it repeats. That one repeats none, so a slow pan does not become one chain."""
    seen, originals = Seen(), {}
    for name, cells in sorted(frames, key=lambda frame: frame[0]):
        if (original := seen.original_of(cells)) is None:
            seen.add(name, cells)
        else:
            originals[name] = original
    return originals


def near_duplicate_groups(frames: Mapping[str, Miniature], declared: Mapping[str, str]) -> dict[str, str]:
    """For each frame, a name that it shares with all to which a chain of near-duplicates joins it.

    ``declared`` gives further links: by frame, the one that it is said to repeat.
    """
    from scipy.cluster.hierarchy import DisjointSet

    from screengauge_kernels.near_duplicates import alike_groups

    names = list(frames)
    cells = np.array(list(frames.values()), np.uint8).reshape(-1, *MINIATURE_SHAPE)
    firsts = alike_groups(cells, np.fromiter(map(_detail, cells), np.int64), _NOISE, MOST_CHANGE)
    groups = DisjointSet([*names, *declared, *declared.values()])
    for name, other in [*zip(names, (names[first] for first in firsts), strict=True), *declared.items()]:
        groups.merge(name, other)
    return {name: groups[name] for name in groups}


def _detail(cells: Miniature) -> int:
    steps = (np.abs(np.diff(cells.astype(np.int16), axis=axis)) > _NOISE for axis in (0, 1))
    return int((next(steps)[:, 1:] | next(steps)[1:]).sum())
