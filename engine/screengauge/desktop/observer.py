"""What input reached a private display, read from its server alone."""

import select
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from Xlib import X
from Xlib.display import Display as Connection

from screengauge.desktop import raw_input
from screengauge.desktop.xvfb import Display


class InputEvent(NamedTuple):
    time_s: float
    """When the observer heard of it, on ``time.perf_counter``."""
    event: Literal["down", "up", "move"]
    input: str
    """Its name, such as "w", "button 8" or "Caps_Lock (locked)"."""
    source: int | None = None


class Observer:
    """A log of a display's input. It follows buttons by raw events, as one over 5 is in no core state."""

    def __init__(self, display: Display) -> None:
        self.server = Connection(display.name)
        raw_input.listen(self.server)
        self.held: set[str] = set()
        self.pointer, self._locks = self._state()

    def watch(self, timeout_s: float = 0) -> list[InputEvent]:
        """Return the events since the last call, waiting up to ``timeout_s`` for one."""
        if not self.server.pending_events():
            select.select([self.server], [], [], max(timeout_s, 0))
        seen: list[InputEvent] = []
        while True:
            seen += self._events()
            pointer, locks = self._state()
            if not self.server.pending_events():
                break
        now = time.perf_counter()
        if pointer != self.pointer:  # A warp makes no raw event.
            seen.append(InputEvent(now, "move", "pointer"))
        for name in sorted(locks ^ self._locks):
            seen.append(InputEvent(now, "down" if name in locks else "up", name))
        self.pointer, self._locks = pointer, locks
        for each in seen:
            if each.event == "down":
                self.held.add(each.input)
            else:
                self.held.discard(each.input)
        return seen

    def close(self) -> None:
        self.server.close()

    def _events(self) -> Iterator[InputEvent]:
        for event in raw_input.events(self.server):
            now = time.perf_counter()
            if isinstance(event, raw_input.RawEvent) and event.device == "motion":
                yield InputEvent(now, "move", "pointer", event.source)
            elif isinstance(event, raw_input.RawEvent):
                key = event.device == "key"
                name = raw_input.key_name(self.server, event.code) if key else f"button {event.code}"
                yield InputEvent(now, "down" if event.down else "up", name, event.source)
            elif X.KeyPress <= event.type <= X.MotionNotify and event.send_event:
                yield InputEvent(now, "move", "an event sent straight to the window")

    def _state(self) -> tuple[tuple[int, int], set[str]]:
        pointer = self.server.screen().root.query_pointer()
        locks = {f"{name} (locked)" for name, mask in raw_input.LOCK_MASKS.items() if pointer.mask & mask}
        return (pointer.root_x, pointer.root_y), locks
