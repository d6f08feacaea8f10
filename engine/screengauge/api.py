"""The Python API. The commands are thin wrappers round it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import polars as pl

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.contract import PATHS, GroundingPath
from screengauge.corpus.regions import EDGE_RULES, EdgeRule
from screengauge.errors import UsageError
from screengauge.runs.folder import Run, read_run
from screengauge.runs.header import Header
from screengauge.stats.summary import Summary, summarise

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


@dataclass(frozen=True)
class Result:
    header: Header
    rows: pl.DataFrame
    """One for each target and path."""
    summary: Summary

    @property
    def rates(self) -> pl.DataFrame:
        """One row for each path overall, and in each game, scene class and kind."""
        summary = self.summary
        groups = {
            "overall": {"overall": summary.paths},
            "game": summary.by_game,
            "scene_class": summary.by_scene_class,
            "kind": summary.by_kind,
        }
        return pl.DataFrame(
            [
                (path, by, name, rate.n, rate.hits, rate.rate, rate.low, rate.high, rate.sessions)
                for by, group in groups.items()
                for name, rates in group.items()
                for path, rate in rates.items()
            ],
            ["path", "by", "name", "n", "hits", "rate", "low", "high", "sessions"],
            orient="row",
        )

    def to_json(self) -> bytes:
        better = self.header.findings.better_convention
        fields = msgspec.structs.asdict(self.summary) | {"better_convention": better, "header": self.header}
        return msgspec.json.encode(fields)


def run_grounding(
    corpus: str | Path,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    paths: str | Iterable[str] = PATHS,
    workers: int | None = None,
    timeout: float = 60,
    edges: str = "half-open",
    viable: float = 50,
    cache: bool = True,
    resume: bool = False,
    say: Callable[[str], None] = lambda message: None,
    progress: Progress = lambda activity: nullcontext(lambda done, total: None),
) -> Result:
    """As ``screengauge run grounding``. With no ``out``, the run folder is not kept."""
    from screengauge.corpus.loading import load_corpus
    from screengauge.pool.capacity import usable_cores
    from screengauge.suites.grounding import running

    if not 0 < timeout <= 86_400:
        raise UsageError(f"--timeout: expected over 0 and up to 86400, found {timeout}")
    if workers is not None and workers < 1:
        raise UsageError(f"--workers: expected at least 1, found {workers}")
    options = running.Options(_paths(paths), workers, timeout, _edge_rule(edges), resume)
    bar, chosen = _fraction(viable), read_agent(agent)
    with progress("Checking images") as advance:
        checked = load_corpus(Path(corpus), usable_cores(), advance)
    checked.labels.mention_clipping(say)
    spec = chosen.prepare(say, options.paths, cache)
    with _folder(out) as folder, progress("Measuring frames") as advance:
        return _result(running.run_grounding(checked, spec, folder, options, say, advance), bar)


def score(
    corpus: str | Path,
    predictions: str | Path,
    out: str | Path | None = None,
    *,
    convention: str | None = None,
    max_pixels: int | None = None,
    min_pixels: int | None = None,
    max_edge: int | None = None,
    edges: str = "half-open",
    viable: float = 50,
    say: Callable[[str], None] = lambda message: None,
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
    rule, bar = _edge_rule(edges), _fraction(viable)
    with _folder(out) as folder:
        return _result(score_predictions(Path(corpus), Path(predictions), folder, reading, rule, say), bar)


def open_result(run: str | Path, *, viable: float = 50) -> Result:
    """The result of a finished run folder."""
    return _result(read_run(Path(run)), _fraction(viable))


def _result(run: Run, viable_rate: float) -> Result:
    return Result(run.header, run.rows, summarise(run.rows, viable_rate, run.header.lacking))


@contextmanager
def _folder(out: str | Path | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix="screengauge-") if out is None else nullcontext(out) as folder:
        yield Path(folder)


def _paths(given: str | Iterable[str]) -> tuple[GroundingPath, ...]:
    named = {name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)} - {""}
    if not named or not named.issubset(PATHS):
        raise UsageError(f"--paths: expected some of {','.join(PATHS)}, found {given!r}")
    return tuple(path for path in PATHS if path in named)


def _edge_rule(given: str) -> EdgeRule:
    for rule in EDGE_RULES:
        if rule == given.lower():
            return rule
    raise UsageError(f"--edges: expected {' or '.join(EDGE_RULES)}, found {given!r}")


def _fraction(viable: float) -> float:
    # A bar under 1% is far more likely to be a fraction than to be meant.
    if not 1 <= viable <= 100:
        raise UsageError(f"--viable: expected a percentage from 1 to 100, found {viable}")
    return viable / 100
