"""Frames in shared memory. The engine copies each into a slot once, and the agent reads it in place.

A slot is used again only when the agent has let go of every view of it. The memory has no name on any disk,
so it goes with the two processes however they end.
"""

import mmap
import os
import sys
import tempfile
import weakref
from collections import deque
from collections.abc import Iterable
from functools import cache
from itertools import count
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.phases import is_recording
from screengauge.protocol import Frame

_MOST_SLOTS_KEPT = 8
"""An agent that keeps more frames than this gets copies, since each slot takes a file descriptor."""


class Slot(NamedTuple):
    source: int
    """The descriptor of the memory or, on Windows, the id of the process that made it."""
    offset: int
    size: int

    def map(self, access: int) -> mmap.mmap:
        if sys.platform == "win32":
            return mmap.mmap(-1, self.size, f"screengauge-{self.source}-{self.offset}", access)
        else:  # noqa: RET505  # So that mypy passes over it on Windows.
            return mmap.mmap(self.source, self.size, access=access, offset=self.offset)


class FrameSender:
    """The engine's side. The agent's ``Frame`` lasts as long as the one that was sent."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self._file: IO[bytes] = os.fdopen(os.memfd_create("screengauge-frames"), "rb+")
        else:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self.descriptors = () if sys.platform == "win32" else (self._file.fileno(),)
        """What the agent's process must inherit."""
        self._end = 0 if self.descriptors else next(_windows_ranges)
        self._maps: dict[Slot, mmap.mmap] = {}
        self._free: list[Slot] = []
        self._numbers: weakref.WeakKeyDictionary[Frame, int] = weakref.WeakKeyDictionary()
        self._counter = count()
        self._dropped: deque[int] = deque()

    def reduce(self, frame: object) -> Any:
        """Reduce a frame for pickle, and leave anything else to it."""
        if not isinstance(frame, Frame):
            return NotImplemented
        if frame in self._numbers:
            return _received_before, (self._numbers[frame],)
        pixels = frame.pixels
        slot = self._take_slot(pixels.nbytes)
        np.copyto(np.ndarray(pixels.shape, np.uint8, self._maps[slot]), pixels)
        number = self._numbers[frame] = next(self._counter)
        weakref.finalize(frame, self._dropped.append, number)
        # The agent can work out a digest, but more slowly, which a timed call must not be charged for.
        digest = frame.digest if is_recording() else vars(frame).get("digest")
        return _receive, (number, slot, pixels.shape, frame.trial, digest)

    def take_dropped(self) -> list[int]:
        """Give the numbers of the frames that the engine has finished with since it last asked."""
        return _drain(self._dropped)

    def release(self, slots: Iterable[Slot]) -> None:
        self._free += slots

    def _take_slot(self, size: int) -> Slot:
        for slot in reversed(self._free):  # The last one freed is the likeliest to be in the CPU's cache.
            if slot.size >= size:
                self._free.remove(slot)
                return slot
        # A power of two, so that frames of many sizes share a few slots. Untouched pages cost nothing.
        size = max(1 << (size - 1).bit_length(), mmap.ALLOCATIONGRANULARITY)
        slot = Slot(self.descriptors[0] if self.descriptors else os.getpid(), self._end, size)
        self._end += size
        if self.descriptors:
            self._file.truncate(self._end)
        self._maps[slot] = slot.map(mmap.ACCESS_WRITE)
        return slot


_windows_ranges = count(0, 2**48)
"""On Windows an offset is part of a name, which two senders in one process must not share."""

# The agent's side, of which a process has one.
_frames: dict[int, Frame] = {}
_views: weakref.WeakValueDictionary[Slot, NDArray[np.uint8]] = weakref.WeakValueDictionary()
_released: deque[Slot] = deque()
_forked: dict[Slot, NDArray[np.uint8]] = {}


def drop(numbers: Iterable[int]) -> None:
    for number in numbers:
        _frames.pop(number, None)


def take_released() -> list[Slot]:
    """Give the slots that the agent has let go of since this was last asked."""
    return _drain(_released)


def keep_for_fork() -> None:
    """Keep the present slots for good, since a forked child may go on reading them."""
    _forked.update(_views)


def _receive(number: int, slot: Slot, shape: tuple[int, ...], trial: int, digest: str | None) -> Frame:
    # Every view of an array whose memory is not numpy's own keeps that array alive.
    pixels = _views[slot] = np.ndarray(shape, np.uint8, _mapped(slot))
    weakref.finalize(pixels, _released.append, slot)
    if len(_views) > _MOST_SLOTS_KEPT:
        pixels = pixels.copy()
        pixels.flags.writeable = False
    frame = _frames[number] = Frame(pixels)
    frame.trial = trial
    if digest:
        frame.digest = digest
    return frame


def _received_before(number: int) -> Frame:
    return _frames[number]


@cache
def _mapped(slot: Slot) -> mmap.mmap:
    return slot.map(mmap.ACCESS_READ)


def _drain(queue: deque[Any]) -> list[Any]:
    return [queue.popleft() for _ in range(len(queue))]
