"""Faults that the user can put right. A message names the subject, what was found, and the next step."""

from collections.abc import Sequence

_MOST_PROBLEMS_SHOWN = 20


class ScreengaugeError(Exception):
    """Shown as a message with no traceback."""


class ImageError(ScreengaugeError):
    """An image file cannot be used."""


class CorpusError(ScreengaugeError):
    """A corpus cannot be used. Its problems are listed together, so that one edit can mend them all."""

    def __init__(self, problems: Sequence[str]) -> None:
        lines = list(problems[:_MOST_PROBLEMS_SHOWN])
        if len(problems) > len(lines):
            lines.append(f"... and {len(problems) - len(lines)} more")
        super().__init__("\n".join(lines))


class AgentError(ScreengaugeError):
    """The agent cannot be built as it was asked for."""


class RunFolderError(ScreengaugeError):
    """A run folder cannot be read, or cannot take this run."""


class WorkerError(ScreengaugeError):
    """Workers cannot be started, or are not alike."""


def describe(error: BaseException) -> str:
    """One line for an exception that is kept as data."""
    return str(error) if isinstance(error, ScreengaugeError) else f"{type(error).__name__}: {error}"
