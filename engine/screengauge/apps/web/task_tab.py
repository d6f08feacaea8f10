"""The tabs that an agent acts in, of which it sees one. All of it runs on Playwright's thread."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from playwright.sync_api import Browser, Dialog, Error, Page, ProxySettings, Request, Response

from screengauge.apps.snapshot import Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.actions import key_combination, send
from screengauge.apps.web.browser import script
from screengauge.apps.web.javascript import evaluate, run_script
from screengauge.apps.web.login import Login
from screengauge.apps.web.page_events import PageEvent, actions_of
from screengauge.apps.web.tab import AttachedPage, Tab
from screengauge.errors import NoScreenError
from screengauge.geometry import Size
from screengauge.turns import Action

_OURS = "window[Symbol.for('screengauge.episode')]"
_LONGEST_MOTION_S, _ENDLESS_MOTION_S = 2.0, 0.4
_EMPTY_FOR_S, _NEW_TAB_S, _POLL_MS = 1.0, 5.0, 30


class TabSettings(NamedTuple):
    """What is particular to an episode's tabs. ``window`` and ``draw_lists`` are those of ``[episodes]``."""

    seed: int = 0
    proxy: ProxySettings | None = None
    window: Size | None = None
    draw_lists: bool = True


class TaskTab(Tab):
    """A tab with seeded chance. It accepts the browser's own dialogs, and follows a link into a new tab.

    Attributes:
        has_written: Whether the page has sent a request that may change data.
        has_prompted: Whether it has called ``prompt``.
    """

    def __init__(self, browser: Browser, view: View, login: Login, settings: TabSettings) -> None:
        self.has_written = self.has_prompted = False
        self._tabs: list[AttachedPage] = []
        self._statuses: dict[Page, int] = {}
        self._new_pages: list[Page] = []
        self._expects_page = self._moves_endlessly = False
        self._motion = ""
        scripts = script("episode") + script("seeded").replace("= SEED", f"= {settings.seed % 2**32}")
        login = login._replace(
            script=scripts + (script("lists") if settings.draw_lists else "") + login.script
        )
        super().__init__(
            browser, view, login, read_only=False, visible=False, proxy=settings.proxy, window=settings.window
        )
        self._context.on("dialog", self._accept)
        self._sent_to = self._shown

    @property
    def status(self) -> int:
        """The HTTP status of the page that is shown."""
        return self._statuses.get(self.page, 200)

    def open(self, url: str) -> None:
        self._empty_for_s = _EMPTY_FOR_S
        super().open(url)

    def close_other_tabs(self) -> None:
        """Go back to the oldest tab."""
        self._shown = self._tabs[0]
        for tab in self._tabs[1:]:
            tab.page.close()
        del self._tabs[1:]

    def snapshot(self, home: str) -> Snapshot:
        while True:
            self._show_front_tab()
            with self._unless_the_tab_closes():
                self._outwait_motion()
                snapshot = super().snapshot(home)
                if not self._expects_page and not self.page.is_closed():
                    self._empty_for_s = 0  # Only a page that has just been opened may be about to fill.
                    return snapshot

    def act(self, action: Action) -> None:
        self._show_front_tab()
        self._sent_to = self._shown
        with self._unless_the_tab_closes():
            send(action, self.page, self._view)
            if action.kind == "scroll":  # The page hears of a wheel only at its next frame.
                self._ask("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            if action.kind == "key":
                self._obey_shortcut(key_combination(action.text).lower())

    def received(self, sent: Action) -> list[Action] | None:
        """Describe the events that the page has had since ``sent``."""
        after = self._ask(f"{_OURS}?.afterAction()", self._sent_to)
        events, letters, self._motion = after or (None, [], "")
        if events is None:
            return None
        return actions_of([PageEvent(*each) for each in events], sent, self._view.scale, letters)

    def ignored_click(self) -> bool:
        """Tell whether the last action was a click that the page has done nothing about."""
        return bool(self._ask(f"{_OURS}?.ignoredClick()"))

    def value_of(self, source: str, as_truth: bool) -> object:
        self._show_front_tab()
        return run_script(self._shown.session, source, as_truth=as_truth)

    def go_back(self) -> None:
        """Go to the page before this one. A tab that has none is closed, unless it is the last."""
        if not self._move_in_history(-1):
            self._close_tab()

    def _attach(self, page: Page) -> AttachedPage:
        self._tabs.append(attached := super()._attach(page))
        page.on("request", self._note_request)
        page.on("response", self._note_response)
        # This comes with the click. The new page is heard of only once its server has answered.
        attached.session.on("Page.windowOpen", lambda _: setattr(self, "_expects_page", True))
        attached.session.send("Page.enable")
        return attached

    def _note_new_page(self, page: Page) -> None:
        self._new_pages.append(page)

    def _show_front_tab(self) -> None:
        """Show a tab that the page has opened, or else the newest one if the shown one has closed."""
        was_shown, deadline = self._shown, time.monotonic() + _NEW_TAB_S
        while self._expects_page and not self._new_pages and time.monotonic() < deadline:
            self._tabs[0].page.wait_for_timeout(_POLL_MS)
        while self._new_pages:
            with suppress(Error):  # One that only started a download is gone at once.
                attached = self._attach(self._new_pages.pop(0))
                if self._expects_page:  # Otherwise it is for later, as after a middle click.
                    self._shown = attached
        self._expects_page = False
        self._tabs = [each for each in self._tabs if not each.page.is_closed()] or [self._shown]
        if self._shown not in self._tabs:
            self._shown = self._tabs[-1]
        if self._shown is not was_shown:
            self._empty_for_s = _EMPTY_FOR_S
            self.page.bring_to_front()

    @contextmanager
    def _unless_the_tab_closes(self) -> Iterator[None]:
        """Pass over a failure that comes of the shown tab's closing, if another is left."""
        try:
            yield
        except (Error, NoScreenError):
            if not self.page.is_closed() or all(each.page.is_closed() for each in self._tabs):
                raise

    def _obey_shortcut(self, keys: str) -> None:
        """Do what a browser's window does for these keys. Those that are sent to a page never reach it."""
        match keys:
            case "control+w":
                self._close_tab()
            case "control+tab" | "control+shift+tab":
                step = -1 if "shift" in keys else 1
                self._shown = self._tabs[(self._tabs.index(self._shown) + step) % len(self._tabs)]
                self.page.bring_to_front()
            case "alt+arrowleft" | "alt+arrowright" if not self._ask(f"{_OURS}?.keptLastKey()"):
                self._move_in_history(-1 if "left" in keys else 1)
            case "f5" | "control+r" if not self._ask(f"{_OURS}?.keptLastKey()"):
                with suppress(Error):  # A server that has gone is found when the screen is taken.
                    self.page.reload(wait_until="commit")

    def _close_tab(self) -> None:
        if len(self._tabs) > 1:
            self.page.close()

    def _move_in_history(self, step: int) -> bool:
        """Go a page back or forward, and tell whether there was one."""
        history = self._shown.session.send("Page.getNavigationHistory")
        index, entries = history["currentIndex"] + step, history["entries"]
        if not 0 <= index < len(entries) or entries[index]["url"] == "about:blank":
            return False
        with suppress(Error):
            (self.page.go_back if step < 0 else self.page.go_forward)(wait_until="commit")
        return True

    def _ask(self, expression: str, tab: AttachedPage | None = None) -> Any:
        """Evaluate JavaScript of ours. A page that is being left or closed gives ``None``."""
        with suppress(Error):
            return evaluate((tab or self._shown).session, expression)
        return None

    def _outwait_motion(self) -> None:
        """Wait for what a script animates, which may leave no trace in the tree.

        A page that never came to rest the last time, such as one with a spinner, is given less time.
        """
        deadline = time.monotonic() + (_ENDLESS_MOTION_S if self._moves_endlessly else _LONGEST_MOTION_S)
        motion, self._motion, last = self._motion, "", None
        while motion and time.monotonic() < deadline:
            earlier, last = last, self.picture() if motion == "frames" else None
            if earlier is not None and last is not None and np.array_equal(earlier, last):
                motion = ""
            else:
                self.page.wait_for_timeout(_POLL_MS)
                motion = self._ask(f"{_OURS}?.motion()")
        self._moves_endlessly = motion == "frames"

    def _accept(self, dialog: Dialog) -> None:
        self.has_prompted |= dialog.type == "prompt"
        with suppress(Error):
            dialog.accept(dialog.default_value)

    def _note_request(self, request: Request) -> None:
        self.has_written |= request.method not in ("GET", "HEAD", "OPTIONS")

    def _note_response(self, response: Response) -> None:
        if response.request.is_navigation_request() and response.frame.parent_frame is None:
            self._statuses[response.frame.page] = response.status
