"""A pool in which a killed or hung worker costs only the task that it held.

Each worker has a pipe of its own. The usual pools share one queue behind a lock, and a worker that is
killed while it holds the lock takes the others' tasks down with it.
"""

import multiprocessing
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Generic, Self, TypeVar, cast

from screengauge.errors import WorkerError
from screengauge.pool.worker import Handler, Message, serve

Task = TypeVar("Task")
Item = TypeVar("Item")
Identity = TypeVar("Identity")

ATTEMPTS = 3
START_TIMEOUT_S = 120.0


@dataclass
class Job(Generic[Task, Item]):
    task: Task
    items: list[Item] = field(default_factory=list)
    error: str | None = None
    """Why the last of its attempts failed, when all did."""
    attempt: int = 1


@dataclass(eq=False)
class _Worker(Generic[Task, Item]):
    process: BaseProcess
    pipe: Connection
    deadline: float
    failed_starts: int
    ready: bool = False
    job: Job[Task, Item] | None = None

    @property
    def awaited(self) -> bool:
        return self.job is not None or not self.ready

    def send(self, value: object) -> None:
        with suppress(OSError):  # A dead worker is noticed when its pipe is read.
            self.pipe.send(value)

    def end(self) -> int | None:
        self.process.kill()
        self.process.join()
        self.pipe.close()
        return self.process.exitcode


class Pool(Generic[Task, Item, Identity]):
    """``timeout_s`` is the longest wait for a task's next item."""

    def __init__(
        self, build: Callable[[], Handler[Task, Item, Identity]], *, threads: int, timeout_s: float
    ) -> None:
        self._build = build
        self._threads = threads
        self._timeout_s = timeout_s
        self._workers: list[_Worker[Task, Item]] = []
        self._waiting: deque[Job[Task, Item]] = deque()
        self._ended: deque[Job[Task, Item]] = deque()
        self._identity: Identity | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._workers:
            self._workers.pop().end()

    def start(self, workers: int) -> None:
        for _ in range(workers):
            self._spawn(failed_starts=0)

    def identity(self) -> Identity:
        """Waits for the first worker to build its handler."""
        while self._identity is None:
            self._listen()
        return self._identity

    def run(self, tasks: Iterable[Task]) -> Iterator[Job[Task, Item]]:
        """Yield each task's job as it ends."""
        self._waiting.extend(Job(task) for task in tasks)
        while self._waiting or self._ended or any(worker.job for worker in self._workers):
            # Work is handed out first, so that no worker idles while the caller stores a result.
            for worker in self._workers:
                if self._waiting and not worker.awaited:
                    worker.job = self._waiting.popleft()
                    worker.deadline = time.monotonic() + self._timeout_s
                    worker.send(worker.job.task)
            if self._ended:
                yield self._ended.popleft()
            else:
                self._listen()

    def _spawn(self, failed_starts: int) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=serve, args=(theirs, self._threads), name="screengauge-worker")
        deadline = time.monotonic() + max(START_TIMEOUT_S, self._timeout_s)
        with _interrupts_held():
            process.start()
            self._workers.append(_Worker(process, ours, deadline, failed_starts))
        theirs.close()
        self._workers[-1].send(self._build)

    def _listen(self) -> None:
        deadline = min(worker.deadline for worker in self._workers if worker.awaited)
        speaking = wait([worker.pipe for worker in self._workers], max(deadline - time.monotonic(), 0))
        for worker in list(self._workers):
            if worker.pipe in speaking:
                try:
                    message = worker.pipe.recv()
                except (EOFError, OSError):
                    worker.process.join(1)
                    self._replace(worker, f"the worker died with exit status {worker.end()}")
                else:
                    self._receive(worker, message)
            elif worker.awaited and time.monotonic() >= worker.deadline:
                worker.end()
                self._replace(worker, "the worker hung, and was ended at the timeout")

    def _receive(self, worker: _Worker[Task, Item], message: Message) -> None:
        kind, value = message
        worker.deadline = time.monotonic() + self._timeout_s
        if kind == "refused":
            raise WorkerError(str(value))
        if kind == "ready":
            if self._identity not in (None, value):
                raise WorkerError(f"workers are not alike: one has {self._identity}, another {value}")
            self._identity, worker.ready = cast("Identity", value), True
            return
        assert worker.job is not None
        if kind == "item":
            worker.job.items.append(cast("Item", value))
            return
        job, worker.job = worker.job, None
        if kind == "done":
            self._ended.append(job)
        else:
            self._retry(job, str(value))

    def _replace(self, worker: _Worker[Task, Item], cause: str) -> None:
        self._workers.remove(worker)
        if worker.job:
            self._retry(worker.job, cause)
        failed_starts = 0 if worker.ready else worker.failed_starts + 1
        if failed_starts == ATTEMPTS:
            raise WorkerError(f"a worker failed to start {ATTEMPTS} times in a row: {cause}")
        self._spawn(failed_starts)

    def _retry(self, job: Job[Task, Item], cause: str) -> None:
        if job.attempt < ATTEMPTS:
            self._waiting.append(Job(job.task, attempt=job.attempt + 1))
        else:
            self._ended.append(Job(job.task, error=cause, attempt=job.attempt))


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits the mask, so Ctrl-C cannot reach it before it has chosen to ignore it."""
    if sys.platform == "win32":
        yield
    else:
        resource_tracker.ensure_running()  # Its first start would clear the mask.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
