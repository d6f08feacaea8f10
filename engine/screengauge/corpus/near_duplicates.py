"""Near-duplicate frames: capture does not keep them, and the statistics count them as one cluster."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

Thumbnail = NDArray[np.uint8]

THUMBNAIL_SHAPE = (54, 96)
_NOISE = 12
MOST_CHANGE = 0.05
"""A share of the cells that have detail, so that two dialogs on one plain ground are still two frames."""


def thumbnail(pixels: NDArray[np.uint8]) -> Thumbnail:
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, THUMBNAIL_SHAPE[::-1], interpolation=cv2.INTER_AREA), np.uint8)


class ThumbnailIndex:
    """Thumbnails of frames, searched for one that a new frame nearly repeats."""

    def __init__(self, most_change: float = MOST_CHANGE) -> None:
        self._most_change, self._names = most_change, list[str]()
        self._cells: Thumbnail = np.zeros((1, *THUMBNAIL_SHAPE), np.uint8)
        self._details: NDArray[np.int64] = np.zeros(1, np.int64)

    def original_of(self, cells: Thumbnail) -> str | None:
        from screengauge_kernels.near_duplicates import first_alike

        others = self._cells[: len(self._names)]
        found = first_alike(cells, _detail(cells), others, self._details, _NOISE, self._most_change)
        return None if found < 0 else self._names[found]

    def add(self, name: str, cells: Thumbnail) -> None:
        if (count := len(self._names)) == len(self._cells):
            self._cells, self._details = np.tile(self._cells, (2, 1, 1)), np.tile(self._details, 2)
        self._cells[count], self._details[count] = cells, _detail(cells)
        self._names.append(name)


def near_duplicates(frames: Iterable[tuple[str, Thumbnail]]) -> dict[str, str]:
    """Map each repeat to its original, which repeats none, so that a slow pan is not one chain."""
    seen, originals = ThumbnailIndex(), {}
    for name, cells in sorted(frames, key=lambda frame: frame[0]):
        if (original := seen.original_of(cells)) is None:
            seen.add(name, cells)
        else:
            originals[name] = original
    return originals


def near_duplicate_groups(frames: Mapping[str, Thumbnail], declared: Mapping[str, str]) -> dict[str, str]:
    """Map each frame to a name that it shares with all to which a chain of near-duplicates joins it.

    ``declared`` gives further links: by frame, the one that it is said to repeat.
    """
    from scipy.cluster.hierarchy import DisjointSet

    from screengauge_kernels.near_duplicates import alike_groups

    names = list(frames)
    cells = np.array(list(frames.values()), np.uint8).reshape(-1, *THUMBNAIL_SHAPE)
    firsts = alike_groups(cells, np.fromiter(map(_detail, cells), np.int64), _NOISE, MOST_CHANGE)
    groups = DisjointSet([*names, *declared, *declared.values()])
    for name, other in [*zip(names, (names[first] for first in firsts), strict=True), *declared.items()]:
        groups.merge(name, other)
    return {name: groups[name] for name in groups}


def _detail(cells: Thumbnail) -> int:
    steps = (np.abs(np.diff(cells.astype(np.int16), axis=axis)) > _NOISE for axis in (0, 1))
    return int((next(steps)[:, 1:] | next(steps)[1:]).sum())
