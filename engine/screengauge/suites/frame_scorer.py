"""What a suite over a corpus's frames has to say: its questions, and how it scores the answers."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from screengauge.agents.base import Workspace
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.corpus.regions import EdgeRule
from screengauge.execution.frame_worker import AgentInfo, Item, Questions, Spent
from screengauge.execution.pool import Job
from screengauge.protocol import Usage
from screengauge.runs.header import Findings
from screengauge.runs.rows import with_clusters
from screengauge.suites.calls import Calls, Member
from screengauge.suites.clustering import DuplicateSearch
from screengauge.suites.options import FrameOptions


class FrameResult(NamedTuple):
    """One trial of one frame, as its worker left it."""

    frame: CorpusFrame
    job: Job[Questions, Item]


class FrameScorer(ABC):
    """What a suite asks about each frame, and how it scores the answers."""

    wanted: tuple[str, ...]
    edges: EdgeRule = "half-open"
    text_rule = 1

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frames = corpus, corpus.frames
        self.only: Mapping[str, Set[str]] | None = None

    def narrow(self, only: Mapping[str, Set[str]]) -> None:
        """Keep just these frames. A suite that asks about each target then asks only about those given."""
        self.only, self.frames = only, [frame for frame in self.frames if frame.labels.id in only]

    @abstractmethod
    def paths(self, agent: AgentInfo) -> tuple[str, ...]:
        """Give those of ``wanted`` that the agent has."""

    @abstractmethod
    def questions(self, frame: CorpusFrame, paths: tuple[str, ...], trial: int) -> Questions: ...

    @abstractmethod
    def rows(self, results: Sequence[FrameResult]) -> pl.DataFrame:
        """Give at least one row for each result."""

    def workspace(self, plain: Workspace) -> Workspace:
        """Add what an agent should know of the corpus before it is built."""
        return plain

    def probe_cost(self, agent: AgentInfo) -> Usage | None:
        """Give the cost of the requests that were made to build the agent."""
        return agent.probes

    def findings(self, rows: pl.DataFrame) -> Findings:
        return Findings()


class FrameCalls(Calls[Questions, Item]):
    """The calls that a scorer needs about some frames."""

    def __init__(
        self,
        scorer: FrameScorer,
        frames: Mapping[str, CorpusFrame],
        options: FrameOptions,
        duplicates: DuplicateSearch,
    ) -> None:
        members = {
            name: Member(frame.labels.game, frame.labels.session, len(frame.labels.targets) or 1)
            for name, frame in frames.items()
        }
        super().__init__(members, scorer.corpus.folder, options)
        self._scorer, self._frames, self._duplicates = scorer, frames, duplicates
        self.reused = Counter[str]()
        """What came from the cache."""
        self.times_ms = defaultdict[str, list[float]](list)
        """By the agent's method."""

    def paths(self, agent: AgentInfo) -> tuple[tuple[str, ...], tuple[str, ...]]:
        paths = self._scorer.paths(agent)
        return paths, tuple(path for path in self._scorer.wanted if path not in paths)

    def workspace(self, plain: Workspace) -> Workspace:
        return self._scorer.workspace(plain)

    def probe_cost(self, agent: AgentInfo) -> Usage | None:
        return self._scorer.probe_cost(agent)

    def question(self, name: str, paths: tuple[str, ...], trial: int) -> Questions:
        questions = self._scorer.questions(frame := self._frames[name], paths, trial)
        return replace(questions, wants_thumbnail=self._duplicates.wants(frame))

    def rows(self, jobs: Sequence[Job[Questions, Item]]) -> pl.DataFrame:
        spent = ((job.task, item) for job in jobs for item in job.items if isinstance(item, Spent))
        for task, item in spent:
            if task.wants_thumbnail:
                self._duplicates.take(self._frames[task.frame], item.thumbnail)
            self.reused += item.reused
            for method, elapsed_ms in item.times_ms:
                self.times_ms[method].append(elapsed_ms)
        rows = self._scorer.rows([FrameResult(self._frames[job.task.frame], job) for job in jobs])
        digests = {job.task.frame: self._frames[job.task.frame].image_sha256 for job in jobs}
        return rows.with_columns(image_sha256=pl.col("frame").replace_strict(digests))

    def clustered(self, rows: pl.DataFrame) -> pl.DataFrame:
        sessions = {frame.labels.id: frame.labels.session for frame in self._scorer.frames}
        return with_clusters(rows, self._duplicates.start().result(), sessions)
