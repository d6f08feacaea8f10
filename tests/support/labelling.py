"""Serve a corpus with ``corpus label``, and drive its page in a real browser."""

import json
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect

from harness import start_screengauge, wait_until
from screengauge.corpus.loading import load_corpus

BOX = "Space Shift+ArrowRight Shift+ArrowDown Space"
"""From the middle of a frame, a box 32 pixels square."""


class Labelling:
    def __init__(self, browser, folder, stack):
        self._browser, self._folder, self._stack = browser, folder, stack
        self.server, self.address, self.faults = None, None, []

    def serve(self, *options):
        server = start_screengauge("corpus", "label", self._folder, "--by", "Ann", *options)
        self.server = self._stack.enter_context(server)
        self._stack.callback(self.server.terminate)
        self.address = self.server.stderr.readline().split()[1]
        return self.address

    def tab(self):
        if self.address is None:
            self.serve()
        page = self._stack.enter_context(self._browser.new_context()).new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.goto(self.address)
        expect(page.locator("#name")).to_contain_text("1 of")
        return page


@contextmanager
def labelling_of(browser, folder):
    with ExitStack() as stack:
        yield (made := Labelling(browser, folder, stack))
    assert made.faults == []


class SlowServer:
    """Holds the page's changes on their way to the server, until ``resume``."""

    def __init__(self, page):
        self._page, self._held, self._open = page, [], False
        page.route("**/frames", self._arrive)

    def _arrive(self, route):
        if self._open or route.request.method != "POST":
            route.continue_()
        else:
            self._held.append(route)

    def wait(self):
        # Playwright calls `_arrive` only during a call of its own.
        wait_until(lambda: self._page.evaluate("true") and self._held)
        return self._held[0]

    def resume(self):
        self.wait()
        self._open = True
        self._held.pop().continue_()


def keys(page, *presses):
    """A string is keys with spaces between, and a list holds text to type, which Enter follows."""
    for press in presses:
        if isinstance(press, list):
            page.keyboard.type(press[0])
        for key in press.split() if isinstance(press, str) else ["Enter"]:
            page.keyboard.press(key)


def on_disk(folder):
    return [json.loads(line) for line in (folder / "frames.jsonl").read_bytes().splitlines()]


def saved(page, folder):
    expect(page.locator("#status")).to_have_text("Saved", timeout=60_000)
    load_corpus(folder)
    return on_disk(folder)


def descriptions(frame):
    return [target["description"] for target in frame["targets"]]
