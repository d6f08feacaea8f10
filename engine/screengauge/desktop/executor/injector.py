"""Presses through XTest, which outlive the process that made them, and so are remembered."""

from collections.abc import Iterable
from typing import Any

from Xlib import X
from Xlib.display import Display as Connection
from Xlib.ext.xtest import fake_input

from screengauge.desktop.raw_input import LOCK_MASKS, keycode

Request = dict[str, Any]
Input = tuple[int, int]
"""A key or button: the type of its press event, and its code. The type of its release is the next."""

_BUTTONS = range(1, 11)


class Injector:
    def __init__(self) -> None:
        self.server = Connection()
        self._held: dict[Input, None] = {}
        self._locks_before: dict[str, int] = {}

    def inputs(self, request: Request) -> list[Input]:
        keys = [(X.KeyPress, keycode(self.server, name)[0]) for name in request.get("keys", ())]
        if unknown := [number for number in request.get("buttons", ()) if number not in _BUTTONS]:
            raise ValueError(f"there is no button {unknown[0]!r}; they are 1 to {_BUTTONS[-1]}")
        return keys + [(X.ButtonPress, number) for number in request.get("buttons", ())]

    def remember(self, request: Request) -> None:
        """Note what is about to be pressed, by this process or another."""
        self._held |= dict.fromkeys(self.inputs(request))
        for name in LOCK_MASKS.keys() & set(request.get("keys", ())):
            self._locks_before.setdefault(name, self._lock(name))

    def forget(self, request: Request) -> None:
        for each in self.inputs(request):
            self._held.pop(each, None)

    def press(self, request: Request) -> None:
        self.remember(request)
        self._send(self.inputs(request))

    def release(self, request: Request) -> None:
        self._send((kind + 1, code) for kind, code in reversed(self.inputs(request)))
        self.forget(request)

    def move(self, request: Request) -> None:
        x, y = (min(max(int(request[axis]), 0), 2**15 - 1) for axis in "xy")
        fake_input(self.server, X.MotionNotify, x=x, y=y)
        self.server.sync()

    def release_all(self) -> None:
        """Release all that is held, and put the locks back as they were."""
        self._send((kind + 1, code) for kind, code in reversed(self._held))
        self._held.clear()
        while self._locks_before:
            name, before = self._locks_before.popitem()
            if self._lock(name) != before:
                code = keycode(self.server, name)[0]
                self._send([(X.KeyPress, code), (X.KeyRelease, code)])

    def _lock(self, name: str) -> int:
        return int(self.server.screen().root.query_pointer().mask & LOCK_MASKS[name])

    def _send(self, events: Iterable[Input]) -> None:
        for kind, code in events:
            fake_input(self.server, kind, code)
        self.server.sync()
