"""Measure grounding: one row for each target, path and trial."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl
from msgspec import structs

from screengauge.agents.agent_file import AgentFile, read_agent
from screengauge.agents.base import Workspace
from screengauge.agents.price import Price
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.corpus.regions import EdgeRule
from screengauge.errors import AgentError, InputError
from screengauge.execution.frame_worker import AgentInfo, Questions
from screengauge.geometry import Size
from screengauge.options import some_of
from screengauge.protocol import PATHS, Usage
from screengauge.runs.header import Findings
from screengauge.runs.writer import Measurement, RunWriter
from screengauge.suites.commits import agent_at_commit
from screengauge.suites.frame_scorer import FrameResult, FrameScorer
from screengauge.suites.frames import measure_frames
from screengauge.suites.grounding.answers import tabulate
from screengauge.suites.grounding.departures import departures
from screengauge.suites.grounding.findings import findings_of
from screengauge.suites.grounding.hits import judge
from screengauge.suites.grounding.options import GroundingOptions
from screengauge.suites.inputs import edge_rule
from screengauge.suites.pricing import at_price, priced, priced_usage


def measure(options: GroundingOptions, run: RunWriter) -> Measurement:
    wanted, edges = some_of("--paths", options.paths, PATHS), edge_rule(options.edges, options.corpus)
    past = agent_at_commit(options, run)
    price = read_agent(past.source if past else options.agent).price
    scorer = partial(GroundingScorer, wanted=wanted, edges=edges, price=price)
    prepare = partial(AgentFile.prepare, paths=wanted, cache=options.cache)
    return at_price(measure_frames(options, run, scorer, prepare, past), price)


class GroundingScorer(FrameScorer):
    def __init__(
        self,
        corpus: Corpus,
        wanted: tuple[str, ...],
        edges: EdgeRule = "half-open",
        price: Price | None = None,
    ) -> None:
        super().__init__(corpus)
        self.wanted, self.edges, self.price = wanted, edges, price
        self._agent: AgentInfo | None = None
        self.frames = [frame for frame in corpus.frames if frame.labels.targets]
        if not self.frames:
            raise InputError(f"{corpus.folder} has no targets; the grounding suite needs at least one")

    def paths(self, agent: AgentInfo) -> tuple[str, ...]:
        self._agent = agent
        paths = tuple(path for path in self.wanted if path in agent.paths)
        if not paths:
            has = ", ".join(agent.paths) or "none, and if it only perceives it goes in [perception]"
            raise AgentError(f"the agent has none of the paths {', '.join(self.wanted)}; it has {has}")
        if "marks" in paths and not agent.perceives:
            raise AgentError(
                "the agent chooses marks, but nothing perceives them; give it perceive, or add an empty "
                "[perception] table to the agent file to use the reference agent's"
            )
        return paths

    def workspace(self, plain: Workspace) -> Workspace:
        frames = [frame.labels for frame in self.corpus.frames if frame.labels.targets]
        sizes = tuple(sorted(Size(*frame.size) for frame in frames))
        absent = any(target.absent for frame in frames for target in frame.targets)
        webp = any(frame.image.suffix.lower() == ".webp" for frame in self.corpus.frames)
        return replace(plain, frame_sizes=sizes, has_absent_targets=absent, has_webp_frames=webp)

    def probe_cost(self, agent: AgentInfo) -> Usage | None:
        return priced_usage(agent.probes, self.price) if agent.probes else None

    def questions(self, frame: CorpusFrame, paths: tuple[str, ...], trial: int) -> Questions:
        descriptions = tuple(target.description for target in frame.labels.targets)
        asked = tuple(path for path in PATHS if path in paths)
        return Questions(
            frame.labels.id,
            str(frame.image),
            frame.image_sha256,
            descriptions,
            asked,
            trial,
            "marks" in paths,
            self._skipped(frame),
        )

    def _skipped(self, frame: CorpusFrame) -> tuple[int, ...]:
        if self.only is None:
            return ()
        wanted = self.only[frame.labels.id]
        return tuple(i for i, target in enumerate(frame.labels.targets) if target.id not in wanted)

    def rows(self, results: Sequence[FrameResult]) -> pl.DataFrame:
        answers = tabulate(self.corpus.labels, results, self.edges)
        return priced(judge(self.corpus.labels, answers, self.edges), self.price)

    def findings(self, rows: pl.DataFrame) -> Findings:
        found = findings_of(rows, self.corpus.labels, self.edges)
        assert self._agent is not None
        return structs.replace(
            found, notes=(*found.notes, *departures(rows, self.corpus.labels, self._agent))
        )
