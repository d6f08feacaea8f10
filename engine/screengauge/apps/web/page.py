"""A web page as an app."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urldefrag, urljoin, urlsplit

import psutil

from screengauge.apps.app_file import AppFile
from screengauge.apps.base import App
from screengauge.apps.snapshot import Pixels, Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.addresses import is_within, origin_of, page_of
from screengauge.apps.web.browser import launch, start_playwright
from screengauge.apps.web.dev_server import serving
from screengauge.errors import AppError, NoScreenError, ScreengaugeError, first_few
from screengauge.turns import Action

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Playwright

    from screengauge.apps.web.login import Login
    from screengauge.apps.web.request_filter import RequestFilter
    from screengauge.apps.web.tab import Tab

T = TypeVar("T")

ANSWER_TIMEOUT_S = 45.0
_LOAD_TIMEOUT_S, _CLOSE_TIMEOUT_S = 240.0, 5.0


class WebPage(App):
    """A page in a Chromium of its own, and the server that its file names.

    Playwright has a thread to itself. So this works beside an event loop, as in a notebook, and a page that
    hangs can be given up.
    """

    def __init__(self, file: AppFile) -> None:
        self._file, self._thread, self._stack = file, ThreadPoolExecutor(1), ExitStack()
        self._url = self._home = ""
        self._view, self._is_read_only, self._is_visible = file.view, False, False
        self._is_confined = False
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._process: psutil.Process | None = None
        self._login: Login | None = None
        self._filter: RequestFilter | None = None
        self._tab: Tab | None = None
        self._twin: WebPage | None = None
        self._opened, self._scale = "", 0.0
        self._running: Future[Any] | None = None

    def confine(self, *, allow_changes: bool) -> None:
        self._is_confined, self._is_read_only = True, not allow_changes

    def use_window(self) -> None:
        self._is_visible = True

    def start(self, view: View) -> None:
        self._view = view
        self._playwright = self._playwright or self._call(start_playwright)
        self._url = self._url or self._stack.enter_context(serving(self._file))
        self._call(self._start, _LOAD_TIMEOUT_S)

    def reset(self) -> None:
        self.start(self._view)

    def visit(self, page: str) -> None:
        url = urljoin(self._home, page)
        if not (self._started().is_unused and url == self._opened):
            self._opened = url
            self._call(lambda: self._started().open(url), _LOAD_TIMEOUT_S)

    def picture(self) -> Pixels:
        return self._call(self._started().picture)

    def snapshot(self) -> Snapshot:
        snapshot = self._call(lambda: self._started().snapshot(self._home))
        if self._is_confined and not is_within(urljoin(self._home, snapshot.place), self._home):
            raise NoScreenError(f"the app has left {origin_of(self._home)}")
        return snapshot

    def act(self, action: Action) -> None:
        timeout_s = None if action.kind == "wait" else ANSWER_TIMEOUT_S + len(action.text) / 10
        self._call(lambda: self._started().act(action), timeout_s)

    def evaluate(self, expression: str) -> object:
        """Give the value of some JavaScript in the page."""
        return self._call(lambda: self._started().page.evaluate(expression))

    def landing_page(self) -> str | None:
        if self._login and self._login.url and is_within(self._login.url, self._home):
            return page_of(self._login.url, self._home)
        return None

    def twin(self) -> "WebPage":
        """Give another browser, on the same server and with the same login."""
        if self._twin is None:
            self._twin = twin = WebPage(self._file)
            twin._url, twin._login, twin._is_read_only = self._url, self._login, self._is_read_only
            twin._is_confined = self._is_confined
            self._stack.callback(twin.close)
        return self._twin

    def notes(self) -> list[str]:
        filters = (each._filter for each in (self, self._twin) if each)
        if not (held := sum((each.held_back for each in filters if each), Counter[str]())):
            return []
        requests = first_few([request for request, _ in held.most_common(5)])
        remedy = "If one only reads, list it in the app file's allow."
        return [
            f"Requests held back, as they could change data: {held.total():,}, such as {requests}. {remedy}"
        ]

    def close(self) -> None:
        with self._stack, self._thread:
            if self._running and not self._running.done():  # It was interrupted.
                self._kill()
            with suppress(AppError):
                self._call(self._stop, _CLOSE_TIMEOUT_S)

    def _start(self) -> None:
        from screengauge.apps.web.login import Login, log_in

        settings, url = (
            self._file.settings,
            self._url if urlsplit(self._url).path else urljoin(self._url, "/"),
        )
        if self._tab:
            self._tab.close()
        if self._browser and self._scale != self._view.scale:
            self._browser.close()
        is_new = self._browser is None or not self._browser.is_connected()
        browser = self._launch() if is_new or self._browser is None else self._browser
        if self._login is None:
            self._login = (
                log_in(self._file.folder / settings.login, browser, url) if settings.login else Login()
            )
        if self._is_confined and is_new:
            self._attach_filter(browser, url)
        self._tab = self._new_tab(browser, self._login)
        self._home, self._opened = self._home or url, url
        self._arrive(self._tab, url)

    def _new_tab(self, browser: "Browser", login: "Login") -> "Tab":
        from screengauge.apps.web.tab import Tab

        return Tab(browser, self._view, login, read_only=self._is_read_only, visible=self._is_visible)

    def _launch(self) -> "Browser":
        assert self._playwright is not None
        network = self._file.settings.network is not False
        self._scale = self._view.scale
        self._browser = launch(self._playwright, self._scale, network=network, visible=self._is_visible)
        processes = self._browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        with suppress(psutil.Error):
            self._process = psutil.Process(
                next(each["id"] for each in processes if each["type"] == "browser")
            )
        return self._browser

    def _attach_filter(self, browser: "Browser", url: str) -> None:
        from screengauge.apps.web.request_filter import RequestFilter

        allow = self._file.settings.allow if self._is_read_only else ("*",)
        self._filter = self._filter or RequestFilter(url, allow)
        self._filter.asked = {urldefrag(urljoin(url, page)).url for page in ("", *self._file.settings.pages)}
        self._filter.attach(browser)

    def _arrive(self, tab: "Tab", url: str) -> None:
        """Open the first page. The app's origin is where that leads, if it is the same site."""
        if self._filter:
            self._filter.is_arriving = True
        try:
            tab.open(url)
        finally:
            if self._filter:
                self._filter.is_arriving = False
        if is_within(landed := tab.page.url, self._home):
            return
        if len({(urlsplit(each).hostname or "").removeprefix("www.") for each in (url, landed)}) > 1:
            remedy = "give that address instead, or an app file with a login script"
            raise AppError(f"{url} leads to {origin_of(landed)}; {remedy}")
        self._home = landed
        if self._filter:
            self._filter.home = landed

    def _stop(self) -> None:
        with ExitStack() as stack:
            if self._playwright:
                stack.callback(self._playwright.stop)
            if self._browser:
                self._browser.close()

    def _started(self) -> "Tab":
        if self._tab is None:
            raise AppError(f"{self._file.source} has not been started")
        return self._tab

    def _call(self, function: Callable[[], T], timeout_s: float | None = ANSWER_TIMEOUT_S) -> T:
        self._running = running = self._thread.submit(function)
        try:
            return running.result(timeout_s)
        except TimeoutError:
            self._kill()
            raise AppError(f"{self._file.source}: the page has not answered in {timeout_s:g} s") from None
        except ScreengaugeError:
            raise
        except Exception as error:
            if not type(error).__module__.startswith("playwright") and "Connection closed" not in str(error):
                raise
            cause = str(error).partition("\n")[0]
            if self._is_visible and self._tab:
                raise NoScreenError("the window was closed") from error
            advice = "; --watch needs a desktop" if self._is_visible else ""
            raise AppError(f"{self._file.source}: the browser failed ({cause}){advice}") from error

    def _kill(self) -> None:
        if self._process:
            with suppress(psutil.Error):
                self._process.kill()
