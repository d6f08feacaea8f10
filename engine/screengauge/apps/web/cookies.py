"""Undo the cookies that exploring sets, so that a screen does not depend on what was tried before it."""

from typing import Any

from playwright.sync_api import Page


class FirstCookies:
    """The cookies that a tab has after its first page, which may itself have given it a session."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._first: list[Any] | None = None

    def remember(self) -> None:
        """Note the cookies, unless they are noted already or no page has been opened."""
        if self._first is None and self._page.url != "about:blank":
            self._first = _readable(self._page.context.cookies())

    def restore(self) -> None:
        """Put them back. Those that scripts cannot read are left alone, as they hold the session."""
        self.remember()
        if self._first is None:
            return
        current: list[Any] = self._page.context.cookies()
        if _readable(current) != self._first:
            self._page.context.clear_cookies()
            self._page.context.add_cookies([*self._first, *(each for each in current if each["httpOnly"])])


def _readable(cookies: list[Any]) -> list[Any]:
    return [each for each in cookies if not each["httpOnly"]]
