"""A worker process, and the messages that it sends."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal, Protocol, TypeVar

from screengauge.errors import describe

TaskT = TypeVar("TaskT", contravariant=True)
ItemT = TypeVar("ItemT", covariant=True)
IdentityT = TypeVar("IdentityT", covariant=True)

Message = tuple[Literal["ready", "refused", "item", "done", "failed"], object]

_PR_SET_PDEATHSIG = 1


class Handler(Protocol[TaskT, ItemT, IdentityT]):
    """Built once in each worker."""

    def identity(self) -> IdentityT:
        """Must be equal in every worker of a pool."""

    def handle(self, task: TaskT) -> Iterator[ItemT]:
        """Each item also shows that the worker has not hung."""


def serve(pipe: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with_parent()
    os.dup2(2, 1)  # Standard output belongs to the result.
    # Libraries read these on import, which is why the builder comes through the pipe afterwards.
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    os.environ["OPENCV_FOR_THREADS_NUM"] = str(threads)
    with suppress(EOFError, ConnectionError):
        try:
            handler = pipe.recv()()
            pipe.send(("ready", handler.identity()))
        except Exception as error:
            pipe.send(("refused", describe(error)))
            return
        while True:
            task = pipe.recv()
            try:
                for item in handler.handle(task):
                    pipe.send(("item", item))
                pipe.send(("done", None))
            except Exception as error:
                pipe.send(("failed", describe(error)))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform == "linux":
        # The kernel's signal also ends a worker that is stopped, or stuck holding the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
