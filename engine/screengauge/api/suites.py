"""Run a suite, merge its shards, or score predictions. With no ``out``, the run folder is not kept."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from screengauge.agents.agent_file import AgentFile, AgentSource, read_agent
from screengauge.agents.assembly import AgentSpec
from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.agents.parts import Say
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
from screengauge.api.running import Progress, checked_corpus, no_progress, quietly, run_folder
from screengauge.contract import PATHS
from screengauge.corpus.loading import Corpus
from screengauge.errors import UsageError
from screengauge.runs.folder import Run
from screengauge.runs.shards import merge_shards
from screengauge.store import store_if
from screengauge.suites.crew import Crew, LocalCrew
from screengauge.suites.measuring import Options, Suite, measure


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
    split: str | None = None,
    final: bool = False,
    shard: str | None = None,
    scheduler: str | None = None,
    say: Say = quietly,
    progress: Progress = no_progress,
) -> Result:
    """As ``screengauge run grounding``."""
    from screengauge.suites.grounding.suite import GroundingSuite

    wanted, rule, bar = some_of("--paths", paths, PATHS), edge_rule(edges, corpus), fraction(viable)
    run = partial(
        _run,
        partial(GroundingSuite, wanted=wanted, edges=rule),
        partial(AgentFile.prepare, paths=wanted, cache=cache),
        *(corpus, read_agent(agent), out),
        options=Options(timeout, trials, resume, shard_of(shard)),
        workers=workers,
        scheduler=scheduler,
        split=split,
        cache=cache,
        say=say,
        progress=progress,
    )
    return guarded(corpus, final, "grounding", lambda began: result_of(run(began), bar))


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
    split: str | None = None,
    final: bool = False,
    shard: str | None = None,
    scheduler: str | None = None,
    say: Say = quietly,
    progress: Progress = no_progress,
) -> Result:
    """As ``screengauge run perception``."""
    from screengauge.suites.perception.suite import PerceptionSuite

    run = partial(
        _run,
        PerceptionSuite,
        partial(AgentFile.perception, cache=cache),
        *(corpus, read_agent(agent), out),
        options=Options(timeout, trials, resume, shard_of(shard)),
        workers=workers,
        scheduler=scheduler,
        split=split,
        cache=cache,
        say=say,
        progress=progress,
    )
    return guarded(corpus, final, "perception", lambda began: result_of(run(began)))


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
    say: Say = quietly,
) -> Result:
    """As ``screengauge score``. ``predictions`` is a file, or a run folder."""
    from screengauge.suites.grounding.scoring import score_predictions

    fields: dict[str, Any] = {"max_pixels": max_pixels, "min_pixels": min_pixels, "max_edge": max_edge}
    try:
        reading = msgspec.convert(fields | {"convention": convention}, ConventionSettings)
    except msgspec.ValidationError as error:
        raise UsageError(str(error)) from error
    if convention is not None:
        reading.chosen_convention()
    rule, bar = edge_rule(edges, corpus), fraction(viable)
    with run_folder(out) as folder:
        run = partial(score_predictions, Path(corpus), Path(predictions), folder, reading, rule, split, say)
        return guarded(corpus, final, "score", lambda began: result_of(run(), bar))


def merge(
    shards: Iterable[str | Path] | str | Path, out: str | Path | None = None, *, viable: float = 50
) -> Result:
    """As ``screengauge merge``."""
    bar = fraction(viable)
    locations = [Path(shards)] if isinstance(shards, str | Path) else list(map(Path, shards))
    if not locations:
        raise UsageError("there are no shards to merge")
    with run_folder(out) as folder:
        return result_of(merge_shards(locations, folder), bar)


def _run(
    suite_of: Callable[[Corpus], Suite],
    prepare: Callable[[AgentFile, Say], AgentSpec],
    corpus: str | Path,
    agent: AgentFile,
    out: str | Path | None,
    began: Callable[[], None],
    *,
    options: Options,
    workers: int | None,
    scheduler: str | None,
    split: str | None,
    cache: bool,
    say: Say,
    progress: Progress,
) -> Run:
    check_workers(workers)
    check_timeout(options.timeout_s)
    within("--trials", options.trials, 1, 1000)
    if scheduler is not None and not scheduler.strip():  # Dask would start a cluster of its own.
        raise UsageError("--scheduler: expected an address, such as tcp://127.0.0.1:8786, found nothing")
    store = store_if(cache and any(settings.cache for settings in agent.settings))
    suite = suite_of(checked_corpus(corpus, say, progress, split, final=True, store=store))
    crew: Crew
    if scheduler:
        from screengauge.suites.remote import RemoteCrew

        crew = RemoteCrew(scheduler.strip(), agent, prepare, workers, say)
    else:
        crew = LocalCrew(prepare(agent, say), workers, say)
    with run_folder(out) as folder, progress("Measuring frames") as advance:

        def on_progress(done: int, total: int) -> None:
            if done:
                began()
            advance(done, total)

        run = measure(suite, crew, folder, options, say, on_progress)
    if shard := run.header.shard:
        say(f"These rates are of shard {shard} alone. Join all: screengauge merge SHARD... --out RUN")
    return run
