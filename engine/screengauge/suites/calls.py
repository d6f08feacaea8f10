"""Ask an agent about a run's frames or tasks, in an order that lets the run stop early."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence, Set
from itertools import product
from pathlib import Path
from typing import Any, Generic, NamedTuple

import numpy as np
import polars as pl
from msgspec import structs

from screengauge.agents.base import Workspace
from screengauge.execution.backend import Backend, RunningWorkers
from screengauge.execution.frame_worker import AgentInfo
from screengauge.execution.pool import Item, Job, Task
from screengauge.gating.certainty import Certainty
from screengauge.gating.growth import Growth
from screengauge.protocol import Usage
from screengauge.runs.cost import with_probes
from screengauge.runs.folder import Run
from screengauge.runs.header import Header, Stop, new_header, stack_of
from screengauge.runs.writer import Attachment, RunWriter
from screengauge.stats.sequential import spread_order
from screengauge.store import key_of
from screengauge.suites.options import PacedOptions
from screengauge.suites.stopping import Pacer, UntilCertain, UntilShare, UntilSpent, stop_note


class Member(NamedTuple):
    """A frame or a task, as the order of a run sees it. ``weight`` is its number of targets."""

    game: str
    session: str
    weight: int


class Calls(ABC, Generic[Task, Item]):
    """One command's calls about the members of a run. Each member is a ``frame`` of the rows."""

    noun = "frame"

    def __init__(self, members: Mapping[str, Member], folder: Path, options: PacedOptions) -> None:
        self._members, self._folder, self._options = members, folder, options
        self.stop: Stop | None = None
        self._growth: Growth | None = None

    @abstractmethod
    def paths(self, agent: AgentInfo) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Give the paths to measure, and those that were wanted and that the agent lacks."""

    @abstractmethod
    def workspace(self, plain: Workspace) -> Workspace:
        """Add what an agent should know of the input before it is built."""

    @abstractmethod
    def probe_cost(self, agent: AgentInfo) -> Usage | None:
        """Give the cost of the requests that were made to build the agent."""

    @abstractmethod
    def question(self, name: str, paths: tuple[str, ...], trial: int) -> Task:
        """Make what a worker is sent for one trial of a member."""

    @abstractmethod
    def rows(self, jobs: Sequence[Job[Task, Item]]) -> pl.DataFrame:
        """Give at least one row for each job."""

    def attachments(self, jobs: Sequence[Job[Task, Item]]) -> Iterator[Attachment]:
        """Give what is to be stored of some jobs before their rows are."""
        return iter(())

    def recovered(self, run: RunWriter) -> pl.DataFrame | None:
        """Give the rows of work that a killed run stored, but had not yet written rows for."""
        return None

    def clustered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give rows the clusters that they will be stored with."""
        return rows

    def ask(
        self, backend: Backend, run: RunWriter, asked: Mapping[str, Any]
    ) -> Generator[Header | Attachment | pl.DataFrame, None, Header]:
        """Yield the header, and then the rows of the frames that are not done. Return the header."""
        options, total = self._options, len(self._members) * self._options.trials
        plain = Workspace(run.scratch, run.log, options.timeout, start_limit_s=options.start_timeout_s)
        workspace = self.workspace(plain)
        with (
            options.progress(f"Measuring {self.noun}s") as advance,
            backend.start(workspace, total) as workers,
        ):
            yield (header := self._header(workers, asked))
            if (recovered := self.recovered(run)) is not None:
                yield recovered
                run.done |= set(recovered.select("frame", "trial").iter_rows())
            advance(done := len(run.done), total)
            pacer = self._pacer(header, run, workers.concurrency)
            for jobs in filter(None, workers.run(self._pending(pacer, header.paths, run.done))):
                yield from self.attachments(jobs)
                yield (rows := self.rows(jobs))
                pacer.add(rows)
                if options.watch:
                    options.watch(rows)
                advance(done := done + len(jobs), total)
            self.stop = pacer.stop()
        return header

    def stop_notes(self, needs_resume: bool) -> Iterator[str]:
        if self.stop:
            yield stop_note(self.stop, needs_resume, self.noun)
        if self.stop and self._growth:
            yield f"The corpus differs from the baseline's. Targets, asked or not: {self._growth}."

    def _header(self, workers: RunningWorkers, asked: Mapping[str, Any]) -> Header:
        agent = workers.agent
        paths, lacking = self.paths(agent)
        header = new_header(
            self._options.suite,
            self._folder,
            stack_of(agent.declared),
            **asked,
            paths=paths,
            lacking=lacking,
            agent=agent.settings,
            perception=agent.perception_declared and stack_of(agent.perception_declared),
            threads=agent.threads,
            images=agent.images,
            probes=self.probe_cost(agent),
            operation={
                "workers": workers.workers,
                "concurrency": workers.concurrency,
                "timeout_s": self._options.timeout,
            },
        )
        # A commit's reference agent is other code than this process has.
        return structs.replace(header, code_digest=agent.code_digest)

    def _pacer(self, header: Header, run: RunWriter, lanes: int) -> Pacer:
        """Order the frames, and set the rules that may stop them. Each commit has an order of its own."""
        options, names, members = self._options, list(self._members), self._members.values()
        weights = np.array([member.weight for member in members], np.float64)
        games, sessions = [member.game for member in members], [member.session for member in members]
        places = spread_order(games, sessions, weights, int(key_of(header.commit), 16))
        pacer = Pacer([names[place] for place in places], weights[places], options.trials)
        # A run that stopped at its verdict is resumed only in order to finish it.
        if options.opened_baseline and not (run.stopped and run.stopped.baseline):
            certainty = Certainty(
                options.opened_baseline,
                Run(header, self._unanswered_rows(header.paths)),
                pacer.order,
                pacer.weights,
                options.margin / 100,
                options.quick,
            )
            self._growth = certainty.growth
            pacer.rules.append(UntilCertain(certainty, lanes, self.clustered))
        if options.max_dollars is not None:
            pacer.rules.append(UntilSpent(options.max_dollars, with_probes(0, header) or 0))
        if options.share is not None:
            pacer.rules.append(UntilShare(options.share))
        if pacer.rules and run.done:
            pacer.resume(run.rows())
        return pacer

    def _pending(
        self, pacer: Pacer, paths: tuple[str, ...], done: Set[tuple[str, int]]
    ) -> Iterator[Task | None]:
        first = self._options.first_trial
        for name in pacer.frames():
            if name is None:
                yield None
                continue
            trials = (
                trial for trial in range(first, first + self._options.trials) if (name, trial) not in done
            )
            yield from (self.question(name, paths, trial) for trial in trials)

    def _unanswered_rows(self, paths: tuple[str, ...]) -> pl.DataFrame:
        """Give a row for each label, as if every call had failed."""
        tasks = product(self._members, range(self._options.trials))
        return self.rows(
            [Job(0, self.question(name, paths, trial), error="not asked") for name, trial in tasks]
        )
