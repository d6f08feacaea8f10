"""Corpus and agent in, run folder out: what every suite over a corpus's frames has in common."""

import importlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import polars as pl
from msgspec import structs

from screengauge.agents.base import Notify, Workspace
from screengauge.agents.cache import reuse_notes
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.corpus.regions import EdgeRule
from screengauge.errors import UsageError
from screengauge.execution.backend import Backend
from screengauge.execution.frame_worker import AgentInfo, Item, Questions, Reused
from screengauge.execution.pool import Job
from screengauge.runs.cache import keep_run, kept_run
from screengauge.runs.folder import Run
from screengauge.runs.header import Findings, Shard, new_header, stack_of
from screengauge.runs.rows import with_clusters
from screengauge.runs.writer import RunWriter
from screengauge.store import key_of
from screengauge.version import code_digest

_OF_THE_AGENT = ("paths", "lacking", "agent", "perception", "threads")
"""What a header says of the agent, beyond its stack."""


class FrameResult(NamedTuple):
    """One trial of one frame, as its worker left it."""

    frame: CorpusFrame
    job: Job[Questions, Item]


class Suite(ABC):
    name: str
    wanted: tuple[str, ...]
    edges: EdgeRule = "half-open"
    text_rule = 1

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frames = corpus, corpus.frames

    @abstractmethod
    def paths(self, agent: AgentInfo) -> tuple[str, ...]:
        """Those of ``wanted`` that the agent has."""

    @abstractmethod
    def questions(self, frame: CorpusFrame, paths: tuple[str, ...], trial: int) -> Questions: ...

    @abstractmethod
    def rows(self, sittings: Sequence[FrameResult]) -> pl.DataFrame:
        """At least one for each sitting."""

    def findings(self, rows: pl.DataFrame) -> Findings:
        return Findings()


@dataclass(frozen=True)
class Options:
    timeout_s: float = 60
    trials: int = 1
    resume: bool = False
    shard: tuple[int, int] | None = None
    """Its number, from 1, and how many there are."""


def measure(
    suite: Suite,
    backend: Backend,
    runner: RunWriter,
    options: Options,
    say: Notify = lambda message: None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Run:
    """Measure what the run's folder does not hold yet."""
    corpus, frames = suite.corpus, _frames_of(suite, options.shard)
    asked: dict[str, Any] = {
        "edges": suite.edges,
        "text_rule": suite.text_rule,
        "trials": options.trials,
        "split": corpus.labels.split,
        "shard": options.shard and Shard(*options.shard, len(suite.frames)),
        "corpus_digest": corpus.digest,
        "labels_digest": corpus.labels.digest,
    }
    fingerprint = corpus.store.folder and backend.fingerprint()
    key = key_of(code_digest(), fingerprint, suite.name, suite.wanted, asked) if fingerprint else None
    if runner.resumes and not (backend.knowable or options.resume):
        raise runner.refusal(
            "already holds a run, and a change to this agent's code or weights would go unseen; add --resume "
            "if it has not changed"
        )
    if key and (kept := kept_run(corpus.store, key)):
        known = {name: getattr(kept.header, name) for name in _OF_THE_AGENT}
        finished = runner.begin(new_header(suite.name, corpus.folder, kept.header, **asked, **known))
        if len(finished) < (tasks := len(frames) * options.trials):
            runner.add(kept.rows)
        say("The whole run was reused from the cache. --no-cache works it out again.")
        on_progress(tasks, tasks)
        return runner.finish(
            kept.rows, structs.replace(kept.header.findings, notes=reuse_notes(["all rows"]))
        )
    with _duplicates_meanwhile(corpus) as duplicates:
        reused = _ask(suite, backend, frames, runner, options, asked, on_progress)
        sessions = {frame.labels.id: frame.labels.session for frame in suite.frames}
        rows = with_clusters(runner.rows(), duplicates.result(), sessions)
    if moved := rows.drop_nulls("cluster")["frame"].n_unique():
        say(f"Frames that nearly repeat one of another session, and are clustered with it: {moved:,}")
    if reused:
        say(f"Results reused from the cache: {reused.total():,}. --no-cache works them out again.")
    run = runner.finish(rows, structs.replace(suite.findings(rows), notes=reuse_notes(reused)))
    if key:
        keep_run(corpus.store, key, run)
    return run


def _frames_of(suite: Suite, shard: tuple[int, int] | None) -> dict[str, CorpusFrame]:
    """Largest first, so that shards are even, and a run does not end with one worker on a long frame."""
    number, count = shard or (1, 1)
    if count > len(suite.frames):
        raise UsageError(f"--shard: {len(suite.frames)} frames cannot fill {count} shards; use fewer")
    return {frame.labels.id: frame for frame in sorted(suite.frames, key=_order)[number - 1 :: count]}


def _ask(
    suite: Suite,
    backend: Backend,
    frames: Mapping[str, CorpusFrame],
    runner: RunWriter,
    options: Options,
    asked: Mapping[str, Any],
    on_progress: Callable[[int, int], None],
) -> Counter[str]:
    """Ask the agent about the frames that are not done, and return how many results came from the cache."""
    tasks = [(name, trial) for name in frames for trial in range(options.trials)]
    with backend.start(Workspace(runner.scratch, runner.log, options.timeout_s), len(tasks)) as team:
        agent, paths = team.agent, suite.paths(team.agent)
        header = new_header(
            suite.name,
            suite.corpus.folder,
            stack_of(agent.declared),
            **asked,
            paths=paths,
            lacking=tuple(path for path in suite.wanted if path not in paths),
            agent=agent.settings,
            perception=agent.perception_declared and stack_of(agent.perception_declared),
            threads=agent.threads,
            operation={
                "workers": team.workers,
                "concurrency": team.concurrency,
                "timeout_s": options.timeout_s,
            },
        )
        finished, reused = runner.begin(header), Counter[str]()
        on_progress(done := len(finished), len(tasks))
        pending = (
            suite.questions(frames[name], paths, trial)
            for name, trial in tasks
            if (name, trial) not in finished
        )
        for jobs in filter(None, team.run(pending)):
            rows = suite.rows([FrameResult(frames[job.task.frame], job) for job in jobs])
            digests = {job.task.frame: frames[job.task.frame].image_sha256 for job in jobs}
            runner.add(rows.with_columns(image_sha256=pl.col("frame").replace_strict(digests)))
            reused = sum(
                (item.counts for job in jobs for item in job.items if isinstance(item, Reused)), reused
            )
            on_progress(done := done + len(jobs), len(tasks))
    return reused


@contextmanager
def _duplicates_meanwhile(corpus: Corpus) -> Iterator[Future[dict[str, str]]]:
    """Finding them decodes every image, which an agent that is sent the files need not wait for."""
    if any(frame.thumbnail is None for frame in corpus.frames):
        # While it is being imported it changes sys.path, which a worker started just then would be given.
        importlib.import_module("cv2")
    over = Event()
    with ThreadPoolExecutor(1) as background:
        try:
            yield background.submit(corpus.near_duplicates, over.is_set)
        finally:
            over.set()


def _order(frame: CorpusFrame) -> tuple[int, int, str]:
    """Order by size, and then at random, so that a server's bad minute does not fall on one session."""
    width, height = frame.labels.size
    return -width * height, -len(frame.labels.targets), key_of(frame.labels.id)
