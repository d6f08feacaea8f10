"""Results go to standard output; progress, notes and errors go to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, TypeVar

import msgspec
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.text import Text

from screengauge.reports.plain import printable

if TYPE_CHECKING:
    from screengauge.reports.sections import Section

T = TypeVar("T")

_LOG_INTERVAL_S = 5.0


def say(message: str) -> None:
    Console(stderr=True, soft_wrap=True).print(Text(printable(message)))


def show(sections: "Iterable[Section]", unbroken: bool = False) -> None:
    """Print sections. ``unbroken`` leaves long lines whole, so that a command in one can be copied."""
    from screengauge.reports.terminal import rendered

    console = Console(highlight=False)
    console.print(rendered(sections), width=min(console.width, 80), soft_wrap=unbroken)


def show_either(value: T, sections: "Callable[[T], Iterable[Section]]", as_json: bool) -> None:
    """Print a value as JSON, or as its sections."""
    if as_json:
        show_json(value)
    else:
        show(sections(value))


def show_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


@contextmanager
def agent_output_aside() -> Iterator[None]:
    """Send what an agent in this process prints to standard error."""
    with redirect_stdout(sys.stderr):
        yield


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal, and a line every few seconds in a log."""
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
