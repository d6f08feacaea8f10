"""Run a suite, or score predictions. With no ``out``, the run folder is not kept."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.assembly import AgentSpec
from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.agents.parts import Say
from screengauge.api.held_out import guarded
from screengauge.api.options import check_timeout, check_workers, edge_rule, fraction, some_of, within
from screengauge.api.results import Result, result_of
from screengauge.api.running import Progress, checked_corpus, no_progress, quietly, run_folder
from screengauge.contract import PATHS
from screengauge.corpus.loading import Corpus
from screengauge.errors import UsageError
from screengauge.runs.folder import Run

if TYPE_CHECKING:  # Importing it loads numba, which `score` would rather do while it waits for polars.
    from screengauge.suites.measuring import Suite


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
    say: Say = quietly,
    progress: Progress = no_progress,
) -> Result:
    """As ``screengauge run grounding``."""
    from screengauge.suites.grounding.suite import GroundingSuite

    wanted, rule, bar = some_of("--paths", paths, PATHS), edge_rule(edges, corpus), fraction(viable)
    chosen = read_agent(agent)

    def prepare(checked: Corpus) -> tuple["Suite", AgentSpec]:
        return GroundingSuite(checked, wanted, rule), chosen.prepare(say, wanted, cache)

    run = partial(_run, prepare, corpus, split, out, (workers, timeout, trials, resume), say, progress)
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
    say: Say = quietly,
    progress: Progress = no_progress,
) -> Result:
    """As ``screengauge run perception``."""
    from screengauge.suites.perception.suite import PerceptionSuite

    chosen = read_agent(agent)

    def prepare(checked: Corpus) -> tuple["Suite", AgentSpec]:
        return PerceptionSuite(checked), chosen.perception(say, cache)

    run = partial(_run, prepare, corpus, split, out, (workers, timeout, trials, resume), say, progress)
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


def _run(
    prepare: Callable[[Corpus], tuple["Suite", AgentSpec]],
    corpus: str | Path,
    split: str | None,
    out: str | Path | None,
    given: tuple[int | None, float, int, bool],
    say: Say,
    progress: Progress,
    began: Callable[[], None],
) -> Run:
    from screengauge.suites.measuring import Options, measure

    options = Options(*given)
    check_workers(options.workers)
    check_timeout(options.timeout_s)
    within("--trials", options.trials, 1, 1000)
    suite, spec = prepare(checked_corpus(corpus, say, progress, split, final=True))
    with run_folder(out) as folder, progress("Measuring frames") as advance:

        def on_progress(done: int, total: int) -> None:
            if done:
                began()
            advance(done, total)

        return measure(suite, spec, folder, options, say, on_progress)
