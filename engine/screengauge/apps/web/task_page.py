"""A web page that an agent acts on, which can reach its own server and nothing else."""

import socket
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast
from urllib.parse import urljoin, urlsplit

from msgspec import structs

from screengauge.apps.app_file import AppFile
from screengauge.apps.snapshot import Snapshot
from screengauge.apps.web.addresses import origin_of
from screengauge.apps.web.dev_server import is_listening, serving
from screengauge.apps.web.page import WebPage
from screengauge.errors import AppError
from screengauge.geometry import Size
from screengauge.turns import Action

if TYPE_CHECKING:
    from playwright.sync_api import Browser, ProxySettings

    from screengauge.apps.web.login import Login
    from screengauge.apps.web.task_tab import TaskTab

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


class TaskPage(WebPage):
    """A browser that lasts for many episodes. Call ``serve``, and then ``open``.

    The arguments after ``file`` are the keys of a task file's ``[episodes]``.

    Attributes:
        address: The app's, once it is served.
        scratch: The folder of its server.
    """

    def __init__(self, file: AppFile, reach: Sequence[str], window: Size | None, draw_lists: bool) -> None:
        super().__init__(
            replace(file, settings=structs.replace(file.settings, network=bool(file.settings.network)))
        )
        self._server = self._stack.enter_context(ExitStack())
        # All that is not allowed is sent to a proxy at this port, which is ours and never listens.
        self._dead_end = self._stack.enter_context(socket.socket())
        self._dead_end.bind(("127.0.0.1", 0))
        self.address, self.scratch, self._seed, self._first_path = "", Path(), 0, ""
        self._reach, self._window, self._draw_lists = reach, window, draw_lists

    @property
    def is_open(self) -> bool:
        return self._tab is not None

    @property
    def has_written(self) -> bool:
        return self.is_open and self._acted_in.has_written

    @property
    def has_prompted(self) -> bool:
        return self.is_open and self._acted_in.has_prompted

    @property
    def is_elsewhere(self) -> bool:
        """Whether the page that is shown has another path than the one that the episode began at."""
        return urlsplit(self._acted_in.page.url).path != self._first_path

    def serve(self, file_for: Callable[[Path], AppFile]) -> None:
        """End the app's server, and start another. ``file_for`` is given its empty scratch folder."""
        self.stop_serving()
        folder = TemporaryDirectory(prefix="screengauge-", ignore_cleanup_errors=True)
        self.scratch = Path(self._server.enter_context(folder))
        self.address, self._login = self._server.enter_context(serving(file_for(self.scratch))), None

    def stop_serving(self) -> None:
        self._server.close()

    def open(self, page: str, seed: int) -> None:
        """Open a page in a new profile."""
        self._url, self._home, self._seed = urljoin(self.address, page), "", seed
        self.start(self._view)
        self._first_path = urlsplit(self._acted_in.page.url).path

    def reuse(self, page: str, may_stay: bool) -> None:
        """Load a page in the first tab. With ``may_stay``, one that is there is left as it is."""
        url, tab = urljoin(self.address, page), self._acted_in
        self._call(tab.close_other_tabs)
        if not (may_stay and tab.page.url == url):
            self._call(lambda: tab.open(url))
        self._first_path = urlsplit(tab.page.url).path

    def reload(self) -> None:
        tab = self._acted_in
        self._call(lambda: tab.open(tab.page.url))

    def snapshot(self) -> Snapshot:
        snapshot, tab = super().snapshot(), self._acted_in
        if not tab.page.url.startswith("chrome-error:"):
            return snapshot
        self.require_well()  # If it is, a link led out of the app, and is as if it did nothing.
        self._call(tab.go_back)
        return super().snapshot()

    def require_well(self) -> None:
        """Raise ``AppError`` if the server has failed, since a check might pass on its error page."""
        if self.address.startswith("http") and not is_listening(self.address):
            raise AppError(f"{self._file.source}: the server at {origin_of(self.address)} has gone")
        if (status := self._acted_in.status) >= 500:
            raise AppError(f"{self._file.source}: the server answered HTTP {status}")

    def received(self, sent: Action) -> list[Action] | None:
        return self._call(lambda: self._acted_in.received(sent))

    def ignored_click(self) -> bool:
        return self._call(self._acted_in.ignored_click)

    def value_of(self, source: str, as_truth: bool) -> object:
        return self._call(lambda: self._acted_in.value_of(source, as_truth))

    @property
    def _acted_in(self) -> "TaskTab":
        return cast("TaskTab", self._started())

    def _new_tab(self, browser: "Browser", login: "Login") -> "TaskTab":
        from screengauge.apps.web.task_tab import TabSettings, TaskTab

        settings = TabSettings(self._seed, self._proxy(), self._window, self._draw_lists)
        return TaskTab(browser, self._view, login, settings)

    def _proxy(self) -> "ProxySettings | None":
        if self._file.settings.network:
            return None
        addresses = [f"http://{each}" for each in self._reach]
        if self.address.startswith("http"):
            addresses.append(origin_of(self.address) if "[" not in self.address else self.address)
        allowed = ["<-loopback>"]  # The browser would otherwise let every port of this machine through.
        for parts in map(urlsplit, addresses):
            allowed += [parts.netloc, *(f"{name}:{parts.port}" for name in _LOOPBACK_NAMES)]
        return {"server": f"http://127.0.0.1:{self._dead_end.getsockname()[1]}", "bypass": ",".join(allowed)}
