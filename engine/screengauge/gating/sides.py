"""Run folders and baseline files, as the sides of a comparison."""

from pathlib import Path

import polars as pl

from screengauge.errors import NoVerdictError, UsageError
from screengauge.runs.baseline import Side, read_baseline
from screengauge.runs.folder import Run, read_run
from screengauge.runs.rows import frame_noun, scored_rows
from screengauge.stats.paired import unit_of
from screengauge.stats.rates import HIT, MOST_ERRORS


def open_side(location: Path) -> Side:
    side = read_baseline(location) if location.is_file() else side_of(str(location), read_run(location))
    if side.header.absolute:
        raise UsageError(
            f"{location} is a {side.header.suite} run, which is judged alone: screengauge gate {location}"
        )
    return side


def side_of(name: str, run: Run) -> Side:
    return Side(name, run.header, unit_of(scored_rows(run.rows)).select("path", "unit", "outcome"), run)


def error_shares(side: Side) -> list[str]:
    """Describe the paths that have too many errors to be judged."""
    counts = side.outcomes.group_by("path").agg((pl.col("outcome") == "error").sum(), pl.len()).sort("path")
    return [
        f"{side.name}: {errors} of {n} rows of {path} are errors, which is over {MOST_ERRORS:.0%}"
        for path, errors, n in counts.iter_rows()
        if errors > MOST_ERRORS * n
    ]


def has_hits(side: Side) -> bool:
    return bool(side.outcomes.select(HIT.any()).item())


def refuse_if_stopped(side: Side) -> None:
    """Refuse a run that stopped early as a baseline."""
    if stop := side.header.findings.stopped:
        noun = frame_noun(side.header.paths)
        raise NoVerdictError(
            f"{side.name} stopped early, after {stop.frames:,} of {stop.of:,} {noun}s, so it cannot be a "
            "baseline; resume it to the end first"
        )
