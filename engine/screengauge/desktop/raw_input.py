"""What an X server says of its keys and buttons, whichever window has the focus or a grab."""

import struct
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from Xlib import XK, X
from Xlib.ext import ge, xinput

LOCK_MASKS = {"Caps_Lock": X.LockMask, "Num_Lock": X.Mod2Mask}
"""Keys whose effect outlasts their release."""


class RawEvent(NamedTuple):
    device: Literal["key", "button", "motion"]
    code: int
    down: bool
    source: int
    """The id of the device that made it."""


_KINDS: dict[int, tuple[Literal["key", "button", "motion"], bool]] = {
    xinput.RawKeyPress: ("key", True),
    xinput.RawKeyRelease: ("key", False),
    xinput.RawButtonPress: ("button", True),
    xinput.RawButtonRelease: ("button", False),
    xinput.RawMotion: ("motion", False),
}


def listen(server: Any) -> None:
    # python-xlib asks for XInput 2.0, under which a grab hides raw events.
    opcode = server.display.get_extension_major(xinput.extname)
    xinput.XIQueryVersion(display=server.display, opcode=opcode, major_version=2, minor_version=2)
    server.screen().root.xinput_select_events([(xinput.AllMasterDevices, sum(1 << kind for kind in _KINDS))])
    server.sync()


def events(server: Any) -> Iterator[Any]:
    """Yield the events that have arrived: each a ``RawEvent``, or one of the core protocol."""
    while server.pending_events():
        event = server.next_event()
        if event.type == ge.GenericEventCode and event.evtype in _KINDS:
            (device, down), (code, source) = _KINDS[event.evtype], struct.unpack_from("=6xIH", event.data)
            yield RawEvent(device, code, down, source)
        else:
            yield event


def keycode(server: Any, name: str) -> tuple[int, bool]:
    """Return the code for a keysym's name or a character, and whether Shift is needed to type it."""
    keysym = ord(name) if len(name) == 1 else XK.string_to_keysym(name) or -1
    for code, level in server.keysym_to_keycodes(keysym):
        return code, bool(level % 2)
    raise ValueError(f"there is no key {name!r}; keys have X's names, such as Escape, Return, Left and space")


def key_name(server: Any, code: int) -> str:
    return _names().get(server.keycode_to_keysym(code, 0), f"keycode {code}")


@cache
def _names() -> dict[int, str]:
    return {symbol: name[3:] for name, symbol in reversed(vars(XK).items()) if name.startswith("XK_")}
