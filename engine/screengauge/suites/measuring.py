"""Corpus and agent in, run folder out: what every suite over a corpus's frames has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

import polars as pl

from screengauge.agents.assembly import AgentSpec
from screengauge.agents.parts import Say, Workplace
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.corpus.regions import EdgeRule
from screengauge.errors import RunFolderError
from screengauge.pool.capacity import plan_workers, usable_cores
from screengauge.pool.local import Job, Pool
from screengauge.runs.folder import Run, open_run
from screengauge.runs.header import Findings, new_header, stack_of
from screengauge.runs.rows import with_clusters
from screengauge.suites.asking import Abilities, Asker, Item, Questions, Reused
from screengauge_kernels.warming import compile_kernels


class Sitting(NamedTuple):
    """One trial of one frame, as its worker left it."""

    frame: CorpusFrame
    job: Job[Questions, Item]


class Suite(ABC):
    name: str
    wanted: tuple[str, ...]
    edges: EdgeRule = "half-open"

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frames = corpus, corpus.frames

    @abstractmethod
    def paths(self, agent: Abilities) -> tuple[str, ...]:
        """Those of ``wanted`` that the agent has."""

    @abstractmethod
    def questions(self, frame: CorpusFrame, paths: tuple[str, ...], trial: int) -> Questions: ...

    @abstractmethod
    def rows(self, sittings: Sequence[Sitting]) -> pl.DataFrame:
        """At least one for each sitting."""

    def findings(self, rows: pl.DataFrame) -> Findings:
        return Findings()


@dataclass(frozen=True)
class Options:
    workers: int | None = None
    timeout_s: float = 60
    trials: int = 1
    resume: bool = False


def measure(
    suite: Suite,
    spec: AgentSpec,
    out: Path,
    options: Options,
    say: Say = lambda message: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    """Measure what ``out`` does not hold yet."""
    # Largest first, so that the run does not end with one worker on a long frame and the rest idle.
    frames = {frame.labels.id: frame for frame in sorted(suite.frames, key=_cost, reverse=True)}
    tasks = [(name, trial) for name in frames for trial in range(options.trials)]
    plan = plan_workers(options.workers, len(tasks), spec.threads, spec.grounder.concurrency)
    if (threads := len(plan.lanes) * (spec.threads or 0)) > usable_cores():
        say(f"{threads} threads share {usable_cores()} cores; fewer workers would be faster.")
    with open_run(out) as writer, _duplicates_meanwhile(suite.corpus) as duplicates:
        if writer.used and not (spec.knowable or options.resume):
            raise RunFolderError(
                f"{out} already holds a run, and a change to this agent's code or weights would go "
                "unseen; add --resume if it has not changed, or give another --out"
            )
        workplace = Workplace(writer.scratch, writer.log, options.timeout_s)
        limits = spec.longest_call_s(workplace), 2 * workplace.start_timeout_s
        with Pool(partial(Asker, spec, workplace), plan, *limits) as pool:
            pool.start()
            compile_kernels()  # While the workers load models, and before any of them can call a kernel.
            agent = pool.identity()
            paths = suite.paths(agent)
            header = new_header(
                suite.name,
                suite.corpus.folder,
                stack_of(agent.declared),
                paths=paths,
                lacking=tuple(path for path in suite.wanted if path not in paths),
                edges=suite.edges,
                trials=options.trials,
                split=suite.corpus.labels.split,
                corpus_digest=suite.corpus.digest,
                labels_digest=suite.corpus.labels.digest,
                agent=spec.settings(),
                perception=agent.perception_declared and stack_of(agent.perception_declared),
                threads=spec.threads,
                operation={
                    "workers": len(plan.lanes),
                    "concurrency": sum(plan.lanes),
                    "timeout_s": options.timeout_s,
                },
            )
            finished, reused = writer.begin(header), 0
            on_progress(done := len(finished), len(tasks))
            pending = (
                suite.questions(frames[name], paths, trial)
                for name, trial in tasks
                if (name, trial) not in finished
            )
            for jobs in filter(None, pool.run(pending)):
                writer.add(suite.rows([Sitting(frames[job.task.frame], job) for job in jobs]))
                reused += sum(item.count for job in jobs for item in job.items if isinstance(item, Reused))
                on_progress(done := done + len(jobs), len(tasks))
        if reused:
            say(f"Results reused from the cache: {reused:,}. --no-cache works them out again.")
        rows = with_clusters(writer.rows(), duplicates.result())
        if moved := rows.drop_nulls("cluster")["frame"].n_unique():
            say(f"Frames that nearly repeat one of another session, and are clustered with it: {moved:,}")
        return writer.finish(rows, suite.findings(rows))


@contextmanager
def _duplicates_meanwhile(corpus: Corpus) -> Iterator[Future[dict[str, str]]]:
    """Finding them decodes every image, which an agent that is sent the files need not wait for."""
    over = Event()
    with ThreadPoolExecutor(1) as background:
        try:
            yield background.submit(corpus.near_duplicates, over.is_set)
        finally:
            over.set()


def _cost(frame: CorpusFrame) -> tuple[int, int]:
    width, height = frame.labels.size
    return width * height, len(frame.labels.targets)
