"""Run folders and baseline files, as the sides of a comparison."""

from pathlib import Path

import polars as pl

from screengauge.atomic_write import replace_file
from screengauge.errors import NoVerdictError, RunFolderError, UsageError
from screengauge.runs.baseline import Side, baseline_text, read_baseline, suite_of_baseline
from screengauge.runs.folder import Run, read_run
from screengauge.runs.rows import check_rows
from screengauge.stats.paired import unit_of
from screengauge.stats.rates import HIT
from screengauge.suites.grounding.decisions import MOST_ERRORS
from screengauge.suites.perception.summary import given
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.scenarios.trials import read_trials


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
