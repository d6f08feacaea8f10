"""Deadlines that leave out the time that a request spends behind our other requests.

A server with one slot answers them in turn. So a request's clock starts again whenever another one ends,
for as many as can have been ahead of it. Workers learn of each other's ends through a shared file.
"""

import struct
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_TIME = struct.Struct("d")
_GRACE_S = 0.02


class Deadlines:
    def __init__(self, file: Path, concurrency: int, timeout_s: float) -> None:
        self._file, self._ahead, self._timeout_s = file, concurrency - 1, timeout_s
        self._ends = file.open("ab", buffering=0)
        self._under_way: list[object] = []

    def close(self) -> None:
        self._ends.close()

    def result(self, request: Future[T]) -> T:
        """Wait for a request's result, or at its deadline raise ``TimeoutError``."""
        offset, started = self._file.stat().st_size, time.monotonic()
        with self._in_flight(request) as earlier:
            # When a slot is stuck, the request in it must expire first, and so restart the others' clocks.
            patience_s = self._timeout_s + earlier * _GRACE_S
            while not wait([request], max(started + patience_s - time.monotonic(), 0)).done:
                with self._file.open("rb") as stream:
                    stream.seek(offset)
                    ends = [end for (end,) in _TIME.iter_unpack(stream.read(_TIME.size * self._ahead))]
                if max(ends, default=started) <= started:
                    raise TimeoutError
                started = max(ends)
            return request.result()

    @contextmanager
    def _in_flight(self, request: object) -> Iterator[int]:
        self._under_way.append(request)
        try:
            yield len(self._under_way) - 1
        finally:
            self._under_way.remove(request)
            self._ends.write(_TIME.pack(time.monotonic()))
