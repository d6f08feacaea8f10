"""Watch one window, or a fixed area, while a person plays. Nothing here can make input."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from Xlib.error import XError

from screengauge.collect.session_writer import SessionWriter
from screengauge.desktop.screen import Screen
from screengauge.desktop.windows import Window, WindowClosedError, connect
from screengauge.displays import Rectangle
from screengauge.errors import UsageError
from screengauge.execution.in_process import perceiver
from screengauge.options import Notify
from screengauge.protocol import Frame

_SETTLE_S, _POLL_S = 0.6, 0.05
"""How long the view must have been clear, since a compositor fades a window out after it has gone."""


class Screenshot(NamedTuple):
    pixels: NDArray[np.uint8]
    place: Rectangle


class AreaSource:
    """A fixed area of the screen to capture."""

    def __init__(self, screen: Screen, place: Rectangle) -> None:
        self.screen, self._place = screen, place

    def screenshot(self) -> Screenshot | str:
        """Take a screenshot, or return the reason why none can be taken."""
        return Screenshot(self.screen.grab(self._place), self._place)

    def rest(self, seconds: float) -> None:
        time.sleep(seconds)


class _WindowSource(AreaSource):
    """A window, captured only while it is in full view and has the focus."""

    def __init__(self, screen: Screen, window: Window) -> None:
        self.screen, self._window, self._clear_since = screen, window, time.monotonic()

    def screenshot(self) -> Screenshot | str:
        while not (obstacle := self._obstacle()) and time.monotonic() < self._clear_since + _SETTLE_S:
            time.sleep(_POLL_S)
        if obstacle:
            return obstacle
        try:
            place = self._window.place()
        except XError as error:
            raise WindowClosedError("the window was closed") from error
        if not self.screen.holds(place):
            return "the window is partly off the screen"
        pixels = self.screen.grab(place)
        # Something may have come between the look and the grab.
        return self._obstacle() or Screenshot(pixels, place)

    def rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 4 * _POLL_S))
            self._obstacle()

    def _obstacle(self) -> str | None:
        obstacle = self._window.obstacle()
        if self._window.disturbed() or obstacle:
            self._clear_since = time.monotonic()
            return obstacle or "windows are changing"
        return None


@contextmanager
def open_source(window: str | None, region: str | None, monitor: int | None) -> Iterator[AreaSource]:
    if [window, region, monitor].count(None) != 2:
        raise UsageError("say what to capture, with one of --window, --region and --monitor")
    with closing(Screen()) as screen:
        if window is not None:
            with closing(connect()) as server:
                yield _WindowSource(screen, Window.named(server, window))
        elif monitor is not None:
            if not 1 <= monitor <= len(screen.monitors):
                raise UsageError(f"--monitor: expected 1 to {len(screen.monitors)}, found {monitor}")
            yield AreaSource(screen, screen.monitors[monitor - 1])
        else:
            yield AreaSource(screen, _region(str(region), screen))


class CaptureLimits(NamedTuple):
    every_s: float
    most_change: float
    frames: int
    seconds: float


def record(
    source: AreaSource,
    corpus: Path,
    game: str,
    session: str | None,
    limits: CaptureLimits,
    agent: Path | None,
    say: Notify,
) -> int:
    """Add frames to a corpus, and return how many. What ``agent`` perceives is shown, never a label."""
    session = session or f"{game}-{datetime.now():%Y%m%d-%H%M%S}"
    writer, kept, paused = SessionWriter(corpus, game, session, "person", limits.most_change), 0, None
    with perceiver(agent, say) if agent else nullcontext() as perceive, suppress(KeyboardInterrupt):
        say("Capturing. Ctrl-C stops.")
        deadline, rest_s = time.monotonic() + limits.seconds, 0.0
        while kept < limits.frames and time.monotonic() < deadline:
            try:
                source.rest(rest_s)
                screenshot, rest_s = source.screenshot(), limits.every_s
            except WindowClosedError:
                say("The window was closed.")
                break
            if (reason := screenshot if isinstance(screenshot, str) else None) != paused:
                paused = reason
                say(f"Paused: {paused}." if paused else "Capturing again.")
            if isinstance(screenshot, Screenshot) and not writer.repeated(screenshot.pixels):
                name = writer.keep(screenshot.pixels, msgspec.to_builtins(screenshot.place))["id"]
                kept += 1
                marks = f": {len(perceive(Frame(screenshot.pixels)).marks)} marks" if perceive else ""
                say(f"Kept {name}{marks}.")
    return kept


def _region(text: str, screen: Screen) -> Rectangle:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError as error:
        raise UsageError(f"--region: expected LEFT,TOP,WIDTH,HEIGHT, found {text!r}") from error
    if min(width, height) < 1 or not screen.holds(place := Rectangle((left, top), (width, height))):
        whole = ",".join(map(str, (*screen.whole.origin, *screen.whole.size)))
        raise UsageError(f"--region: {text} is not within the screen, which is {whole}")
    return place
