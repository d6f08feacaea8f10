"""A crew on a Dask cluster. Each Dask worker runs the agent in pools of its own, as this machine would."""

import multiprocessing
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import msgspec

from screengauge.agents.agent_file import AgentFile
from screengauge.agents.base import Notify, Workspace
from screengauge.agents.bundle import AgentBundle, bundle_of
from screengauge.agents.endpoint.settings import EndpointSettings
from screengauge.agents.spec import AgentSpec
from screengauge.errors import WorkerError, first_few
from screengauge.execution.backend import Asked, RunningWorkers, frame_pool
from screengauge.execution.capacity import Plan, plan_workers
from screengauge.execution.cluster import Cluster
from screengauge.execution.frame_worker import AgentInfo, Item, Questions
from screengauge.execution.pool import Pool
from screengauge.runs.header import differences, fields_of
from screengauge.version import code_digest
from screengauge_reference.settings import ReferenceSettings

Prepare = Callable[[AgentFile, Notify], AgentSpec]


@dataclass(frozen=True)
class DaskBackend:
    address: str
    agent: AgentFile
    prepare: Prepare
    workers: int | None
    """For each Dask worker."""
    say: Notify

    @property
    def knowable(self) -> bool:
        return all(isinstance(settings, ReferenceSettings) for settings in self.agent.settings)

    def fingerprint(self) -> None:
        return None

    @contextmanager
    def start(self, workspace: Workspace, tasks: int) -> Iterator[RunningWorkers]:
        admitted: dict[str, AgentInfo] = {}
        bundle = bundle_of(self.agent)
        if names := sorted(bundle.files):
            self.say(f"Sending to the workers: {first_few(names)}")
        post = partial(_PoolHost, bundle, self.prepare, self.workers, workspace.timeout_s)
        own = self.agent.settings[0]
        most = own.concurrency if isinstance(own, EndpointSettings) else None
        cluster: Cluster[Questions, Item, AgentInfo]
        with Cluster(self.address, post, partial(_admit, admitted), workspace.timeout_s) as cluster:
            threads = cluster.start()
            self.say(f"Dask workers: {len(threads)}, with {sum(threads.values())} threads in all")

            def run(questions: Iterable[Questions]) -> Iterator[list[Asked]]:
                return cluster.run(questions, lambda task: Path(task.image).read_bytes(), most)

            concurrency = min(filter(None, (most, sum(threads.values()))))
            yield RunningWorkers(next(iter(admitted.values())), run, len(threads), concurrency)


def _admit(admitted: dict[str, AgentInfo], worker: str, agent: AgentInfo) -> None:
    if admitted.get(worker) == agent:
        return
    if agent.code_digest != code_digest():
        raise WorkerError(f"the worker {worker} has another screengauge than this one; install the same")
    first, model = next(iter(admitted.items()), (worker, agent))
    if unlike := differences(fields_of(model), fields_of(agent), ("on the first", "on the second")):
        raise WorkerError(
            f"the workers {first} and {worker} are not alike, and their rows cannot be one run's:\n  "
            + "\n  ".join(unlike)
        )
    admitted[worker] = agent


class _PoolHost:
    def __init__(
        self,
        bundle: AgentBundle,
        prepare: Prepare,
        workers: int | None,
        timeout_s: float,
        threads: int,
        home: str,
    ) -> None:
        from screengauge_kernels.warmup import compile_kernels

        multiprocessing.current_process().daemon = False  # Dask's own default forbids children.
        self._pools: SimpleQueue[Pool[Questions, Item, AgentInfo]] = SimpleQueue()
        with ExitStack() as stack:
            self._scratch = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="screengauge-", dir=home))
            )
            root = self._scratch.resolve() / "agent"
            spec = prepare(bundle.unpacked(root), lambda message: None)
            plan = plan_workers(workers, threads, spec.threads, None, spec.gpu_bytes, cores=threads)
            count = threads if spec.grounder.concurrency and not spec.perceiver else len(plan.lanes)
            workspace = Workspace(self._scratch, self._scratch / "agent.log", timeout_s)
            alone = Plan((1,), plan.thread_limits)
            pools = [stack.enter_context(frame_pool(spec, workspace, alone)) for _ in range(count)]
            for pool in pools:
                pool.start()
            compile_kernels()
            self._identity, *others = (_as_at(bundle.origin, root, pool.identity()) for pool in pools)
            for other in others:
                _admit({"here": self._identity}, "here", other)
            for pool in pools:
                self._pools.put(pool)
            self.close = stack.pop_all().close

    def identity(self) -> AgentInfo:
        return self._identity

    def handle(self, task: Questions, load: bytes) -> Asked:
        pool, image = self._pools.get(), self._scratch / f"frame-{threading.get_ident()}"
        try:
            image.write_bytes(load)
            [job] = (job for jobs in pool.run([replace(task, image=str(image))]) for job in jobs)
            return job
        finally:
            self._pools.put(pool)


def _as_at(origin: str, root: Path, agent: AgentInfo) -> AgentInfo:
    """With the files that travelled named as they are where they came from."""
    here, there = (msgspec.json.encode(name)[1:-1] for name in (str(root), origin))
    return msgspec.json.decode(msgspec.json.encode(agent).replace(here, there), type=AgentInfo)
