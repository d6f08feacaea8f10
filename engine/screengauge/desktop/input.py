"""Mouse and keys through XTest. It takes only a private display, so it cannot reach the user's own."""

import time
from collections.abc import Callable

from Xlib import XK, X
from Xlib.display import Display as Connection
from Xlib.ext.xtest import fake_input

from screengauge.desktop.raw_input import keycode
from screengauge.desktop.xvfb import Display

_SPARE_CODES = (*range(136, 203), *range(208, 256))
"""The codes of media keys, which are lent to characters that the keyboard lacks. 203 to 207 are modifiers."""
_UNICODE_KEYSYMS = 0x1000000
_CONTROL_KEYS = {"\n": "Return", "\t": "Tab"}


class XTestInput:
    def __init__(self, display: Display) -> None:
        self.server = Connection(display.name)
        self._lent: dict[str, int] = {}
        # Or a stall between a press and its release would type the key several times.
        self.server.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)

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

    def hold(self, names: list[str], held_s: float) -> None:
        """Press keys as ``press`` does, and let them repeat while they are held."""
        self.server.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOn)
        try:
            self.press(names, held_s)
        finally:
            self.server.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)

    def type(self, text: str, wait: Callable[[], object], held_s: float = 0) -> None:
        """Type any text. ``wait`` returns once the program has dealt with the keys so far."""
        for character in text.replace("\r\n", "\n"):
            if character in _CONTROL_KEYS or " " <= character <= "~":
                self.press([_CONTROL_KEYS.get(character, character)], held_s)
                continue
            if character not in self._lent:
                if len(self._lent) == len(_SPARE_CODES):
                    wait()  # A program looks a code up when it handles the key, and not when it is sent.
                    self._lent.clear()
                self._lent[character] = _SPARE_CODES[len(self._lent)]
                keysym = ord(character) + (_UNICODE_KEYSYMS if ord(character) > 0xFF else 0)
                self.server.change_keyboard_mapping(self._lent[character], [(keysym, keysym)])
            self._send(X.KeyPress, [self._lent[character]])
            time.sleep(held_s)
            self._send(X.KeyRelease, [self._lent[character]])

    def close(self) -> None:
        self.server.close()

    def _send(self, event_type: int, codes: list[int]) -> None:
        for code in codes:
            fake_input(self.server, event_type, code)
        self.server.sync()
