"""Serve a corpus for labelling, and drive its page in a real browser."""

import json
import threading
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect

from harness import start_screengauge, wait_until
from screengauge.collect.labelling.editor import LabelEditor
from screengauge.collect.labelling.server import open_server
from screengauge.corpus.loading import load_corpus

BOX = "Space Shift+ArrowRight Shift+ArrowDown Space"
"""From the middle of a frame, a box 32 pixels square."""


class Labelling:
    def __init__(self, browser, folder, stack):
        self._browser, self._folder, self._stack = browser, folder, stack
        self.server, self.address, self.faults = None, None, []

    def serve(self):
        self.address = self._stack.enter_context(served(self._folder, self.faults.append))
        return self.address

    def start_command(self, *options):
        """Serve with ``corpus label`` itself, which can be killed."""
        server = start_screengauge("corpus", "label", self._folder, "--by", "Ann", *options)
        self.server = self._stack.enter_context(server)
        self._stack.callback(self.server.terminate)
        self.address = self.server.stderr.readline().split()[1]
        return self.address

    def kill_command(self):
        self.server.terminate()
        self.server.wait()

    def tab(self, context=None):
        """Open the page, by default as another browser would."""
        if self.address is None:
            self.serve()
        page = (context or self._stack.enter_context(self._browser.new_context())).new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.goto(self.address)
        expect(page.locator("#picture[href]")).to_be_attached(timeout=60_000)
        return page


@contextmanager
def served(folder, say):
    """Serve a corpus from a thread, and give its address."""
    with open_server(LabelEditor(folder / "frames.jsonl", "Ann"), 0, False, say) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.address
        finally:
            server.shutdown()


@contextmanager
def labelling_of(browser, folder):
    with ExitStack() as stack:
        yield (made := Labelling(browser, folder, stack))
    assert made.faults == []


class SlowServer:
    """Holds the page's changes on their way to the server, until ``resume``."""

    def __init__(self, page, address="frames"):
        self._page, self._held, self._open = page, [], False
        page.route(f"**/{address}", self._arrive)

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


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def in_window(page, x, y):
    """Return where a point of the frame is in the window."""
    script = (
        "p => { const { x, y } = new DOMPoint(...p).matrixTransform(stage.getScreenCTM()); return [x, y]; }"
    )
    return page.evaluate(script, [x, y])


def click_at(page, x, y):
    page.mouse.click(*in_window(page, x, y))


def drag(page, start, end, button="left"):
    start, end = in_window(page, *start), in_window(page, *end)
    page.mouse.move(*start)
    page.mouse.down(button=button)
    page.mouse.move(*end)
    page.mouse.up(button=button)


def warns_on_leaving(page):
    return page.evaluate("!window.dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def on_disk(folder):
    return [json.loads(line) for line in (folder / "frames.jsonl").read_bytes().splitlines()]


def saved(page, folder):
    expect(page.locator("#status")).to_have_text("Saved", timeout=60_000)
    load_corpus(folder)
    return on_disk(folder)


def descriptions(frame):
    return [target["description"] for target in frame["targets"]]
