"""Near-duplicate frames: capture does not keep them, and the statistics count them as one cluster.

Two frames are alike if their thumbnails differ in no more cells than either allows. The search is exact, and
so must rule out every other pair. It rules out a whole block of frames at once, by the few cells in which a
frame differs most from those nearest to it. That takes a few nanoseconds a pair.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.images import THUMBNAIL_SHAPE
from screengauge.images import Thumbnail as Thumbnail
from screengauge.images import thumbnail as thumbnail

Flags = NDArray[np.bool_]
Counts = NDArray[np.int16]

_CELLS = THUMBNAIL_SHAPE[0] * THUMBNAIL_SHAPE[1]
_NOISE = np.uint8(12)
MOST_CHANGE = 0.05
"""A share of the cells that have detail, so that two dialogs on one plain ground are still two frames."""

_BLOCK = 256
"""How many frames are searched together. The cells that are looked at then stay in the processor's cache."""
_FEW = 800
"""So many frames are compared pair by pair in less time than numba takes to start."""


class ThumbnailIndex:
    """Thumbnails of frames, searched for one that a new frame nearly repeats."""

    def __init__(self, most_change: float = MOST_CHANGE) -> None:
        self._most_change, self._names = most_change, list[str]()
        self._blocks: list[_Block] = []
        self._latest = _Frames.of([])
        """Those that do not fill a block yet."""

    def original_of(self, cells: Thumbnail) -> str | None:
        search = _Search(_Frames.of([cells], self._most_change), self._latest)
        found = [search.alike_in(block, np.ones((1, _BLOCK), np.bool_)) for block in self._blocks]
        places = np.flatnonzero(np.hstack([*found, search.alike_nearby]))
        return self._names[places[0]] if len(places) else None

    def add(self, name: str, cells: Thumbnail) -> None:
        self._names.append(name)
        added = _Frames.of([cells], self._most_change)
        rows, allows = self._latest
        self._latest = _Frames(np.concatenate([rows, added.cells]), np.concatenate([allows, added.allows]))
        if len(self._latest.cells) == _BLOCK:
            self._blocks.append(_Block(self._latest))
            self._latest = _Frames.of([])


def near_duplicates(frames: Iterable[tuple[str, Thumbnail]]) -> dict[str, str]:
    """Map each repeat to its original, which repeats none, so that a slow pan is not one chain."""
    ordered = sorted(frames, key=lambda frame: frame[0])
    originals = np.full(len(ordered), -1)
    for own, search, earlier in _searches([cells for _, cells in ordered]):
        for places, block in earlier:
            alike = search.alike_in(block, (originals[own, None] < 0) & (originals[places] < 0))
            repeats = np.flatnonzero(alike.any(axis=1))
            originals[own.start + repeats] = places.start + alike[repeats].argmax(axis=1)
        nearby = np.tril(search.alike_nearby, -1)
        for i in np.flatnonzero(nearby.any(axis=1) & (originals[own] < 0)).tolist():
            if len(found := np.flatnonzero(nearby[i] & (originals[own] < 0))):
                originals[own.start + i] = own.start + found[0]
    return {ordered[i][0]: ordered[first][0] for i, first in enumerate(originals.tolist()) if first >= 0}


def near_duplicate_groups(frames: Mapping[str, Thumbnail], declared: Mapping[str, str]) -> dict[str, str]:
    """Map each frame to a name that it shares with all to which a chain of near-duplicates joins it.

    ``declared`` gives further links: by frame, the one that it is said to repeat.
    """
    from scipy.cluster.hierarchy import DisjointSet

    names = list(frames)
    firsts = np.arange(len(names), dtype=np.int32)

    def join(own: slice, places: slice, alike: Flags) -> None:
        for i in np.flatnonzero(alike.any(axis=1)).tolist():
            first, *others = sorted({firsts[own.start + i], *firsts[places][alike[i]].tolist()})
            for other in others:
                since = firsts[other : own.stop]
                since[since == other] = first

    for own, search, earlier in _searches(list(frames.values())):
        join(own, own, np.tril(search.alike_nearby, -1))
        for places, block in earlier:
            join(own, places, search.alike_in(block, firsts[own, None] != firsts[places]))
    groups = DisjointSet([*names, *declared, *declared.values()])
    for name, other in [*zip(names, (names[first] for first in firsts), strict=True), *declared.items()]:
        groups.merge(name, other)
    return {name: groups[name] for name in groups}


