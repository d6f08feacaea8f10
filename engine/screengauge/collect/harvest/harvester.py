"""Take an app through its screens in every view, and hand each to a corpus."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from urllib.parse import urljoin

from msgspec import structs

from screengauge.apps.app_file import AppFile
from screengauge.apps.base import App
from screengauge.apps.snapshot import Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.addresses import page_of
from screengauge.collect.harvest.descriptions import describe, words_of
from screengauge.collect.harvest.explorer import Explorer
from screengauge.collect.harvest.labels import LABELLED_BY, tag_of
from screengauge.collect.harvest.merging import Harvested
from screengauge.collect.harvest.routes import (
    LEAST_THEME_CHANGE,
    Input,
    Move,
    Navigator,
    Press,
    Route,
    Visit,
    contents,
    shade_of,
)
from screengauge.collect.harvest.scouts import Scout, follow
from screengauge.collect.harvest.screens import Screen, Screens
from screengauge.collect.harvest.steps import Step, read_steps
from screengauge.collect.harvest.writer import HarvestWriter
from screengauge.corpus.editing import Fields
from screengauge.errors import InputError, NoScreenError
from screengauge.geometry import FrameBox
from screengauge.options import Advance, Notify, Progress

_MOST_REPEATS, _LEAST_TARGETS = 5, 12
"""A control that is a target on so many screens is only an element on the next, if that has enough others.
Each screen counts as a cluster of its own, so a menu bar on all of them would make intervals too narrow."""
_MOST_FRUITLESS = 60
_LEAST_FOR_A_TWIN = 25
"""With fewer screens to take, a second copy of the app would not repay its start."""
_THEME_PROBES = 3
_WATCH_S = 0.7


class Harvester:
    """One harvest. The first view finds the screens, and the others follow the same routes to them."""

    def __init__(
        self, file: AppFile, app: App, writer: HarvestWriter, say: Notify, progress: Progress
    ) -> None:
        self._file, self._app, self._writer, self._say, self._progress = file, app, writer, say, progress
        self._steps = read_steps(file)
        self.game = writer.spelling_of(file.name)
        self.screens = Screens(self.game)
        self._shades: dict[tuple[str, View], float] = {}
        self._targeted: Counter[tuple[str, View]] = Counter()

    def harvest(self, views: Sequence[View], explore: int, *, both_themes: bool) -> None:
        """Take what it is shown, and explore until there are ``explore`` screens."""
        first, *others = views
        if any(
            (view.width, view.height) != (self._file.view.width, self._file.view.height) for view in views
        ):
            self._name_clicks()
        with self._progress(f"Screens at {first}") as advance:
            self._discover(first, explore, advance)
        for view in others:
            self._revisit(view)
        if both_themes:
            self._add_other_theme([view for view in views if view.theme is None], views)

    def watch(self, view: View) -> None:
        """Take each new screen that a person comes to, until they close the window or press Ctrl-C."""
        self._app.start(view)
        self._say("Use the app in its window. Close the window, or press Ctrl-C, to stop.")
        last = None
        with suppress(KeyboardInterrupt, NoScreenError):
            while True:
                snapshot = self._app.snapshot()
                # Half-typed words are not a screen, so it must have stayed the same for a moment.
                if contents(snapshot) == last and self.screens.is_new(snapshot, was_opened=True):
                    keys = "\n".join(sorted(control.key for control in snapshot.controls))
                    screen = self.screens.add((Visit(snapshot.place), Press("", keys)), snapshot)
                    self._keep(screen, view, snapshot)
                    self._say(f"Kept {screen.name}.")
                last = contents(snapshot)
                time.sleep(_WATCH_S)

    def _discover(self, view: View, explore: int, advance: Advance) -> None:
        navigator, explorer = Navigator(self._app, view), Explorer(self._file.settings.avoid)
        for route, snapshot, scene_class in self._shown(navigator):
            self._keep(self.screens.add(route, snapshot, scene_class), view, snapshot)
            explorer.look_at(route, snapshot)
            advance(len(self.screens.found), max(explore, len(self.screens.found)))
        if len(self.screens.found) >= explore:
            return
        fruitless, scouts = 0, self._scouts(view, explore, navigator)
        with closing(follow(scouts, explorer.next_route)) as arrivals:
            for route, shown in arrivals:
                if shown:
                    explorer.look_at(route, shown)
                if (
                    shown
                    and shown.controls
                    and self.screens.is_new(shown, was_opened=isinstance(route[-1], Press))
                ):
                    self._keep(self.screens.add(route, shown), view, shown)
                    advance(len(self.screens.found), explore)
                    fruitless = 0
                else:
                    explorer.note_repeat(route)
                    fruitless += 1
                if len(self.screens.found) == explore or fruitless == _MOST_FRUITLESS:
                    break
        if len(self.screens.found) < explore:
            self._say(f"Exploring found no more than {len(self.screens.found):,} distinct screens.")

    def _shown(self, navigator: Navigator) -> Iterator[tuple[Route, Snapshot, str | None]]:
        """Yield the first screen, those of the steps, the listed pages, and the one after logging in."""
        route = self._first_route()
        yield route, (snapshot := navigator.go(route)), None
        for step in self._steps:
            route, before = (*route, *step.moves), snapshot
            snapshot = self._take(step, route, navigator)
            if step.keep and (
                contents(snapshot) != contents(before) or self.screens.is_new(snapshot, was_opened=True)
            ):
                yield route, snapshot, None if step.keep == "screen" else step.keep
        pages = dict.fromkeys(map(self._page, self._file.settings.pages))
        for page in pages:
            if (route := (Visit(page),)) != self._first_route():
                yield route, navigator.go(route), None
        if (landing := self._app.landing_page()) and landing not in (*pages, self._page("")):
            with suppress(NoScreenError):  # It may be only the answer to the login's form.
                if self.screens.is_new(snapshot := navigator.go(route := (Visit(landing),))):
                    yield route, snapshot, None

    def _first_route(self) -> Route:
        return (Visit(self._page("")),) if self._file.settings.url else ()

    def _page(self, address: str) -> str:
        url = str(self._file.settings.url).replace("{port}", "1")
        return page_of(urljoin(url, address.replace("{port}", "1")), url)

    def _take(self, step: Step, route: Route, navigator: Navigator) -> Snapshot:
        try:
            return navigator.go(route)
        except NoScreenError as error:
            raise InputError(f"{step.place}: {error}") from error

    def _name_clicks(self) -> None:
        """Turn clicks at points into clicks on controls, which a view of another size has too."""

        def point_of(move: Move) -> tuple[float, float] | None:
            is_click = isinstance(move, Input) and (move.action.kind, move.action.button) == ("click", 1)
            return move.action.point if isinstance(move, Input) and is_click else None

        if not any(point_of(move) for step in self._steps for move in step.moves):
            return
        navigator, route = (
            Navigator(self._app, structs.replace(self._file.view, scale=1)),
            self._first_route(),
        )
        for step in self._steps:
            for index, move in enumerate(step.moves):
                if point := point_of(move):
                    under = [
                        each
                        for each in self._take(step, route, navigator).controls
                        if FrameBox(*each.box).holds(point)
                    ]
                    if under:
                        control = min(
                            under, key=lambda each: FrameBox(*each.box).width * FrameBox(*each.box).height
                        )
                        step.moves[index] = Press(words_of(control), control.key)
                route = (*route, step.moves[index])

    def _revisit(self, view: View, *, only_if_changed: bool = False) -> int:
        """Take every screen in another view, and return how many were kept."""
        screens, kept, missed = self.screens.found, 0, 0
        scouts, routes = self._scouts(view, len(screens)), (screen.route for screen in screens)
        with (
            self._progress(f"Screens at {view}") as advance,
            closing(follow(scouts, lambda: next(routes, None))) as arrivals,
        ):
            for done, (screen, (_, shown)) in enumerate(zip(screens, arrivals, strict=True), 1):
                if shown is None:
                    missed += 1
                elif not only_if_changed or self._has_changed_theme(screen, view, shown):
                    self._keep(screen, view, shown)
                    kept += 1
                elif not kept and done >= _THEME_PROBES:
                    break
                advance(done, len(screens))
        if missed:
            self._say(f"Screens that could not be reached at {view}: {missed:,}")
        return kept

    def _scouts(self, view: View, screens: int, navigator: Navigator | None = None) -> list[Scout]:
        twin = self._app.twin() if screens >= _LEAST_FOR_A_TWIN else None
        others = [Scout(twin, view, self._say)] if twin else []
        return [Scout(self._app, view, self._say, navigator), *others]

    def _add_other_theme(self, unthemed: Sequence[View], taken: Sequence[View]) -> None:
        for view in unthemed:
            shades = [shade for (_, each), shade in self._shades.items() if each == view]
            other = structs.replace(view, theme="dark" if not shades or shades[0] >= 128 else "light")
            if other not in taken and not self._revisit(other, only_if_changed=True):
                self._say(f"The app has no {other.theme} theme, so it was taken only in its own.")
                return

    def _has_changed_theme(self, screen: Screen, view: View, snapshot: Snapshot) -> bool:
        own = self._shades.get((screen.name, structs.replace(view, theme=None)))
        return own is not None and abs(own - shade_of(snapshot)) >= LEAST_THEME_CHANGE

    def _keep(self, screen: Screen, view: View, snapshot: Snapshot) -> None:
        self._shades[screen.name, view] = shade = shade_of(snapshot)
        name = f"{screen.name}-{str(view).replace('@', 'x').replace(' ', '-')}"
        fields: Fields = {"id": name, "size": list(snapshot.pixels.shape[1::-1]), "game": self.game}
        fields |= {"session": screen.name, "scene_class": screen.scene_class}
        theme = view.theme or ("light" if shade >= 128 else "dark")
        fields["attributes"] = {"view": str(view), "scale": f"{view.scale:g}", "theme": theme}
        if screen.first_frame:  # So that its views stay one cluster, whatever else each looks like.
            fields["duplicate_of"] = screen.first_frame
        screen.first_frame = screen.first_frame or name
        now = datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        fields |= {
            "captured_at": now,
            "captured_by": "harvest",
            "labelled_by": LABELLED_BY,
            "privacy_reviewed": False,
        }
        if self._file.settings.licence:
            fields["licence"] = self._file.settings.licence
        descriptions = describe(snapshot, screen.name)
        rarest_first = sorted(descriptions, key=lambda each: self._targeted[each.text, view])
        for rank, each in enumerate(rarest_first):
            is_common = rank >= _LEAST_TARGETS and self._targeted[each.text, view] >= _MOST_REPEATS
            if not screen.is_repeated.setdefault(tag_of(each), is_common):
                self._targeted[each.text, view] += 1
        repeated = {tag for tag, is_repeated in screen.is_repeated.items() if is_repeated}
        self._writer.put(Harvested(fields, snapshot, descriptions, repeated))
