"""A pool in which a killed or hung worker costs only the task that brought it down.

Each worker has a pipe of its own. The usual pools share one queue behind a lock, and a worker that is
killed while it holds the lock takes the others' tasks down with it.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.connection import wait
from typing import Generic, Self, TypeVar, cast

from screengauge.errors import WorkerError
from screengauge.execution.capacity import Plan
from screengauge.execution.head_start import worker_process
from screengauge.execution.worker import HOLD_S, Handler, Message
from screengauge.execution.worker_process import WorkerProcess, interrupts_held

Task = TypeVar("Task")
Item = TypeVar("Item")
Identity = TypeVar("Identity")

ATTEMPTS = 3
HUNG = "the worker hung, and was ended at the timeout"
BATCH_S = 1.0
POLL_S = BATCH_S / 4
_LARGEST_BATCH = 64
"""Cached frames end by the hundred in a second, and each holds its marks."""
_EXIT_PATIENCE_S = 5.0


@dataclass
class Job(Generic[Task, Item]):
    """A task, and what came of it."""

    number: int
    task: Task
    items: list[Item] = field(default_factory=list)
    error: str | None = None
    """Why the last of its attempts failed, when all did."""
    attempt: int = 1


class Feed(Generic[Task]):
    """Tasks, taken as there is room for them. A ``None`` among them holds the rest back for now."""

    def __init__(self, tasks: Iterable[Task | None]) -> None:
        self._tasks, self.held = iter(tasks), False

    def take(self) -> Task | None:
        for task in self._tasks:
            self.held = task is None
            return task
        self.held = False
        return None


def in_batches(
    advance: Callable[[], bool], ended: list[Job[Task, Item]], feed: Feed[Task], batch_s: float = BATCH_S
) -> Iterator[list[Job[Task, Item]]]:
    """Yield the jobs that gather in ``ended``: about once a second, and at once while tasks are held back.

    ``advance`` waits up to ``POLL_S`` for more to end, and says whether any are under way. Tasks that are
    still held back when every job has been yielded are never started.
    """
    due = 0.0
    while True:
        try:
            busy = advance()
        except WorkerError:
            yield ended  # They may have been paid for.
            raise
        if ended and (not busy or feed.held or time.monotonic() >= due or len(ended) >= _LARGEST_BATCH):
            batch, due = ended.copy(), time.monotonic() + batch_s
            ended.clear()
            yield batch
        elif not busy:
            return


@dataclass(eq=False)
class _Worker(Generic[Task, Item]):
    process: WorkerProcess
    lanes: int
    deadline: float
    failed_starts: int
    ready: bool = False
    jobs: dict[int, Job[Task, Item]] = field(default_factory=dict)

    @property
    def awaited(self) -> bool:
        return bool(self.jobs) or not self.ready

    def can_take(self, job: Job[Task, Item]) -> bool:
        """Say whether it has room. A retry runs alone, so that it cannot use up another task's attempts."""
        fresh = all(each.attempt == 1 for each in (job, *self.jobs.values()))
        return self.ready and len(self.jobs) < (self.lanes if fresh else 1)


