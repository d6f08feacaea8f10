"""The way to a screen, which can be followed again in any view."""

from dataclasses import dataclass

from msgspec import structs

from screengauge.apps.base import App
from screengauge.apps.snapshot import Control, Snapshot
from screengauge.apps.views import View
from screengauge.collect.harvest.descriptions import folded, words_of
from screengauge.errors import NoScreenError
from screengauge.geometry import FrameBox
from screengauge.turns import Action

LEAST_THEME_CHANGE = 10
"""How far the shades of a screen's two themes are apart, at the least."""


@dataclass(frozen=True)
class Visit:
    page: str


@dataclass(frozen=True)
class Press:
    """A click on the control that has this key or, failing that, on the only one with these words."""

    words: str
    key: str = ""
    is_exploring: bool = False


@dataclass(frozen=True, eq=False)
class Input:
    """An action whose points are in logical pixels of ``view``."""

    action: Action
    view: View


Move = Visit | Press | Input
Route = tuple[Move, ...]
"""Moves from the app's first screen. Only the first can be a visit."""


def contents(snapshot: Snapshot) -> int:
    """Hash what a screen has, whatever is highlighted on it."""
    keys, texts = (each.key for each in snapshot.controls), (line.text for line in snapshot.lines)
    return hash((frozenset(keys), frozenset(texts)))


def shade_of(snapshot: Snapshot) -> float:
    """Give a screen's mean brightness, from 0 to 255."""
    return float(snapshot.pixels[::8, ::8].mean())


class Navigator:
    """Starts an app in a view, and takes it along routes, afresh only when there is no shorter way."""

    def __init__(self, app: App, view: View) -> None:
        app.start(view)
        self._app, self._view = app, view
        self._route: Route | None = ()
        self._shown: Snapshot | None = None
        self._seen: dict[Route, tuple[int, float]] = {}

    def go(self, route: Route) -> Snapshot:
        """Show the screen at the end of a route. Raises ``NoScreenError`` if the way is not there."""
        if not self._leads_to(route) and not self._back_out(route):
            self._route, self._shown = (), None
            if not route or not isinstance(route[0], Visit):
                self._app.reset()
        assert self._route is not None
        for done in range(len(self._route), len(route)):
            try:
                self._take(route[done])
            except NoScreenError:
                if isinstance(route[done], Visit):
                    self._route = None
                raise
            self._route, self._shown = route[: done + 1], None
        return self._look()

    def _leads_to(self, route: Route) -> bool:
        return self._route is not None and route[: len(self._route)] == self._route

    def _back_out(self, route: Route) -> bool:
        """Close what the last click opened, if the route goes on from the screen under it."""
        if not self._route or not isinstance(last := self._route[-1], Press) or not last.is_exploring:
            return False
        if route[: len(under := self._route[:-1])] != under or under not in self._seen:
            return False
        if not self._shows(under):
            self._app.act(Action("key", text="Escape"))
            self._shown = self._app.snapshot()
        self._route = under
        return self._shows(under)

    def _shows(self, route: Route) -> bool:
        """Tell whether the screen is as it was at the end of a route. A click may have changed its theme."""
        shown, (had, was) = self._look(), self._seen[route]
        return contents(shown) == had and abs(shade_of(shown) - was) < LEAST_THEME_CHANGE

    def _look(self) -> Snapshot:
        if self._shown is None:
            assert self._route is not None
            self._shown = self._app.snapshot()
            self._seen[self._route] = contents(self._shown), shade_of(self._shown)
        return self._shown

    def _take(self, move: Move) -> None:
        match move:
            case Visit(page):
                self._app.visit(page)
            case Press():
                self._app.act(Action("click", FrameBox(*_find(move, self._look()).box).centre))
            case Input(action, view):
                self._look()  # So that the screen has settled.
                self._app.act(self._scaled(action, view))

    def _scaled(self, action: Action, written_for: View) -> Action:
        if action.point is None:
            return action
        if (written_for.width, written_for.height) != (self._view.width, self._view.height):
            raise NoScreenError(f"its step {action} is at a point of {written_for}, and on no control")
        scale, details = self._view.scale, dict(action.details)
        if "to" in details:
            details["to"] = [value * scale for value in details["to"]]
        return structs.replace(
            action, point=(action.point[0] * scale, action.point[1] * scale), details=details
        )


def _find(press: Press, snapshot: Snapshot) -> Control:
    found = [each for each in snapshot.controls if each.key == press.key]
    if not found and press.words:
        found = [each for each in snapshot.controls if folded(words_of(each)) == folded(press.words)]
    if len(found) != 1:
        raise NoScreenError(f"expected one control named {press.words!r}, and the screen has {len(found)}")
    return found[0]
