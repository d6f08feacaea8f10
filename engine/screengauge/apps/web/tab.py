"""One page of a browser, with storage of its own, in one view. All of it runs on Playwright's thread."""

import time
from contextlib import suppress
from typing import NamedTuple

from playwright.sync_api import Browser, CDPSession, Error, Page, ProxySettings

from screengauge.apps.snapshot import Pixels, Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.actions import send
from screengauge.apps.web.browser import script
from screengauge.apps.web.cookies import FirstCookies
from screengauge.apps.web.login import Login
from screengauge.apps.web.screenshots import area_of, capture, decode
from screengauge.apps.web.settling import Traffic
from screengauge.apps.web.tree import SCRIPTS, take_snapshot
from screengauge.errors import NoScreenError
from screengauge.geometry import Size
from screengauge.turns import Action

_LOAD_TIMEOUT_MS = 60_000
_PATIENCE_MS, _EXPLORING_PATIENCE_MS = 1000, 250
_EMPTY_FOR_S, _ATTEMPTS, _TOOLBAR_HEIGHT = 3.0, 4, 140
_READ_STORAGE = "[location.origin, { ...localStorage }, { ...sessionStorage }]"
_RESTORE_STORAGE = """([origin, ...kept]) => origin === location.origin &&
    [localStorage, sessionStorage].forEach((store, i) => { store.clear(); Object.assign(store, kept[i]) })"""


class AttachedPage(NamedTuple):
    page: Page
    session: CDPSession
    traffic: Traffic


class Tab:
    """A fresh context and its page. With a ``window``, the page has that size and the view is its top left.

    Attributes:
        is_unused: Whether it is as it was when its last page was opened.
    """

    def __init__(
        self,
        browser: Browser,
        view: View,
        login: Login,
        *,
        read_only: bool,
        visible: bool,
        proxy: ProxySettings | None = None,
        window: Size | None = None,
    ) -> None:
        self._window, self._is_visible = window or Size(view.width, view.height), visible
        self._is_cropped = self._window != (view.width, view.height)
        self._view, self._patience_ms = view, _EXPLORING_PATIENCE_MS if read_only else _PATIENCE_MS
        self._context = browser.new_context(
            no_viewport=True,
            color_scheme=view.theme or "light",
            storage_state=login.state,
            service_workers="block" if read_only else "allow",
            accept_downloads=False,
            proxy=proxy,
        )
        self._context.add_init_script(
            script(*SCRIPTS) + (script("read_only") if read_only else "") + login.script
        )
        self._shown = self._attach(self._context.new_page())
        if not visible:
            self._context.on("page", self._note_new_page)
        self._cookies = FirstCookies(self.page) if read_only else None
        self._storage: object = None
        self._empty_for_s = _EMPTY_FOR_S
        self.is_unused = False

    @property
    def page(self) -> Page:
        return self._shown.page

    def open(self, url: str) -> None:
        """Load a page, with the storage that there was before any input. A read-only tab's cookies too."""
        if self._cookies:
            self._cookies.restore()
        if self._storage:
            with suppress(Error):
                self.page.evaluate(_RESTORE_STORAGE, self._storage)
                self.page.mouse.move(-1, -1)
        self._storage, self.is_unused = None, False
        self._shown.traffic.forget()
        try:
            is_same_document = "#" in url and url.partition("#")[0] == self.page.url.partition("#")[0]
            response = self.page.goto(url, wait_until="domcontentloaded", timeout=_LOAD_TIMEOUT_MS)
            if is_same_document:
                response = self.page.reload(wait_until="domcontentloaded", timeout=_LOAD_TIMEOUT_MS)
        except Error as error:
            if self.page.is_closed():
                raise
            cause = error.message.partition("\n")[0].removeprefix("Page.goto: ").partition(" at ")[0]
            self._shown.traffic.settle(0)  # The browser's own error page would interrupt the next load.
            remedy = "check the address, and that its server is running"
            if (
                "HTTP_RESPONSE_CODE" in cause or "AUTH" in cause
            ):  # The browser gives no status for an empty answer.
                cause, remedy = "it answered with an HTTP error", "check the address, or give a login script"
            raise NoScreenError(f"cannot open {url} ({cause}); {remedy}") from None
        if response and response.status >= 400:
            remedy = (
                "give its app file a login script" if response.status in (401, 403) else "check the address"
            )
            raise NoScreenError(f"{url} answered HTTP {response.status}; {remedy}")
        self.is_unused = True

    def picture(self) -> Pixels:
        corner = (0, 0) if self._is_cropped else None
        return decode(capture(self._shown.session, self._view, corner), self._view).pixels

    def snapshot(self, home: str) -> Snapshot:
        started, failures = time.monotonic(), 0
        while True:
            self._shown.traffic.settle(self._patience_ms)
            try:
                snapshot = take_snapshot(self.page, self._shown.session, self._view, home)
            except Error:  # It, or a frame in it, went to another page meanwhile.
                if self.page.is_closed():
                    raise NoScreenError("the page was closed") from None
                if (failures := failures + 1) == _ATTEMPTS:
                    raise
                continue
            is_still_empty = not snapshot.controls and len(snapshot.lines) < 2 and snapshot.exhaustive
            if not is_still_empty or time.monotonic() > started + self._empty_for_s:
                return snapshot
            self.page.wait_for_timeout(200)

    def act(self, action: Action) -> None:
        if self._cookies:
            self._cookies.remember()
        if self._storage is None:
            with suppress(Error):
                self._storage = self.page.evaluate(_READ_STORAGE)
        self.is_unused = False
        send(action, self.page, self._view)

    def close(self) -> None:
        with suppress(Error):
            self._context.close()

    def _attach(self, page: Page) -> AttachedPage:
        """Give a page its size, and watch its requests."""
        # A screenshot has the scale only if its own session sets it.
        session, view = self._context.new_cdp_session(page), self._view
        if self._is_visible:
            window = session.send("Browser.getWindowForTarget")["windowId"]
            bounds = {"width": view.width, "height": view.height + _TOOLBAR_HEIGHT}
            session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})
        screen = {"screenWidth": view.width, "screenHeight": view.height, "deviceScaleFactor": view.scale}
        size: dict[str, object] = {
            "width": self._window.width,
            "height": self._window.height,
            "mobile": False,
        }
        if self._is_cropped:  # Then the rest is not drawn.
            size["viewport"] = area_of(view, (0, 0))
        session.send("Emulation.setDeviceMetricsOverride", size | screen)
        return AttachedPage(page, session, Traffic(page, session))

    def _note_new_page(self, page: Page) -> None:
        with suppress(Error):
            page.close()
