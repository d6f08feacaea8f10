"""The workers that answer a suite's questions, and the sort that runs on this machine."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from screengauge.agents.assembly import AgentSpec
from screengauge.agents.parts import Say, Workplace
from screengauge.pool.capacity import Plan, plan_workers, usable_cores
from screengauge.pool.local import Job, Pool
from screengauge.suites.asking import Abilities, Asker, Item, Questions

Asked = Job[Questions, Item]


@dataclass(frozen=True)
class AtWork:
    agent: Abilities
    run: Callable[[Iterable[Questions]], Iterator[list[Asked]]]
    workers: int
    concurrency: int


class Crew(Protocol):
    @property
    def knowable(self) -> bool:
        """Whether the header is sure to change when the agent's answers could."""

    def fingerprint(self) -> object:
        """As ``AgentSpec.fingerprint``."""

    def at_work(self, workplace: Workplace, tasks: int) -> AbstractContextManager[AtWork]: ...


@dataclass(frozen=True)
class LocalCrew:
    spec: AgentSpec
    workers: int | None
    say: Say

    @property
    def knowable(self) -> bool:
        return self.spec.knowable

    def fingerprint(self) -> object:
        return self.spec.fingerprint()

    @contextmanager
    def at_work(self, workplace: Workplace, tasks: int) -> Iterator[AtWork]:
        spec = self.spec
        plan = plan_workers(self.workers, tasks, spec.threads, spec.grounder.concurrency, spec.gpu_bytes)
        if (threads := len(plan.lanes) * (spec.threads or 0)) > usable_cores():
            self.say(f"{threads} threads share {usable_cores()} cores; fewer workers would be faster.")
        with asking_pool(spec, workplace, plan) as pool:
            pool.start()
            from screengauge_kernels.warming import compile_kernels

            compile_kernels()  # While the workers load models, and before any of them can call a kernel.
            yield AtWork(pool.identity(), pool.run, len(plan.lanes), sum(plan.lanes))


def asking_pool(spec: AgentSpec, workplace: Workplace, plan: Plan) -> Pool[Questions, Item, Abilities]:
    limits = spec.longest_call_s(workplace), 2 * workplace.start_timeout_s
    return Pool(partial(Asker, spec, workplace), plan, *limits)
