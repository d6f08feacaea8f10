"""The workers that play episodes. Each holds an app and its check, and has the agent in a process apart."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from screengauge.agents.base import Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.episodes import Outcome, files_of
from screengauge.errors import AgentError, DisplayError, GodotError, InputError
from screengauge.execution.acting_agent import PackedAgent, acting_agent
from screengauge.execution.backend import Work
from screengauge.execution.capacity import Plan, plan_workers, usable_cores
from screengauge.execution.frame_worker import AgentInfo
from screengauge.execution.pool import Pool
from screengauge.sessions.recorder import Recorder
from screengauge.tasks.episode import EpisodeLoop
from screengauge.tasks.staging import Environments
from screengauge.tasks.task import Task

OVERHEAD_S = 900.0
"""What starting an app and checking it may take at the very most, beyond a task's own limit."""
_QUOTA_MB = 500
_BATCH_S = 0.2
"""A kill loses the episodes that ended within this long of it."""
_EPISODES_THAT_REPAY_A_WORKER = 40
_SMALL_WORKER_BYTES = 600 * 2**20


@dataclass(frozen=True)
class Trial:
    task: Task
    trial: int


@dataclass(frozen=True)
class Played:
    """A finished episode, with its files."""

    outcome: Outcome
    files: dict[str, bytes]
    notes: list[str]


class EpisodeWorker:
    def __init__(self, packed: PackedAgent, lanes: int) -> None:
        self._stack, self._scratch = ExitStack(), packed.workspace.scratch
        self._agent = self._stack.enter_context(acting_agent(packed))
        self._environments = Environments()

    def identity(self) -> AgentInfo:
        return self._agent.info

    def handle(self, given: Trial) -> Iterator[Played]:
        task, agent, folder = given.task, self._agent, Path(mkdtemp(dir=self._scratch))
        if not task.folder.is_dir():
            raise AgentError(
                f"this machine has no {task.folder}; a cluster's workers need the tasks at that path"
            )

        def open_recorder(goal: str, seed: int) -> Recorder:
            settings = agent.info.settings
            return Recorder(
                folder, goal, seed, agent.declared, game=task.app.name, agent=settings, quota_mb=_QUOTA_MB
            )

        try:
            with self._environments.lent(task) as environment:
                outcome = EpisodeLoop(task, given.trial, environment, agent, open_recorder).play()
                environment.is_broken, notes = outcome.verdict == "error", list(environment.notes())
                environment.finish(outcome.ended == "app ended")
            yield Played(outcome, files_of(folder), notes)
        except (DisplayError, GodotError, InputError) as error:  # Every episode would meet it.
            raise AgentError(str(error)) from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        with self._stack:
            self._environments.close()


@dataclass(frozen=True)
class EpisodeWork(Work):
    """Episodes of up to ``longest_s``. ``most_at_once`` overrides the number of workers."""

    longest_s: float
    most_at_once: int | None = None
    is_web: bool = False

    def plan(self, spec: AgentSpec, workers: int | None, tasks: int) -> Plan:
        """Plan one episode at a time for each worker. An agent of unknown size starts alone."""
        wanted, concurrency = self.most_at_once or workers, spec.grounder.concurrency
        if concurrency and not wanted:
            wanted = concurrency if spec.perceiver is None else min(concurrency, usable_cores())
        plan = plan_workers(wanted, tasks, spec.threads, None, spec.gpu_bytes)
        if wanted or spec.threads or _has_gpu():
            return plan
        cores = usable_cores()
        if self.is_web:  # A browser spends much of a step waiting for its next frame.
            cores = max(cores, min(2 * cores, tasks // _EPISODES_THAT_REPAY_A_WORKER))
        return replace(plan, more_if_small=len(plan_workers(None, tasks, 1, None, cores=cores).lanes) - 1)

    @contextmanager
    def pool(
        self, spec: AgentSpec, workspace: Workspace, plan: Plan
    ) -> Iterator[Pool[Trial, Played, AgentInfo]]:
        packed = PackedAgent.of(spec, workspace)
        timeouts = self.longest_s + packed.longest_start_s + OVERHEAD_S, packed.longest_start_s + 60
        with Pool(partial(EpisodeWorker, packed), plan, *timeouts, attempts=1) as pool:
            pool.batch_s = _BATCH_S
            pool.start()
            if plan.more_if_small:
                pool.identity()
                for _ in range(plan.more_if_small if pool.memory_bytes() < _SMALL_WORKER_BYTES else 0):
                    pool.add_worker()
            yield pool


def _has_gpu() -> bool:
    from screengauge.execution.gpus import free_bytes

    return free_bytes() is not None
