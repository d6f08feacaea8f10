"""An app as an episode uses it: started afresh, looked at, acted on and asked about its state."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from screengauge.apps.snapshot import Snapshot
from screengauge.errors import ScreengaugeError
from screengauge.sessions.schema import GameState
from screengauge.tasks.task import Task
from screengauge.turns import Action, Verification


class ScriptError(ScreengaugeError):
    """A task's own check or set-up is broken, which says nothing of the agent."""


class MissingElementError(ScriptError):
    """An expression looked into something that is not on the page."""


class Environment(ABC):
    """One app, for one episode after another. Each method raises ``AppError`` if the app has failed."""

    is_broken = False
    """Whether it has failed, and so is not to be used again."""

    @abstractmethod
    def start(self, task: Task, seed: int) -> None:
        """Show the task's first screen, with nothing left of an earlier episode."""

    @abstractmethod
    def look(self) -> Snapshot:
        """Wait for the screen to settle, and take it with its tree."""

    @abstractmethod
    def act(self, action: Action) -> None:
        """Send one input, or raise ``UsageError`` for one that makes no sense."""

    @abstractmethod
    def verification(self, before: Snapshot, after: Snapshot) -> Verification:
        """Judge the last action by the screens on either side of it."""

    @abstractmethod
    def received(self, sent: Action) -> list[Action] | None:
        """Give the input that was seen to arrive of the last action, or ``None`` if that is not known."""

    @abstractmethod
    def state(self) -> GameState: ...

    @abstractmethod
    def places(self) -> dict[str, str]:
        """Give what a script may need to find the app's state: ``url`` and ``scratch``, or ``home``."""

    @abstractmethod
    def close(self) -> None: ...

    def refresh(self) -> None:  # noqa: B027  # A program reads its files when it likes.
        """Show what has changed behind the app's back."""

    def working_folder(self, task: Task) -> Path:
        """Give the folder in which the app runs, and so its scripts' commands too."""
        return task.folder

    def evaluate(self, expression: str, *, as_truth: bool = False) -> object:
        """Give the value of an expression in the app's own language, or only whether it is true."""
        raise ScriptError("only a web page or a Godot game can evaluate an expression")

    def finish(self, was_over: bool) -> None:  # noqa: B027  # An app may be left as it is.
        """End an episode. ``was_over`` is whether the app itself said so."""

    def notes(self) -> Iterable[str]:
        """Give what the user should know of the last episode."""
        return ()