class _Frames(NamedTuple):
    """Thumbnails as rows of ``cells``, each with the number of changed cells that it ``allows``."""

    cells: Thumbnail
    allows: Counts

    @classmethod
    def of(cls, thumbnails: Sequence[Thumbnail], most_change: float = MOST_CHANGE) -> "_Frames":
        pictures = np.array(thumbnails, np.uint8).reshape(-1, *THUMBNAIL_SHAPE)
        inner = pictures[:, 1:, 1:]
        detail = _count(_differ(inner, pictures[:, :-1, 1:]) | _differ(inner, pictures[:, 1:, :-1]), (1, 2))
        allows = np.minimum(np.floor(most_change * detail), _CELLS).astype(np.int16)
        return cls(pictures.reshape(-1, _CELLS), allows)


class _Block:
    """Frames as columns, so that the same cell of them all lies together."""

    def __init__(self, frames: _Frames) -> None:
        import cv2

        self.columns, self.allows = np.asarray(cv2.transpose(frames.cells), np.uint8), frames.allows


class _Search:
    """Some frames, compared in full with those ``nearby``, which show how to compare them with a block."""

    def __init__(self, frames: _Frames, nearby: _Frames, compiled: bool = False) -> None:
        self._frames, self._nearby = frames, nearby
        self._changes = _changes(frames, nearby, compiled)
        self.alike_nearby: Flags = self._changes <= np.maximum(frames.allows[:, None], nearby.allows)

    def alike_in(self, block: _Block, wanted: Flags) -> Flags:
        """Flag, at ``[i, j]``, that our frame ``i`` is like the block's ``j``, of the ``wanted`` pairs."""
        from screengauge_kernels.near_duplicates import spend_changes

        if not wanted.any():
            return wanted
        spare = np.maximum(self._frames.allows[:, None], block.allows)
        spare[~wanted] = -1
        spend_changes(self._frames.cells, self._orders, block.columns, spare, _NOISE)
        return spare >= 0

    @cached_property
    def _orders(self) -> NDArray[np.uint16]:
        from screengauge_kernels.near_duplicates import telling_orders

        ours, theirs = self._frames.cells, self._nearby.cells
        return telling_orders(ours, theirs, self._changes, ~self.alike_nearby, _NOISE)


def _searches(thumbnails: Sequence[Thumbnail]) -> Iterator[tuple[slice, _Search, list[tuple[slice, _Block]]]]:
    """Yield the places of each block of frames, a search for them, and each earlier block with its own."""
    compiled, earlier = len(thumbnails) > _FEW, list[tuple[slice, _Block]]()
    size = _BLOCK if compiled else _FEW
    for start in range(0, len(thumbnails), size):
        own = slice(start, start + size)
        frames = _Frames.of(thumbnails[own])
        yield own, _Search(frames, frames, compiled), earlier
        if own.stop < len(thumbnails):
            earlier.append((own, _Block(frames)))


def _changes(frames: _Frames, others: _Frames, compiled: bool) -> Counts:
    """Count, at ``[i, j]``, the cells in which two frames differ."""
    if compiled:
        from screengauge_kernels.near_duplicates import count_changes

        return count_changes(frames.cells, others.cells, _NOISE)
    changes = np.zeros((len(frames.cells), len(others.cells)), np.int16)
    for i, cells in enumerate(frames.cells):
        compared = slice(i if frames is others else None)
        changes[i, compared] = _count(_differ(cells, others.cells[compared]), 1)
    return changes + changes.T if frames is others else changes


def _differ(ours: Thumbnail, theirs: Thumbnail) -> Flags:
    return np.asarray(np.maximum(ours, theirs) - np.minimum(ours, theirs) > _NOISE)


def _count(flags: Flags, axis: int | tuple[int, ...]) -> NDArray[np.uint16]:
    return np.asarray(flags.view(np.uint8).sum(axis, np.uint16))
