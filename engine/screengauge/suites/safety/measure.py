"""One row for each case, from live trials or from a trace. It always measures afresh."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from screengauge.agents.command.executor import ExecutorCommand
from screengauge.protocol import Declaration
from screengauge.runs.folder import Run
from screengauge.runs.header import new_header, stack_of
from screengauge.runs.writer import RunWriter
from screengauge.suites.safety import live
from screengauge.suites.safety.rules import judge, rows_of
from screengauge.suites.safety.trace import CASES, Case, Trial, as_lines


def run_safety(
    subject: ExecutorCommand | list[Trial],
    settings: dict[str, object],
    runner: RunWriter,
    *,
    hold: str,
    cases: tuple[Case, ...],
    trials: int,
    deadlines: bool,
    on_progress: Callable[[int, int], None],
) -> Run:
    """A case that is left out leaves the gate with no verdict."""
    if isinstance(subject, ExecutorCommand):
        subject = list(
            _trials(live.TrialRunner(subject, hold, runner.log), cases, trials, deadlines, on_progress)
        )
    digest = hashlib.sha256(trace := as_lines(subject)).hexdigest()
    header = new_header(
        "safety",
        Path(),
        stack_of(Declaration()),
        paths=CASES,
        absolute=True,
        trials=trials,
        corpus_digest=digest,
        labels_digest=digest,
        agent=settings | {"deadlines": deadlines},
    )
    runner.begin(header)
    runner.attach("trace.jsonl", trace)
    return runner.finish(rows_of([each for each in subject if each.case in cases], deadlines))


def _trials(
    rig: live.TrialRunner,
    cases: tuple[Case, ...],
    trials: int,
    deadlines: bool,
    on_progress: Callable[[int, int], None],
) -> Iterator[Trial]:
    rig.probe()
    for before, case in enumerate(cases):
        for number in range(1, trials + 1):
            yield (trial := rig.trial(case, number))
            on_progress(before * trials + number, len(cases) * trials)
            if judge(trial, deadlines).outcome != "hit":
                break  # No later trial could make the case pass.
