"""Workers on a Dask cluster. Each Dask worker runs the agent in pools of its own, as this machine would."""

import multiprocessing
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import msgspec

from screengauge.agents.agent_file import AgentFile
from screengauge.agents.base import Workspace
from screengauge.agents.bundle import AgentBundle, bundle_of
from screengauge.agents.spec import AgentSpec
from screengauge.errors import WorkerError, first_few
from screengauge.execution.backend import RunningWorkers, Work
from screengauge.execution.capacity import Plan, plan_workers
from screengauge.execution.cluster import Cluster
from screengauge.execution.frame_worker import AgentInfo
from screengauge.execution.pool import Job, Pool
from screengauge.options import Notify
from screengauge.runs.header import differences, fields_of
from screengauge.version import code_digest

Prepare = Callable[[AgentFile, Notify], AgentSpec]


@dataclass(frozen=True)
class DaskBackend:
    """Workers on the cluster at ``address``. ``workers`` is the number for each Dask worker."""

    address: str
    agent: AgentFile
    prepare: Prepare
    workers: int | None
    say: Notify
    work: Work

    @property
    def knowable(self) -> bool:
        return all(settings.built_in for settings in self.agent.settings)

    def fingerprint(self) -> None:
        return None

    @contextmanager
    def start(self, workspace: Workspace, tasks: int) -> Iterator[RunningWorkers]:
        admitted: dict[str, AgentInfo] = {}
        bundle = bundle_of(self.agent)
        if names := sorted(bundle.files):
            self.say(f"Sending to the workers: {first_few(names)}")
        workspace_at = partial(  # This machine's paths mean nothing there.
            Workspace,
            timeout_s=workspace.timeout_s,
            frame_sizes=workspace.frame_sizes,
            has_absent_targets=workspace.has_absent_targets,
            has_webp_frames=workspace.has_webp_frames,
        )
        host = partial(_PoolHost, bundle, self.prepare, self.workers, self.work, workspace_at)
        most = self.work.most_at_once or self.agent.grounder.most_calls_at_once()
        cluster: Cluster[Any, Any, AgentInfo]
        with Cluster(self.address, host, partial(_admit, admitted), workspace.timeout_s) as cluster:
            threads = cluster.start()
            self.say(f"Dask workers: {len(threads)}, with {sum(threads.values())} threads in all")

            def run(questions: Iterable[Any]) -> Iterator[list[Job[Any, Any]]]:
                return cluster.run(questions, self.work.load, most)

            concurrency = min(filter(None, (most, sum(threads.values()))))
            yield RunningWorkers(next(iter(admitted.values())), run, len(threads), concurrency)


def _admit(admitted: dict[str, AgentInfo], worker: str, agent: AgentInfo) -> None:
    """Refuse a worker whose screengauge or agent is unlike the first one's."""
    if admitted.get(worker) == agent:
        return
    if agent.code_digest != code_digest():
        raise WorkerError(f"the worker {worker} has another screengauge than this one; install the same")
    first, model = next(iter(admitted.items()), (worker, agent))
    one, other = (fields_of(replace(each, probes=None)) for each in (model, agent))
    if unlike := differences(one, other, ("on the first", "on the second")):
        raise WorkerError(
            f"the workers {first} and {worker} are not alike, and their rows cannot be one run's:\n  "
            + "\n  ".join(unlike)
        )
    admitted[worker] = agent


class _PoolHost:
    """The agent on one Dask worker, in pools of one process each, which its threads borrow."""

    def __init__(
        self,
        bundle: AgentBundle,
        prepare: Prepare,
        workers: int | None,
        work: Work,
        workspace_at: Callable[..., Workspace],
        threads: int,
        home: str,
    ) -> None:
        multiprocessing.current_process().daemon = False  # Dask's own default forbids children.
        self._work = work
        self._pools: SimpleQueue[Pool[Any, Any, AgentInfo]] = SimpleQueue()
        with ExitStack() as stack:
            self._scratch = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="screengauge-", dir=home))
            )
            root = self._scratch.resolve() / "agent"
            spec = prepare(bundle.unpacked(root), lambda message: None)
            plan = plan_workers(workers, threads, spec.threads, None, spec.gpu_bytes, cores=threads)
            count = threads if spec.grounder.concurrency and not spec.perceiver else len(plan.lanes)
            log, copied = self._scratch / "agent.log", (Path(bundle.origin), root)
            workspace = workspace_at(self._scratch, log, copied=copied)
            alone = Plan((1,), plan.thread_limits)
            pools = [stack.enter_context(work.pool(spec, workspace, alone)) for _ in range(count)]
            spec.warm_up()
            self._identity, *others = (
                _with_original_paths(bundle.origin, root, pool.identity()) for pool in pools
            )
            for other in others:
                _admit({"here": self._identity}, "here", other)
            for pool in pools:
                self._pools.put(pool)
            self.close = stack.pop_all().close

    def identity(self) -> AgentInfo:
        return self._identity

    def handle(self, task: Any, load: bytes) -> Job[Any, Any]:
        pool, file = self._pools.get(), self._scratch / f"frame-{threading.get_ident()}"
        try:
            [job] = (job for jobs in pool.run([self._work.unloaded(task, load, file)]) for job in jobs)
            return job
        finally:
            self._pools.put(pool)


def _with_original_paths(origin: str, root: Path, agent: AgentInfo) -> AgentInfo:
    """Name the files that travelled as they are named where they came from."""
    here, there = (msgspec.json.encode(name)[1:-1] for name in (str(root), origin))
    return msgspec.json.decode(msgspec.json.encode(agent).replace(here, there), type=AgentInfo)
