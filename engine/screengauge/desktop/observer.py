"""What input reached a private display, read from its server alone."""

import select
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from Xlib import X
from Xlib.display import Display as Connection

from screengauge.desktop import raw_input
from screengauge.desktop.xvfb import Display


class Seen(NamedTuple):
    time_s: float
    """On ``time.perf_counter``, when the observer heard of it."""
    event: Literal["down", "up", "move"]
    input: str
    """Such as "w", "button 8" or "Caps_Lock (locked)"."""
    source: int | None = None


class Observer:
    """A button over 5 is in no core state, so buttons are followed by their raw events."""

    def __init__(self, display: Display) -> None:
        self.server = Connection(display.name)
        raw_input.listen(self.server)
        self.held: set[str] = set()
        self.pointer, self._locks = self._state()

    def watch(self, patience_s: float = 0) -> list[Seen]:
        """All since it was last asked. It waits that long for something to happen."""
        if not self.server.pending_events():
            select.select([self.server], [], [], max(patience_s, 0))
        seen: list[Seen] = []
        while True:
            seen += self._events()
            pointer, locks = self._state()
            if not self.server.pending_events():
                break
        now = time.perf_counter()
        seen += [Seen(now, "move", "pointer")] * (pointer != self.pointer)  # A warp makes no raw event.
        seen += [Seen(now, "down" if name in locks else "up", name) for name in sorted(locks ^ self._locks)]
        self.pointer, self._locks = pointer, locks
        for each in seen:
            (self.held.add if each.event == "down" else self.held.discard)(each.input)
        return seen

    def close(self) -> None:
        self.server.close()

    def _events(self) -> Iterator[Seen]:
        for event in raw_input.events(self.server):
            now = time.perf_counter()
            if isinstance(event, raw_input.Raw) and event.device == "motion":
                yield Seen(now, "move", "pointer", event.source)
            elif isinstance(event, raw_input.Raw):
                key = event.device == "key"
                name = raw_input.key_name(self.server, event.code) if key else f"button {event.code}"
                yield Seen(now, "down" if event.down else "up", name, event.source)
            elif X.KeyPress <= event.type <= X.MotionNotify and event.send_event:
                yield Seen(now, "move", "an event sent straight to the window")

    def _state(self) -> tuple[tuple[int, int], set[str]]:
        pointer = self.server.screen().root.query_pointer()
        locks = {f"{name} (locked)" for name, mask in raw_input.LOCK_MASKS.items() if pointer.mask & mask}
        return (pointer.root_x, pointer.root_y), locks
