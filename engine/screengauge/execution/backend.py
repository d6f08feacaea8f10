"""The workers that answer a suite's questions, and the sort that runs on this machine."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from screengauge.agents.base import Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.execution.capacity import Plan, thread_limits, usable_cores
from screengauge.execution.frame_worker import AgentInfo, FrameWorker, Item, Questions
from screengauge.execution.pool import ATTEMPTS, Job, Pool
from screengauge.options import Notify


@dataclass(frozen=True)
class RunningWorkers:
    agent: AgentInfo
    run: Callable[[Iterable[Any]], Iterator[list[Job[Any, Any]]]]
    workers: int
    concurrency: int


class Work(ABC):
    """What a run's workers do with its tasks, on this machine or on a cluster's. It is picklable."""

    most_at_once: int | None = None
    """A limit on the tasks under way, over a whole cluster."""

    @abstractmethod
    def plan(self, spec: AgentSpec, workers: int | None, tasks: int) -> Plan:
        """Plan this machine's workers. ``workers`` is the user's wish."""

    @abstractmethod
    def pool(
        self, spec: AgentSpec, workspace: Workspace, plan: Plan
    ) -> AbstractContextManager[Pool[Any, Any, AgentInfo]]: ...

    def load(self, task: Any) -> bytes:
        """Read what must travel with a task to a cluster."""
        return b""

    def unloaded(self, task: Any, load: bytes, file: Path) -> Any:
        """Give the task as a cluster's worker can do it. ``file`` may be written."""
        return task


@dataclass(frozen=True)
class FrameWork(Work):
    """Questions about frames."""

    attempts: int = ATTEMPTS

    def plan(self, spec: AgentSpec, workers: int | None, tasks: int) -> Plan:
        plan = plan_for(spec, workers, tasks, spec.grounder.concurrency)
        only_waits = all(part.concurrency for part in spec.builders)  # Its lanes are threads enough.
        return replace(plan, thread_limits=thread_limits(1)) if only_waits else plan

    def pool(
        self, spec: AgentSpec, workspace: Workspace, plan: Plan
    ) -> AbstractContextManager[Pool[Questions, Item, AgentInfo]]:
        return agent_pool(FrameWorker, spec, workspace, plan, attempts=self.attempts)

    def load(self, task: Questions) -> bytes:
        return Path(task.image).read_bytes()

    def unloaded(self, task: Questions, load: bytes, file: Path) -> Questions:
        file.write_bytes(load)
        return replace(task, image=str(file))


class Backend(Protocol):
    @property
    def knowable(self) -> bool:
        """Whether the header is sure to change when the agent's answers could."""

    def fingerprint(self) -> object:
        """Give all that shapes the answers where that is known without a worker, or else ``None``."""

    def start(self, workspace: Workspace, tasks: int) -> AbstractContextManager[RunningWorkers]: ...


@dataclass(frozen=True)
class LocalBackend:
    """Worker processes on this machine. With ``workers`` as ``None``, as many as suit the agent."""

    spec: AgentSpec
    workers: int | None
    say: Notify
    work: Work = field(default_factory=FrameWork)

    @property
    def knowable(self) -> bool:
        return self.spec.knowable

    def fingerprint(self) -> object:
        return self.spec.fingerprint()

    @contextmanager
    def start(self, workspace: Workspace, tasks: int) -> Iterator[RunningWorkers]:
        spec = self.spec
        plan = self.work.plan(spec, self.workers, tasks)
        if (threads := len(plan.lanes) * (spec.threads or 0)) > usable_cores():
            self.say(f"{threads} threads share {usable_cores()} cores; fewer workers would be faster.")
        with self.work.pool(spec, workspace, plan) as pool:
            spec.warm_up()  # While the workers load models, and before any of them can call a kernel.
            importlib.import_module("scipy.special")  # The statistics would wait for it, with no worker busy.
            yield RunningWorkers(pool.identity(), pool.run, len(pool.lanes), sum(pool.lanes))
