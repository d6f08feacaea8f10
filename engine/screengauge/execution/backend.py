"""The workers that answer a suite's questions, and the sort that runs on this machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from screengauge.agents.base import Notify, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.execution.capacity import Plan, plan_workers, usable_cores
from screengauge.execution.frame_worker import AgentInfo, FrameWorker, Item, Questions
from screengauge.execution.pool import Job, Pool

Asked = Job[Questions, Item]


@dataclass(frozen=True)
class RunningWorkers:
    agent: AgentInfo
    run: Callable[[Iterable[Questions]], Iterator[list[Asked]]]
    workers: int
    concurrency: int


class Backend(Protocol):
    @property
    def knowable(self) -> bool:
        """Whether the header is sure to change when the agent's answers could."""

    def fingerprint(self) -> object:
        """As ``AgentSpec.fingerprint``."""

    def start(self, workspace: Workspace, tasks: int) -> AbstractContextManager[RunningWorkers]: ...


@dataclass(frozen=True)
class LocalBackend:
    spec: AgentSpec
    workers: int | None
    say: Notify

    @property
    def knowable(self) -> bool:
        return self.spec.knowable

    def fingerprint(self) -> object:
        return self.spec.fingerprint()

    @contextmanager
    def start(self, workspace: Workspace, tasks: int) -> Iterator[RunningWorkers]:
        spec = self.spec
        plan = plan_workers(self.workers, tasks, spec.threads, spec.grounder.concurrency, spec.gpu_bytes)
        if (threads := len(plan.lanes) * (spec.threads or 0)) > usable_cores():
            self.say(f"{threads} threads share {usable_cores()} cores; fewer workers would be faster.")
        with frame_pool(spec, workspace, plan) as pool:
            pool.start()
            from screengauge_kernels.warmup import compile_kernels

            compile_kernels()  # While the workers load models, and before any of them can call a kernel.
            yield RunningWorkers(pool.identity(), pool.run, len(plan.lanes), sum(plan.lanes))


def frame_pool(spec: AgentSpec, workspace: Workspace, plan: Plan) -> Pool[Questions, Item, AgentInfo]:
    limits = spec.longest_call_s(workspace), 2 * workspace.start_timeout_s
    return Pool(partial(FrameWorker, spec, workspace), plan, *limits)
