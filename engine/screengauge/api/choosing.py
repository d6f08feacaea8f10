"""Choose among runs, or among the settings of an agent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from screengauge.errors import UsageError
from screengauge.options import (
    DEFAULT_TIMEOUT_S,
    Agent,
    By,
    Cache,
    Corpus,
    Location,
    Notify,
    Option,
    Progress,
    Split,
    Timeout,
    Trials,
    Workers,
    no_progress,
    one_of,
    quietly,
    with_options,
)
from screengauge.suites import load
from screengauge.suites.grounding.options import ALL_PATHS, Paths
from screengauge.suites.options import MaxDollars, Replace, Resume

if TYPE_CHECKING:
    from screengauge.gating.comparison import Comparison
    from screengauge.gating.standings import Standings

Page = Annotated[Location | None, Option("Also write the table and the chart as a page.", "FILE.html")]


@with_options
def compare(
    before: Annotated[Location, Option("A run folder or a baseline.", "RUN", positional=True)],
    after: Annotated[Location, Option("Another.", "RUN", positional=True)],
    *more: Annotated[Location, Option("Any others.", "[RUN]...", positional=True, command_type=list[Path])],
    out: Page = None,
    by: By = None,
    say: Notify = quietly,
) -> "Comparison | Standings":
    """Rank runs by rate, latency and dollars. Of two, also show what changed, target by target.

    Every result has ``runs`` and ``best``. That of two runs which share a path has their differences too.
    """
    from msgspec import structs

    from screengauge.gating import comparison
    from screengauge.gating.growth import match
    from screengauge.gating.sides import open_side
    from screengauge.gating.standings import standings

    if by and more:
        raise UsageError("--by breaks down the difference of two runs; give only two")
    sides = [open_side(Path(run)) for run in (before, after, *more)]
    ranked = standings(sides)
    if out is not None:
        _write_page(Path(out), "Comparison", ranked, say)
    if more or set(comparison.measured(sides[0])).isdisjoint(comparison.measured(sides[1])):
        return ranked
    return structs.replace(comparison.compare(match(*sides), by=by), runs=ranked.runs, best=ranked.best)


@with_options
def sweep(
    corpus: Corpus,
    agent: Agent,
    vary: Annotated[
        Iterable[str] | Mapping[str, Iterable[Any]],
        Option("A setting and its values. Give it once for each.", "KEY=A,B,C", command_type=list[str]),
    ],
    out: Annotated[Location, Option("The folder for the runs and the report.", "FOLDER")],
    *,
    suite: Annotated[str, Option("grounding or perception.", "SUITE")] = "grounding",
    paths: Paths = ALL_PATHS,
    drop: Annotated[bool, Option("Drop a candidate that has clearly lost.")] = True,
    max_dollars: MaxDollars = None,
    trials: Trials = 1,
    workers: Workers = None,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    cache: Cache = True,
    split: Split = None,
    resume: Resume = False,
    replace: Replace = False,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> "Standings":
    """Measure each combination of some settings of an agent file, and rank them."""
    from screengauge.gating.standings import standings
    from screengauge.runs.layout import REPORT
    from screengauge.suites.held_out import is_held_out
    from screengauge.sweeping import candidates_of, run_candidates

    if is_held_out(corpus):
        raise UsageError(f"{corpus} is held out, and is never for tuning, which is what a sweep does")
    suite = one_of("--suite", suite, ("grounding", "perception"))
    options = load(suite, "options")(
        corpus,
        agent,
        out,
        max_dollars=max_dollars,
        trials=trials,
        workers=workers,
        timeout=timeout,
        cache=cache,
        split=split,
        resume=resume,
        replace=replace,
        say=say,
        progress=progress,
        **({"paths": paths} if suite == "grounding" else {}),
    )
    page = Path(out) / REPORT
    candidates = candidates_of(options, vary)
    _check_page(page, "Sweep")
    if page.is_file():
        page.unlink()
    ranked = standings(run_candidates(options, candidates, drop))
    for run, candidate in zip(ranked.runs, candidates, strict=True):
        run.settings = candidate.settings
    _write_page(page, "Sweep", ranked, say)
    return ranked


def _check_page(file: Path, title: str) -> None:
    """Refuse to write over anything but an earlier page with this title."""
    is_ours = file.is_file() and f"<title>{title} · screengauge".encode() in file.read_bytes()[:2000]
    if file.exists() and not is_ours:
        raise UsageError(f"--out: {file} exists and is not the page of a {title.lower()}; give another")


def _write_page(file: Path, title: str, ranked: "Standings", say: Notify) -> None:
    from screengauge.reports.page.templates import render
    from screengauge.reports.standings import standings_lead, standings_sections

    _check_page(file, title)
    file.parent.mkdir(parents=True, exist_ok=True)
    page = render("plain.html", title, standings_lead(ranked), sections=list(standings_sections(ranked)))
    file.write_bytes(page.encode())
    say(f"Wrote {file}")
