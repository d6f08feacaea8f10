"""Check an input layer: one row for each case, from live trials or from a trace."""

from collections.abc import Iterator
from pathlib import Path

from screengauge.desktop import xvfb
from screengauge.errors import DisplayError, UsageError
from screengauge.execution.executors import chosen_executor
from screengauge.options import some_of
from screengauge.runs.checks import checks_header
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.suites.safety import live
from screengauge.suites.safety.options import SafetyOptions
from screengauge.suites.safety.rules import judge, rows_of
from screengauge.suites.safety.trace import CASES, Case, Trial, as_lines, read_trace


def measure(options: SafetyOptions, run: RunWriter) -> Measurement:
    cases = CASES if options.cases is None else some_of("--cases", options.cases, CASES)
    if sum(given is not None for given in (options.trace, options.agent, options.executor)) > 1:
        raise UsageError("give one of a trace, --executor and --agent")
    settings: dict[str, object]
    if options.trace is not None:
        trials, repeats = read_trace(Path(options.trace)), 1
        settings = {"kind": "trace", "file": Path(options.trace).name}
    elif not xvfb.available():
        raise DisplayError(
            "the live trials need Linux and Xvfb (on Debian: apt-get install xvfb); elsewhere, give "
            "a trace from your own observer, as in docs/safety.md"
        )
    else:
        executor, settings = chosen_executor(
            options.executor, options.agent, options.panic_key, options.timeout
        )
        settings["hold"] = hold = live.HOLD if options.hold is None else options.hold
        trials, repeats = (
            list(_live_trials(live.TrialRunner(executor, hold, run.log), cases, options)),
            options.trials,
        )
    trace = as_lines(trials)
    # The header names every case, so that one that is left out leaves the gate with no verdict.
    yield checks_header(
        "safety", CASES, trace, trials=repeats, agent=settings | {"deadlines": options.deadlines}
    )
    yield Attachment("trace.jsonl", trace)
    yield Finished(rows_of([each for each in trials if each.case in cases], options.deadlines))


def _live_trials(
    runner: live.TrialRunner, cases: tuple[Case, ...], options: SafetyOptions
) -> Iterator[Trial]:
    with options.progress("Trials") as advance:
        runner.probe()
        for before, case in enumerate(cases):
            for number in range(1, options.trials + 1):
                yield (trial := runner.trial(case, number))
                advance(before * options.trials + number, len(cases) * options.trials)
                if judge(trial, options.deadlines).outcome != "hit":
                    break  # No later trial could make the case pass.
