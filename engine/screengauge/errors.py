"""Faults that the user can put right. A message names the subject, what was found, and the next step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

MOST_PROBLEMS_SHOWN = 20

Problem = tuple[int, str]
"""A line's number, and what is wrong with it."""


class ScreengaugeError(Exception):
    """A fault that the user can put right, which is shown as a message with no traceback."""

    def __str__(self) -> str:
        from screengauge.redaction import scrubbed  # Its patterns would slow the start of every command.

        return scrubbed(super().__str__())


class ImageError(ScreengaugeError):
    """An image file cannot be used."""


class InputError(ScreengaugeError):
    """A corpus, or another file that the user wrote, cannot be used."""

    @classmethod
    def listing(cls, file: Path, problems: Sequence[Problem]) -> "InputError":
        """Report a file's problems together, so that one edit can mend them all."""
        lines = [f"{file}:{line}: {cause}" for line, cause in sorted(problems)[:MOST_PROBLEMS_SHOWN]]
        if len(problems) > len(lines):
            lines.append("... and more")
        return cls("\n".join(lines))


class UsageError(ScreengaugeError):
    """An option has a value that makes no sense."""


class AgentError(ScreengaugeError):
    """The agent cannot be built, or cannot go on. Raised in a call, it stops the run."""


class CallError(ScreengaugeError):
    """One call to the agent failed. It costs that call's rows."""

    usage: Any = None
    """The ``Usage`` of whatever was paid for all the same."""


class AppError(ScreengaugeError):
    """A live app, or its browser or display, has failed. That is no fault of the agent's."""


class NoScreenError(AppError):
    """An app is well, but cannot show the screen that was asked for."""


class ExpressionError(ScreengaugeError):
    """A user's JavaScript threw."""


class RunFolderError(ScreengaugeError):
    """A run folder cannot be read, or cannot take this run."""


class RecordingError(ScreengaugeError):
    """A session cannot be recorded."""


class NoVerdictError(ScreengaugeError):
    """Nothing is wrong with the command, but what it was given cannot be judged."""


class DisplayError(ScreengaugeError):
    """A private display cannot be had."""


class GodotError(ScreengaugeError):
    """The editor or the game cannot do what was asked."""


class WorkerError(ScreengaugeError):
    """Workers cannot be started, or are not alike."""


class AgentCrash(BaseException):
    """An agent's own interpreter has died. It is no ``Exception``, since it ends the worker too."""

    def __init__(self, status: int) -> None:
        super().__init__(f"its interpreter died with exit status {status}")
        self.status = status


def shortened(items: list[str], most: int, more: str) -> list[str]:
    """Keep the first items, and end with ``more`` if any is left out."""
    return items if len(items) <= most else [*items[:most], more]


def first_few(names: Sequence[str]) -> str:
    shown = ", ".join(names[:MOST_PROBLEMS_SHOWN])
    return f"{shown} and more" if len(names) > MOST_PROBLEMS_SHOWN else shown


def describe(error: BaseException) -> str:
    """Give one line, with no credential in it, for an exception that is kept as data."""
    if not isinstance(error, ScreengaugeError):
        error = ScreengaugeError(f"{type(error).__name__}: {error}")
    return str(error)
