"""A tab that an agent acts in. All of it runs on Playwright's thread."""

import json
import math
import time
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from playwright.sync_api import Browser, Dialog, Error, ProxySettings, Request, Response

from screengauge.apps.snapshot import Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.actions import send
from screengauge.apps.web.browser import script
from screengauge.apps.web.login import Login
from screengauge.apps.web.tab import Tab
from screengauge.turns import Action

_OURS = "window[Symbol.for('screengauge.episode')]"
_LONGEST_MOTION_S, _EMPTY_FOR_S, _POLL_MS = 2.0, 1.0, 30
_EVALUATE = """(async () => {{
    const given = await (0, eval)({source}), value = typeof given === "function" ? await given() : given;
    return {returned};
}})()"""


class TaskTab(Tab):
    """A tab with seeded chance, which accepts the browser's own dialogs.

    Attributes:
        has_written: Whether the page has sent a request that may change data.
        status: The HTTP status of the page that is shown.
    """

    def __init__(
        self, browser: Browser, view: View, login: Login, seed: int, proxy: ProxySettings | None
    ) -> None:
        scripts = script("episode") + script("seeded").replace("= SEED", f"= {seed % 2**32}") + login.script
        super().__init__(
            browser, view, login._replace(script=scripts), read_only=False, visible=False, proxy=proxy
        )
        self.has_written, self.status, self._has_acted = False, 200, False
        self.page.on("dialog", _accept)
        self.page.on("request", self._note_request)
        self.page.on("response", self._note_response)

    def open(self, url: str) -> None:
        self._empty_for_s = _EMPTY_FOR_S
        super().open(url)

    def snapshot(self, home: str) -> Snapshot:
        if self._has_acted:
            self._outwait_motion()
        self._has_acted = False
        snapshot = super().snapshot(home)
        self._empty_for_s = 0  # Only a page that has just been opened may be about to fill.
        return snapshot

    def act(self, action: Action) -> None:
        self._has_acted = True
        self.evaluate(f"{_OURS}?.listen()")
        send(action, self.page, self._view)
        if action.kind == "scroll":  # The page hears of a wheel only at its next frame.
            self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def received(self, sent: Action) -> list[Action] | None:
        """Describe the events that the page has had since ``sent``."""
        if (events := self.evaluate(f"{_OURS}?.heard()").get("value")) is None:
            return None
        scale, found = self._view.scale, []
        downs = [
            ((x * scale, y * scale), button + 1) for kind, x, y, button in events if kind == "pointerdown"
        ]
        ends = [(x * scale, y * scale) for kind, x, y, _ in events if kind in ("pointerup", "dragend")]
        if len(downs) == 2:
            found.append(Action("double_click", *downs[0]))
        elif downs and ends and math.dist(downs[0][0], ends[-1]) > 1:
            found.append(Action("drag", *downs[0], details={"to": list(ends[-1])}))
        elif downs:
            found.append(Action("click", *downs[0]))
        for dx, dy in ((x, y) for kind, x, y, _ in events if kind == "wheel"):
            found.append(Action("scroll", details={"dx": dx * scale, "dy": dy * scale}))
        if any(kind in ("keydown", "beforeinput") for kind, *_ in events) and sent.kind in ("type", "key"):
            entry = self.evaluate(f"{_OURS}?.entry()").get("value") if sent.kind == "type" else None
            text = sent.text if entry is None else _kept(sent.text, entry)
            found += [Action(sent.kind, text=text)] if text else []
        return found

    def ignored_click(self) -> bool:
        """Tell whether the last action was a click that the page has done nothing about."""
        return bool(self.evaluate(f"{_OURS}?.ignoredClick()").get("value"))

    def value_of(self, source: str, as_truth: bool) -> dict[str, Any]:
        """Evaluate a user's JavaScript, which may be statements, a promise or a function."""
        wrapped = _EVALUATE.format(
            source=json.dumps(source), returned="Boolean(value)" if as_truth else "value"
        )
        return self._send(wrapped)

    def evaluate(self, expression: str) -> dict[str, Any]:
        """Evaluate JavaScript of ours. A page that is being left gives no ``value``."""
        try:
            return self._send(expression)
        except Error:
            if self.page.is_closed():
                raise
            return {}

    def _send(self, expression: str) -> dict[str, Any]:
        """Give the ``value``, or what was ``thrown``."""
        options = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        answer = self._session.send("Runtime.evaluate", options)
        if details := answer.get("exceptionDetails"):
            thrown = details.get("exception", {})
            return {"thrown": str(thrown.get("description", thrown.get("value"))).partition("\n")[0]}
        return {"value": answer["result"].get("value")}

    def _outwait_motion(self) -> None:
        """Wait for what a script animates, which may leave no trace in the tree."""
        deadline, last = time.monotonic() + _LONGEST_MOTION_S, None
        while (motion := self.evaluate(f"{_OURS}?.motion()").get("value")) and time.monotonic() < deadline:
            if motion == "frames":
                earlier, last = last, self.picture()
                if earlier is not None and np.array_equal(earlier, last):
                    break
            self.page.wait_for_timeout(_POLL_MS)

    def _note_request(self, request: Request) -> None:
        self.has_written |= request.method not in ("GET", "HEAD", "OPTIONS")

    def _note_response(self, response: Response) -> None:
        if response.request.is_navigation_request() and response.frame == self.page.main_frame:
            self.status = response.status


def _kept(typed: str, entry: str) -> str:
    """Give as much of what was typed as a field holds. It may change the case and the punctuation."""
    letters = iter(entry.casefold())
    if "\n" in typed or all(letter in letters for letter in typed.casefold() if letter.isalnum()):
        return typed  # Enter may send the text and empty the field.
    blocks = SequenceMatcher(None, typed, entry, autojunk=False).get_matching_blocks()
    return "".join(typed[start : start + size] for start, _, size in blocks)


def _accept(dialog: Dialog) -> None:
    with suppress(Error):
        dialog.accept(dialog.default_value)
