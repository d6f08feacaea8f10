"""Run a suite, merge its shards, or score predictions. With no ``out``, the run folder is not kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from screengauge.agents.agent_file import AgentFile, AgentSource, read_agent
from screengauge.agents.base import Notify
from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.agents.spec import AgentSpec
from screengauge.api.held_out import guarded
from screengauge.api.options import (
    check_timeout,
    check_workers,
    edge_rule,
    fraction,
    shard_of,
    some_of,
    within,
)
from screengauge.api.results import Result, result_of
from screengauge.api.running import Progress, checked_corpus, no_progress, quietly
from screengauge.corpus.loading import Corpus
from screengauge.errors import UsageError
from screengauge.execution.backend import Backend, LocalBackend
from screengauge.protocol import PATHS
from screengauge.runs.folder import Run
from screengauge.runs.shards import merge_shards
from screengauge.runs.writer import RunWriter, open_run
from screengauge.store import store_if
from screengauge.suites.frames import Options, Suite, measure


def run_grounding(
    corpus: str | Path,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    paths: str | Iterable[str] = PATHS,
    edges: str | None = None,
    viable: float = 50,
    workers: int | None = None,
    timeout: float = 60,
    trials: int = 1,
    cache: bool = True,
    resume: bool = False,
    replace: bool = False,
    split: str | None = None,
    final: bool = False,
    shard: str | None = None,
    scheduler: str | None = None,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Result:
    """Measure whether an agent points at what it is asked for, as ``screengauge run grounding`` does."""
    from screengauge.suites.grounding.measure import GroundingSuite

    with open_run(out, "grounding", replace=replace) as runner:
        wanted, rule, bar = some_of("--paths", paths, PATHS), edge_rule(edges, corpus), fraction(viable)
        options = _options(timeout, trials, resume, replace, shard)
        measurement = _Measurement(
            corpus, read_agent(agent), options, workers, scheduler, split, cache, say, progress
        )
        suite_of = partial(GroundingSuite, wanted=wanted, edges=rule)
        prepare = partial(AgentFile.prepare, paths=wanted, cache=cache)
        return guarded(
            corpus,
            final,
            "grounding",
            lambda began: result_of(measurement.run(runner, suite_of, prepare, began), bar),
        )


def run_perception(
    corpus: str | Path,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    timeout: float = 60,
    trials: int = 1,
    cache: bool = True,
    resume: bool = False,
    replace: bool = False,
    split: str | None = None,
    final: bool = False,
    shard: str | None = None,
    scheduler: str | None = None,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Result:
    """Measure whether an agent sees what is there, as ``screengauge run perception`` does."""
    from screengauge.suites.perception.measure import PerceptionSuite

    with open_run(out, "perception", replace=replace) as runner:
        options = _options(timeout, trials, resume, replace, shard)
        measurement = _Measurement(
            corpus, read_agent(agent), options, workers, scheduler, split, cache, say, progress
        )
        prepare = partial(AgentFile.perception, cache=cache)
        return guarded(
            corpus,
            final,
            "perception",
            lambda began: result_of(measurement.run(runner, PerceptionSuite, prepare, began)),
        )


def score(
    corpus: str | Path,
    predictions: str | Path,
    out: str | Path | None = None,
    *,
    convention: str | None = None,
    max_pixels: int | None = None,
    min_pixels: int | None = None,
    max_edge: int | None = None,
    edges: str | None = None,
    viable: float = 50,
    split: str | None = None,
    final: bool = False,
    replace: bool = False,
    say: Notify = quietly,
) -> Result:
    """Score a file of predictions, or a run folder's replies, as ``screengauge score`` does."""
    from screengauge.suites.score.measure import score_predictions

    with open_run(out, "grounding", replace=replace) as runner:
        if Path(predictions).resolve() == runner.folder.resolve():
            raise UsageError(f"--out: {out} is the run being rescored; give another folder")
        fields: dict[str, Any] = {"max_pixels": max_pixels, "min_pixels": min_pixels, "max_edge": max_edge}
        try:
            reading = msgspec.convert(fields | {"convention": convention}, ConventionSettings)
        except msgspec.ValidationError as error:
            raise UsageError(str(error)) from error
        if convention is not None:
            reading.chosen_convention()
        rule, bar = edge_rule(edges, corpus), fraction(viable)
        run = partial(score_predictions, Path(corpus), Path(predictions), runner, reading, rule, split, say)
        return guarded(corpus, final, "score", lambda began: result_of(run(), bar))


def merge(
    shards: Iterable[str | Path] | str | Path,
    out: str | Path | None = None,
    *,
    viable: float = 50,
    replace: bool = False,
) -> Result:
    """Join all the shards of a run, as ``screengauge merge`` does."""
    with open_run(out, None, replace=replace) as runner:
        bar = fraction(viable)
        locations = [Path(shards)] if isinstance(shards, str | Path) else list(map(Path, shards))
        if not locations:
            raise UsageError("there are no shards to merge")
        return result_of(merge_shards(locations, runner), bar)


def _options(timeout: float, trials: int, resume: bool, replace: bool, shard: str | None) -> Options:
    check_timeout(timeout)
    within("--trials", trials, 1, 1000)
    if resume and replace:
        raise UsageError("--resume goes on with the run in --out, and --replace starts afresh; give one")
    return Options(timeout, trials, resume, shard_of(shard))


@dataclass(frozen=True)
class _Measurement:
    """What a suite over a corpus's frames is given, whichever suite it is."""

    corpus: str | Path
    agent: AgentFile
    options: Options
    workers: int | None
    scheduler: str | None
    split: str | None
    cache: bool
    say: Notify
    progress: Progress

    def run(
        self,
        runner: RunWriter,
        suite_of: Callable[[Corpus], Suite],
        prepare: Callable[[AgentFile, Notify], AgentSpec],
        began: Callable[[], None],
    ) -> Run:
        """Measure, and call ``began`` at the first rows."""
        check_workers(self.workers)
        if (
            self.scheduler is not None and not self.scheduler.strip()
        ):  # Dask would start a cluster of its own.
            raise UsageError("--scheduler: expected an address, such as tcp://127.0.0.1:8786, found nothing")
        store = store_if(self.cache and self.agent.uses_cache)
        suite = suite_of(
            checked_corpus(self.corpus, self.say, self.progress, self.split, final=True, store=store)
        )
        backend: Backend
        if self.scheduler:
            from screengauge.execution.dask_backend import DaskBackend

            backend = DaskBackend(self.scheduler.strip(), self.agent, prepare, self.workers, self.say)
        else:
            backend = LocalBackend(prepare(self.agent, self.say), self.workers, self.say)
        with self.progress("Measuring frames") as advance:

            def on_progress(done: int, total: int) -> None:
                if done:
                    began()
                advance(done, total)

            run = measure(suite, backend, runner, self.options, self.say, on_progress)
        if shard := run.header.shard:
            self.say(
                f"These rates are of shard {shard} alone. Join all: screengauge merge SHARD... --out RUN"
            )
        return run
