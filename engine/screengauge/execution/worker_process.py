"""Start a worker, and end it together with whatever its agent started."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from types import ModuleType
from typing import cast

import psutil

from screengauge.execution.worker import serve
from screengauge.processes.tree import ProcessTree


class WorkerProcess:
    def __init__(self, thread_limits: Mapping[str, str], modules: Sequence[str] = ()) -> None:
        """Start it. It imports ``modules``, and then waits to be sent its builder and its number of lanes."""
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=serve, args=(theirs, thread_limits, modules), name="screengauge-worker"
        )
        with _main_module_hidden():
            self._process.start()
        theirs.close()
        self._tree = ProcessTree()
        self._tree.adopt(cast("int", self._process.pid))

    def send(self, value: object) -> None:
        with suppress(OSError):  # A dead worker is noticed when its pipe is read.
            self.pipe.send(value)

    def memory_bytes(self) -> int:
        total = 0
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            for process in (first, *first.children(recursive=True)):
                total += process.memory_info().rss
        return total

    def end(self, patience_s: float = 0) -> int | None:
        """Give it that long to exit by itself, and return its exit status."""
        multiprocessing.connection.wait([self._process.sentinel], patience_s)
        self._tree.kill_group()
        self._process.kill()
        self._process.join()
        self.pipe.close()
        return self._process.exitcode


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Block Ctrl-C. A child inherits that, and so cannot be reached before it has chosen to ignore it."""
    if sys.platform == "win32":
        yield
    else:
        resource_tracker.ensure_running()  # Its first start would clear the mask.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Hide ``__main__``, or each worker would run the user's script again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
