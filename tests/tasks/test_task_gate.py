"""What the summary and the gate can tell from a few dozen tasks."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from screengauge.gating.rates import judge
from screengauge.gating.sides import side_of
from screengauge.protocol import Declaration
from screengauge.runs.folder import Run
from screengauge.runs.header import new_header, stack_of
from screengauge.runs.rows import ROW
from screengauge.suites.tasks.result import TasksResult

OUTCOMES = {"+": "hit", "-": "miss", "?": "error"}


def run_of(tasks):
    """Make a run from a word for each task, with a sign for each of its trials."""
    rows = [
        dict.fromkeys(("target", "frame", "session", "description", "shape"), f"t{number}")
        | dict.fromkeys(("game", "scene_class", "image_sha256"), "app")
        | {
            "path": "tasks",
            "absent": False,
            "trial": trial,
            "outcome": OUTCOMES[sign],
            "steps": 1,
            "seconds": 1,
        }
        for number, signs in enumerate(tasks)
        for trial, sign in enumerate(signs)
    ]
    digests = {"corpus_digest": f"c{len(tasks)}", "labels_digest": f"l{len(tasks)}"}
    fields = {"paths": ("tasks",), "agent": {}, "trials": len(tasks[0]), **digests}
    return Run(
        new_header("tasks", Path(), stack_of(Declaration()), "commit", **fields), pl.DataFrame(rows, ROW)
    )


def gate(before, after, margin=0.05):
    return judge(side_of("before", run_of(before)), side_of("after", run_of(after)), margin)


@pytest.mark.parametrize(("tasks", "solved", "lost"), [(20, 20, 11), (20, 12, 7), (30, 15, 8)])
def test_losing_most_of_them_fails(tasks, solved, lost):
    judgement = gate(("+" * solved).ljust(tasks, "-"), ("+" * (solved - lost)).ljust(tasks, "-"))
    assert (judgement.verdict, f"{lost} tasks got worse" in judgement.checks[0].reason) == ("fail", True)


def test_an_unchanged_agent_is_told_what_would_settle_it_and_that_does():
    [check] = gate("+" * 20, "+" * 20).checks
    assert check.verdict == "no verdict"
    assert (
        "About 53 more tasks like these would settle it, and these 20 pass with --margin 17" in check.reason
    )
    assert gate("+" * 20, "+" * 20, 0.17).verdict == gate("+" * 73, "+" * 73).verdict == "pass"


def test_an_unchanged_agent_that_varies_seldom_fails():
    chance = np.random.default_rng(0)
    pairs = (np.where(chance.random((2, 24)) < 0.6, "+", "-").tolist() for _ in range(25))
    assert sum(gate(*pair).verdict == "fail" for pair in pairs) <= 1


def test_a_set_of_tasks_may_grow():
    assert gate("+" * 20, "+" * 20 + "-" * 10, 0.2).verdict == "pass"
    judgement = gate("+" * 20, "-" * 20 + "+" * 30)
    assert (judgement.verdict, str(judgement.comparison.growth)) == ("fail", "20 compared, 30 new")


def test_trials_of_one_task_are_one_cluster_and_all_of_k_is_unbiased():
    once, tenfold = (TasksResult(run_of([sign * n for sign in "++-" * 4]), Path()).summary for n in (1, 10))
    assert (tenfold.tasks.n, tenfold.tasks.low) == (120, pytest.approx(once.tasks.low))
    summary = TasksResult(run_of(["+++", "++-", "---", "+??"]), Path()).summary
    assert [each.rate for each in summary.all_of] == pytest.approx(
        [(1 + 2 / 3 + 1) / 4, (1 + 1 / 3) / 3, 1 / 3]
    )
    assert (summary.tasks.n, summary.tasks.rate, summary.tasks.errors) == (10, 0.6, 2)


def test_a_run_of_errors_alone_has_no_rate():
    result = TasksResult(run_of("???"), Path())
    assert (result.summary.tasks.rate, result.summary.tasks.low, result.summary.tasks.high) == (None, 0, 1)
    assert "are not in n: 3" in result.page(None, None, None)
