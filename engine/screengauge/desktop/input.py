"""Mouse and keys through XTest. It takes only a private display, so it cannot reach the user's own."""

import time

from Xlib import XK, X
from Xlib.display import Display as Connection
from Xlib.ext.xtest import fake_input

from screengauge.desktop.raw_input import keycode
from screengauge.desktop.xvfb import Display


class Hands:
    def __init__(self, display: Display) -> None:
        self.server = Connection(display.name)

    def move(self, x: int, y: int) -> None:
        fake_input(self.server, X.MotionNotify, x=x, y=y)
        self.server.sync()

    def button(self, number: int, down: bool) -> None:
        fake_input(self.server, X.ButtonPress if down else X.ButtonRelease, number)
        self.server.sync()

    def click(self, number: int = 1, held_s: float = 0) -> None:
        self.button(number, True)
        time.sleep(held_s)
        self.button(number, False)

    def press(self, names: list[str], held_s: float) -> None:
        """Together. A key is an X keysym's name, or a character."""
        codes = [code for name in names for code in self._codes(name)]
        for code in codes:
            fake_input(self.server, X.KeyPress, code)
        self.server.sync()
        time.sleep(held_s)
        for code in reversed(codes):
            fake_input(self.server, X.KeyRelease, code)
        self.server.sync()

    def close(self) -> None:
        self.server.close()

    def _codes(self, name: str) -> list[int]:
        code, shifted = keycode(self.server, name)
        return [self.server.keysym_to_keycode(XK.XK_Shift_L)] * shifted + [code]
