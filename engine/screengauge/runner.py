"""The life cycle of every run: lock, void the old verdict, header, resume, rows, finish.

A run is opened before any input is read, so that wherever a command fails, the folder's earlier run cannot
pass in its place.
"""

from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl
from msgspec import structs

from screengauge.agents.embeddings import TextSimilarity
from screengauge.errors import NoVerdictError, RunFolderError
from screengauge.gated_runs import gate_outputs, report_verdict, with_baseline
from screengauge.gating.judgement import Judgement, no_verdict
from screengauge.options import Notify, check_limits, check_margin
from screengauge.results import Result, RunResult
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run, read_run
from screengauge.runs.header import Header, agent_file_name
from screengauge.runs.history import History, keep_series, read_entries
from screengauge.runs.layout import HISTORY
from screengauge.runs.writer import Attachment, Finished, Measurement, open_run
from screengauge.suites import SUITES, load
from screengauge.suites.held_out import final_log
from screengauge.suites.options import Policy, SuiteOptions

R = TypeVar("R")


def run_suite(options: SuiteOptions[R]) -> R:
    """Run the suite that these options belong to, and store what it yields."""
    replace = options.replace or not options.resumable
    with (
        gate_outputs(options),
        open_run(options.out, options.stored_suite, replace, options.attachments) as writer,
    ):
        check_limits(type(options), vars(options))
        log = final_log(options)
        if options.has_rates:
            options = cast("SuiteOptions[R]", with_baseline(options, writer, run_suite))
        history = None if options.history is None else History(Path(options.history), options.say)
        measurement: Measurement = load(options.suite, "measure")(options, writer)
        finished = None
        with closing(measurement):
            for item in measurement:
                match item:
                    case Header():
                        writer.begin(_with_agent_file(item, options))
                    case Attachment():
                        writer.attach(item)
                    case pl.DataFrame():
                        if log:
                            log.start()
                        writer.add(item)
                    case Finished():
                        finished = item
        assert finished is not None, "a suite's measure ends by yielding Finished"
        result = _result_of(writer.finish(finished), writer.folder, options.result_settings())
        result.similarity = TextSimilarity(options.say)
        if log:
            log.finish(result)
        if history:
            _add_to_history(result, history, writer.folder, options.say)
        if options.opened_baseline:
            judgement, before = judge_run(result, options.opened_baseline, options.margin)
            report_verdict(cast("Result", result), judgement, before, options)
    return cast("R", result)


def read_result(folder: Path) -> RunResult:
    """Open a finished run of any suite."""
    return _result_of(read_run(folder), folder, {})


def judge_run(
    run: Path | RunResult, baseline: Path | Side | None, margin: float
) -> tuple[Judgement, Side | None]:
    """Judge a folder or an open run, and write nothing. Also return the baseline, if it was compared."""
    check_margin(margin)
    try:
        result = read_result(run) if isinstance(run, Path) else run
        return result.judge(baseline, margin / 100)
    except NoVerdictError as error:
        return no_verdict(str(error), margin / 100), None


def _result_of(run: Run, folder: Path, settings: dict[str, Any]) -> RunResult:
    if run.header.suite not in SUITES:
        raise RunFolderError(f"{folder} is a {run.header.suite} run; this screengauge has no such suite")
    result: RunResult = load(run.header.suite, "result")(run, folder, **settings)
    result.history = read_entries(folder / HISTORY) or result.history
    return result


def _with_agent_file(header: Header, options: Policy) -> Header:
    name = agent_file_name(options.agent)
    return structs.replace(header, agent_file=name) if name else header


def _add_to_history(result: RunResult, history: History, folder: Path, say: Notify) -> None:
    try:
        result.history = history.add(*result.history_entry())
    except NoVerdictError as error:
        say(f"The run was not added to the history: {error}.")
    else:
        keep_series(folder, result.history)
