"""Wait until a page has loaded what it is loading, and has stopped changing."""

import time
from contextlib import suppress

from playwright.sync_api import CDPSession, Error, Page, Request

from screengauge.apps.web.javascript import evaluate

_LONGEST_S = 10.0
_LONGEST_REQUEST_S = 3.0
"""A request that is open for longer is taken for a poll, which may never end."""
_QUIET = "window[Symbol.for('screengauge')]?.quiet({}) ?? new Promise(done => setTimeout(done, 20))"


class Traffic:
    """A page's open requests."""

    def __init__(self, page: Page, session: CDPSession) -> None:
        self._page, self._session, self._events = page, session, 0
        self._open: dict[Request, float] = {}
        page.on("request", self._began)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)

    def _began(self, request: Request) -> None:
        if request.resource_type not in ("eventsource", "media", "ping"):
            self._open[request] = time.monotonic()
            self._events += 1

    def _ended(self, request: Request) -> None:
        if self._open.pop(request, None):
            self._events += 1

    def forget(self) -> None:
        """Stop waiting for the requests of a page that is about to be left."""
        self._open.clear()

    def settle(self, patience_ms: int) -> None:
        """Return when the page is at rest, with no timeout of up to ``patience_ms`` pending."""
        started = time.monotonic()
        while (now := time.monotonic()) < started + _LONGEST_S:
            events, state = self._events, "loading"
            with suppress(Error):  # It went to another page meanwhile.
                state = evaluate(self._session, _QUIET.format(patience_ms))
            if self._page.is_closed():
                return
            is_loading = state == "loading" or any(
                now - began < _LONGEST_REQUEST_S or request.is_navigation_request()
                for request, began in self._open.items()
            )
            # A page that polls all the time is never free of requests for long.
            if not is_loading and (events == self._events or now > started + _LONGEST_REQUEST_S):
                return
