"""Run folders and baseline files, as the sides of a comparison."""

from pathlib import Path

import polars as pl

from screengauge.errors import NoVerdictError, RunFolderError, UsageError
from screengauge.replacing import replace_file
from screengauge.runs.baseline import Side, baseline_text, read_baseline
from screengauge.runs.folder import Run, read_run
from screengauge.runs.ledger import ledger_row
from screengauge.runs.rows import check_rows
from screengauge.runs.trials import read_trials
from screengauge.stats.decisions import MOST_ERRORS
from screengauge.stats.paired import unit_of
from screengauge.stats.perception import given


def open_side(location: Path) -> Side:
    side = read_baseline(location) if location.is_file() else side_of(str(location), read_run(location))
    if side.header.absolute:
        raise UsageError(
            f"{location} is a {side.header.suite} run, which is judged alone: screengauge gate {location}"
        )
    return side


def run_to_judge(folder: Path) -> Run:
    """A run of scenarios gets its ledger as that now stands, where the scenarios are still to be found."""
    run = read_run(folder)
    if run.header.suite != "scenarios" or not (location := Path(run.header.corpus_path)).is_dir():
        return run
    known = {trial.scenario: [each.check for each in trial.checks] for trial in read_trials(folder)}
    others = run.rows.filter(pl.col("path") != "ledger")
    return Run(run.header, pl.concat([others, check_rows([ledger_row(location, known)])]))


def side_of(name: str, run: Run) -> Side:
    return Side(name, run.header, unit_of(given(run.rows)).select("path", "unit", "outcome"), run)


def error_shares(side: Side) -> list[str]:
    """The paths that have too many errors to be judged."""
    counts = side.outcomes.group_by("path").agg((pl.col("outcome") == "error").sum(), pl.len()).sort("path")
    return [
        f"{side.name}: {errors} of {n} rows of {path} are errors, which is over {MOST_ERRORS:.0%}"
        for path, errors, n in counts.iter_rows()
        if errors > MOST_ERRORS * n
    ]


def record_baseline(run: Path, out: Path) -> Side:
    side = open_side(run)
    if errors := error_shares(side):
        raise NoVerdictError(
            "\n".join([*errors, "A baseline with errors would hide a drop; mend them and run again."])
        )
    if out.is_dir():
        raise RunFolderError(f"{out} is a folder; give --out a file's name, such as baseline.json")
    if out.exists() and b'"screengauge_baseline"' not in out.read_bytes()[:1000] and out.stat().st_size:
        raise RunFolderError(f"{out} exists and is not a baseline; give another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, baseline_text(side))
    return side
