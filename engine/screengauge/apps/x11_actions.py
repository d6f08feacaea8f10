"""Turn an action into the mouse and key events of a private display."""

import math
import time
from collections.abc import Callable
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from screengauge.apps.keys import split_keys
from screengauge.apps.views import View
from screengauge.desktop.input import XTestInput
from screengauge.errors import UsageError
from screengauge.geometry import FrameBox
from screengauge.turns import Action

_NOTCH_PX = 120
"""The pixels that one notch of the wheel is taken to scroll. Each program has its own idea."""
_MOST_NOTCHES, _DRAG_STEPS = 200, 6
_KEY_NAMES = {
    **dict.fromkeys(("ctrl", "control"), "Control_L"),
    **dict.fromkeys(("meta", "super", "cmd", "win"), "Super_L"),
    **dict.fromkeys(("enter", "return"), "Return"),
    **dict.fromkeys(("esc", "escape"), "Escape"),
    **dict.fromkeys(("del", "delete"), "Delete"),
    **{name.lower(): f"{name}_L" for name in ("Shift", "Alt")},
    **{name.lower(): name for name in ("BackSpace", "Tab", "space", "Home", "End", "Insert")},
    **{f"page{way.lower()}": f"Page_{way}" for way in ("Up", "Down")},
    **{f"{start}{way.lower()}": way for way in ("Up", "Down", "Left", "Right") for start in ("", "arrow")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}
"""What browsers and people call the keys that X names otherwise."""


class Pace(NamedTuple):
    """How long the pointer rests before a press, and how long that lasts. Each is over a game's frame."""

    hover_s: float = 0.06
    held_s: float = 0.05


class _Details(msgspec.Struct):
    dx: float = 0
    dy: float = 0
    to: tuple[float, float] | None = None
    times: Annotated[int, Meta(ge=1, le=50)] = 1
    seconds: Annotated[float, Meta(ge=0, le=600)] | None = None
    """How long a wait lasts, or a key is held."""


class ActionSender:
    """Sends actions to a display. ``wait`` returns once the program has dealt with the input so far."""

    def __init__(self, xtest: XTestInput, view: View, pace: Pace, wait: Callable[[], object]) -> None:
        self._xtest, self._view, self._pace, self._wait = xtest, view, pace, wait

    def send(self, action: Action) -> None:
        try:
            self._send(action, msgspec.convert(action.details, _Details))
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            # What was to be typed may be a password.
            raise UsageError(f"cannot carry out {action.kind}: {error}") from error

    def _send(self, action: Action, details: _Details) -> None:
        xtest, held_s = self._xtest, self._pace.held_s
        if not 1 <= action.button <= 9:
            raise ValueError("a button is from 1 to 9")
        match action.kind:
            case "move":
                self._point_at(action.point)
            case "click" | "double_click":
                self._point_at(action.point)
                times = 2 if action.kind == "double_click" else details.times
                for _ in range(times):
                    xtest.click(action.button, held_s / times)
                    time.sleep(held_s / times)
            case "drag":
                points = np.linspace(self._pixel(action.point), self._pixel(details.to), _DRAG_STEPS)
                self._point_at(action.point)
                xtest.button(action.button, True)
                for x, y in points.round().astype(int).tolist():
                    xtest.move(x, y)
                    time.sleep(held_s)
                xtest.button(action.button, False)
            case "scroll":
                if action.point:
                    self._point_at(action.point)
                for distance, back, forward in ((details.dy, 4, 5), (details.dx, 6, 7)):
                    for _ in range(min(math.ceil(abs(distance) / _NOTCH_PX), _MOST_NOTCHES)):
                        xtest.click(forward if distance > 0 else back)
            case "type":
                xtest.type(action.text, self._wait, held_s / 3)
            case "key" if details.seconds is not None:
                xtest.hold(key_names(action.text), details.seconds)
            case "key":
                xtest.press(key_names(action.text), held_s)
            case "wait":
                time.sleep(1 if details.seconds is None else details.seconds)
            case _:
                raise ValueError(
                    "the actions are click, double_click, move, type, key, scroll, drag and wait"
                )

    def _pixel(self, point: tuple[float, float] | None) -> tuple[int, int]:
        if point is None:
            raise ValueError("it needs a point")
        if not FrameBox(0, 0, *self._view.frame_size).holds(point):
            raise ValueError(f"({point[0]:g}, {point[1]:g}) is outside the {self._view.frame_size} screen")
        return math.floor(point[0]), math.floor(point[1])

    def _point_at(self, point: tuple[float, float] | None) -> None:
        x, y = self._pixel(point)
        for nudge in (1, 0):  # Some programs heed a pointer only once it has moved within a control.
            self._xtest.move(x + nudge, y)
        time.sleep(self._pace.hover_s)


def key_names(text: str) -> list[str]:
    """Give X's names for keys that are joined by +."""
    return [_KEY_NAMES.get(name.lower(), name) for name in split_keys(text)]
