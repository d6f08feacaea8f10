"""The interface of every live app."""

from abc import ABC, abstractmethod

from screengauge.apps.snapshot import Pixels, Snapshot
from screengauge.apps.views import View
from screengauge.errors import UsageError
from screengauge.turns import Action


class App(ABC):
    """A program on a display of its own. Each method raises ``AppError`` if the program has failed."""

    @abstractmethod
    def start(self, view: View) -> None:
        """Show the app's first screen in this view. An app that is running changes to the view."""

    @abstractmethod
    def reset(self) -> None:
        """Go back to the first screen, with nothing left of what was done since."""

    @abstractmethod
    def picture(self) -> Pixels:
        """Take the screen as it is now."""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """Wait for the screen to settle, and take it with its tree."""

    @abstractmethod
    def act(self, action: Action) -> None:
        """Send one input, whose points are in frame pixels.

        The kinds are click, double_click, move, type, key, scroll, drag and wait.
        """

    @abstractmethod
    def close(self) -> None:
        """End the program, and all that it started."""

    def visit(self, page: str) -> None:
        """Go straight to a page, which is an address or a ``Control.link``.

        Raises ``NoScreenError`` if the app is well but the page is not there.
        """
        raise UsageError(f"cannot open {page!r}, since only a web app has pages; use steps")

    def confine(self, *, allow_changes: bool) -> None:  # noqa: B027  # A program is in a scratch home already.
        """Make it safe to explore. From the next ``start`` it stays on its origin, and changes no data."""

    def use_window(self) -> None:
        """From the next ``start``, show the app in a window that a person can use."""
        raise UsageError("--watch: only a web app can be shown in a window")

    def landing_page(self) -> str | None:
        """Give the page to which logging in led, once the app has started."""
        return None

    def twin(self) -> "App | None":
        """Give a second copy of a started app, if one is cheap. It is closed with this one."""
        return None

    def notes(self) -> list[str]:
        """Give what the user should know of this use of it, such as the requests that were held back."""
        return []
