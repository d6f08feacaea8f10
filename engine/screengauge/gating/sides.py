"""Run folders and baseline files, as the sides of a comparison."""

from pathlib import Path

import polars as pl

from screengauge.atomic_write import replace_file
from screengauge.errors import NoVerdictError, RunFolderError, UsageError
from screengauge.runs.baseline import Side, baseline_text, read_baseline, suite_of_baseline
from screengauge.runs.folder import Run, read_run
from screengauge.runs.rows import scored_rows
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


def record_baseline(run: Path, out: Path) -> Side:
    """Write a run's baseline to ``out``, which may hold nothing else but a baseline of the same suite."""
    side = open_side(run)
    if errors := error_shares(side):
        raise NoVerdictError(
            "\n".join([*errors, "A baseline with errors would hide a drop; mend them and run again."])
        )
    if not has_hits(side):
        raise NoVerdictError(f"{run} has no hits, so its baseline would guard nothing; mend the agent first")
    if out.is_dir():
        raise RunFolderError(f"{out} is a folder; give --out a file's name, such as baseline.json")
    if out.is_file() and out.stat().st_size and (suite := suite_of_baseline(out)) != side.header.suite:
        found = f"is a baseline of the {suite} suite" if suite else "exists and is not a baseline"
        raise RunFolderError(f"{out} {found}, and was left as it is; give another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, baseline_text(side))
    return side
