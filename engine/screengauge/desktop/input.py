"""Mouse and keys through XTest. It takes only a private display, so it cannot reach the user's own."""

import time

from Xlib import XK, X
from Xlib.display import Display as Connection
from Xlib.ext.xtest import fake_input

from screengauge.desktop.raw_input import keycode
from screengauge.desktop.xvfb import Display


class XTestInput:
    def __init__(self, display: Display) -> None:
        self.server = Connection(display.name)

    def move(self, x: int, y: int) -> None:
        fake_input(self.server, X.MotionNotify, x=x, y=y)
        self.server.sync()

    def button(self, number: int, down: bool) -> None:
        self._send(X.ButtonPress if down else X.ButtonRelease, [number])

    def click(self, number: int = 1, held_s: float = 0) -> None:
        self.button(number, True)
        time.sleep(held_s)
        self.button(number, False)

    def press(self, names: list[str], held_s: float) -> None:
        """Press keys together, and release them. A key is an X keysym's name, or a character."""
        codes: list[int] = []
        for code, shifted in (keycode(self.server, name) for name in names):
            codes += [self.server.keysym_to_keycode(XK.XK_Shift_L), code] if shifted else [code]
        self._send(X.KeyPress, codes)
        time.sleep(held_s)
        self._send(X.KeyRelease, codes[::-1])

    def close(self) -> None:
        self.server.close()

    def _send(self, event_type: int, codes: list[int]) -> None:
        for code in codes:
            fake_input(self.server, event_type, code)
        self.server.sync()
