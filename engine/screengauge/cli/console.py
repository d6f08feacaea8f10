"""Results go to standard output; progress, notes and errors go to standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING

import msgspec
from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from screengauge.errors import NoVerdictError
from screengauge.reports.plain import plain

if TYPE_CHECKING:
    import polars as pl

    from screengauge.api.results import Result
    from screengauge.gating.checks import Checks

_LOG_INTERVAL_S = 5.0


def say(message: str) -> None:
    Console(stderr=True, soft_wrap=True).print(plain(message))


def show(result: RenderableType, unbroken: bool = False) -> None:
    """``unbroken`` leaves long lines whole, so that a command in one can be copied."""
    console = Console(highlight=False)
    console.print(result, width=min(console.width, 80), soft_wrap=unbroken)


def show_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def show_result(result: "Result", as_json: bool) -> None:
    """Print a run's rates. One that is all errors then ends the command with no verdict."""
    from screengauge.suites.grounding.result import grounding_result
    from screengauge.suites.grounding.summary import Summary
    from screengauge.suites.perception.result import perception_result

    if as_json:
        show_json(msgspec.Raw(result.to_json()))
    elif isinstance(result.summary, Summary):
        show(grounding_result(result.header, result.summary))
    else:
        show(perception_result(result.header, result.summary))
    _require_a_measurement(result.rows)


def show_checks(checks: "Checks", as_json: bool) -> None:
    """Print a run's checks. One that is all errors then ends the command with no verdict."""
    from screengauge.reports.terminal.checks import checks_result

    if as_json:
        show_json(msgspec.Raw(checks.to_json()))
    else:
        show(checks_result(checks))
    if checks.timing is None:  # A timed run's rows are only its checks, and it has samples whatever they say.
        _require_a_measurement(checks.rows)


def _require_a_measurement(rows: "pl.DataFrame") -> None:
    from screengauge.runs.folder import is_all_errors

    if is_all_errors(rows):
        raise NoVerdictError(f"nothing was measured: every row is an error, such as: {rows['reply'][0]}")


@contextmanager
def agent_output_aside() -> Iterator[None]:
    """For an agent that runs in this process."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and a line every few seconds in a log."""
    console = Console(stderr=True)
    columns = activity, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    )
    task = bar.add_task(activity, total=None)
    logged_at = time.monotonic()

    def advance(done: int, total: int) -> None:
        nonlocal logged_at
        bar.update(task, completed=done, total=total)
        if bar.disable and time.monotonic() - logged_at >= _LOG_INTERVAL_S:
            logged_at = time.monotonic()
            say(f"{activity} {done}/{total}")

    with bar:
        yield advance