class Pool(Generic[Task, Item, Identity]):
    """Workers that each call ``build(lanes)``. ``timeout_s`` is the longest wait for one's next item."""

    def __init__(
        self,
        build: Callable[[int], Handler[Task, Item, Identity]],
        plan: Plan,
        timeout_s: float,
        start_timeout_s: float,
        attempts: int = ATTEMPTS,
    ) -> None:
        self._build, self._plan, self._attempts = build, plan, attempts
        self._timeout_s, self._start_timeout_s = timeout_s + HOLD_S, start_timeout_s
        self.batch_s = BATCH_S
        """How long ended jobs may gather before they are yielded."""
        self._workers: list[_Worker[Task, Item]] = []
        self._waiting: deque[Job[Task, Item]] = deque()
        self._ended: list[Job[Task, Item]] = []
        self._identity: Identity | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception: object, *details: object) -> None:
        idle = [] if exception else [worker for worker in self._workers if not worker.awaited]
        for worker in idle:
            worker.process.send(None)
        while self._workers:
            worker = self._workers.pop()
            worker.process.end(_EXIT_PATIENCE_S if worker in idle else 0)

    def start(self) -> None:
        for lanes in self._plan.lanes:
            self._spawn(lanes, failed_starts=0)

    @property
    def lanes(self) -> list[int]:
        return [worker.lanes for worker in self._workers]

    def add_worker(self) -> None:
        self._spawn(1, failed_starts=0)

    def memory_bytes(self) -> int:
        """Add up what the workers, and all that they started, have resident."""
        return sum(worker.process.memory_bytes() for worker in self._workers)

    def set_timeout(self, timeout_s: float) -> None:
        """Change the longest wait for an item, from the next job on."""
        self._timeout_s = timeout_s + HOLD_S

    def identity(self) -> Identity:
        """Wait for the first worker to build its handler."""
        while self._identity is None:
            self._listen()
        return self._identity

    def run(self, tasks: Iterable[Task | None]) -> Iterator[list[Job[Task, Item]]]:
        """Yield jobs as they end, about once a second. ``tasks`` are taken as a ``Feed``'s."""
        feed, numbers = Feed(tasks), count()

        def next_job() -> Job[Task, Item] | None:
            if not self._waiting and (task := feed.take()) is not None:
                self._waiting.append(Job(next(numbers), task))
            return self._waiting[0] if self._waiting else None

        def advance() -> bool:
            if self._hand_out(next_job):
                self._listen()
            return self._hand_out(next_job)

        yield from in_batches(advance, self._ended, feed, self.batch_s)

    def _hand_out(self, next_job: Callable[[], Job[Task, Item] | None]) -> bool:
        """Give jobs to the workers that have room, and say whether any work is left."""
        for worker in self._workers:
            while (job := next_job()) and worker.can_take(job):
                self._waiting.popleft()
                worker.jobs[job.number] = job
                worker.deadline = time.monotonic() + self._timeout_s
                worker.process.send((job.number, job.task))
        return bool(self._waiting) or any(worker.jobs for worker in self._workers)

    def _spawn(self, lanes: int, failed_starts: int) -> None:
        deadline = time.monotonic() + self._start_timeout_s
        with interrupts_held():
            process = worker_process(self._plan.thread_limits)
            self._workers.append(_Worker(process, lanes, deadline, failed_starts))
        process.send((self._build, lanes))

    def _listen(self) -> None:
        deadline = min(worker.deadline for worker in self._workers if worker.awaited)
        patience_s = min(max(deadline - time.monotonic(), 0), POLL_S)
        speaking = wait([worker.process.pipe for worker in self._workers], patience_s)
        for worker in list(self._workers):
            if worker.process.pipe in speaking:
                try:
                    message = worker.process.pipe.recv()
                except (EOFError, OSError):
                    self._replace(worker, f"the worker died with exit status {worker.process.end(1)}")
                else:
                    self._receive(worker, message)
            elif worker.awaited and time.monotonic() >= worker.deadline:
                worker.process.end()
                self._replace(worker, HUNG)

    def _receive(self, worker: _Worker[Task, Item], message: Message) -> None:
        kind, number, value = message
        worker.deadline = time.monotonic() + self._timeout_s
        if kind == "refused":
            raise WorkerError(str(value))
        if kind == "ready":
            if self._identity not in (None, value):
                raise WorkerError(f"workers are not alike: one has {self._identity}, another {value}")
            self._identity, worker.ready = cast("Identity", value), True
        elif kind == "crashed":
            worker.process.end()
            self._replace(worker, f"the worker died with exit status {value}")
        elif kind == "failed":
            self._retry(worker.jobs.pop(number), str(value))
        else:
            worker.jobs[number].items += cast("list[Item]", value)
            if kind == "done":
                self._ended.append(worker.jobs.pop(number))

    def _replace(self, worker: _Worker[Task, Item], cause: str) -> None:
        self._workers.remove(worker)
        for job in worker.jobs.values():
            self._retry(job, cause)
        failed_starts = 0 if worker.ready else worker.failed_starts + 1
        if failed_starts == ATTEMPTS:
            raise WorkerError(f"a worker failed to start {ATTEMPTS} times in a row: {cause}")
        self._spawn(worker.lanes, failed_starts)

    def _retry(self, job: Job[Task, Item], cause: str) -> None:
        if job.attempt < self._attempts:
            self._waiting.append(Job(job.number, job.task, attempt=job.attempt + 1))
        else:
            self._ended.append(Job(job.number, job.task, error=cause, attempt=job.attempt))
