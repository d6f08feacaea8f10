"""Turn an action into a page's mouse and key events."""

import re
from typing import Annotated, Literal

import msgspec
from playwright.sync_api import Error, Page

from screengauge.apps.keys import split_keys
from screengauge.apps.views import View
from screengauge.errors import UsageError
from screengauge.turns import Action

_BUTTONS: dict[int, Literal["left", "middle", "right"]] = {1: "left", 2: "middle", 3: "right"}
_DRAG_STEPS, _LONGEST_WAIT_S = 8, 600
_MODIFIERS = ("Control", "Shift", "Alt", "Meta")
_KEY_NAMES = {
    **{name.lower(): name for name in (*_MODIFIERS, "Enter", "Escape", "Tab", "Space")},
    **{name.lower(): name for name in ("Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown")},
    **{
        f"{start}{way.lower()}": f"Arrow{way}"
        for way in ("Up", "Down", "Left", "Right")
        for start in ("", "arrow")
    },
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    **dict.fromkeys(("super", "cmd", "win"), "Meta"),
    **{"ctrl": "Control", "return": "Enter", "esc": "Escape", "del": "Delete", "plus": "+", "minus": "-"},
}
"""What a browser calls the keys that X and people name otherwise."""


_Distance = Annotated[float, msgspec.Meta(ge=-1e7, le=1e7)]


class _Details(msgspec.Struct):
    dx: _Distance = 0
    dy: _Distance = 0
    to: tuple[float, float] | None = None
    seconds: float = 1


def key_combination(text: str) -> str:
    """Spell keys such as ``ctrl+Left`` as a browser does."""
    names = split_keys(text)
    return "+".join(_KEY_NAMES.get(re.sub(r"_[lr]$|_", "", each.lower()), each) for each in names)


def send(action: Action, page: Page, view: View) -> None:
    try:
        _send(action, msgspec.convert(action.details, _Details), page, view)
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"cannot carry out {action}: {error}") from error
    except Error as error:
        if "Unknown key" not in error.message:
            raise
        for name in set(key_combination(action.text).split("+")) & set(_MODIFIERS):
            page.keyboard.up(name)  # Playwright has left it down.
        raise UsageError(f"cannot carry out {action}: there is no such key") from error


def _send(action: Action, details: _Details, page: Page, view: View) -> None:
    def place(point: tuple[float, float] | None) -> tuple[float, float]:
        if point is None or not (
            0 <= point[0] < view.frame_size.width and 0 <= point[1] < view.frame_size.height
        ):
            raise ValueError(f"expected a point inside the {view.frame_size} frame")
        return point[0] / view.scale, point[1] / view.scale

    if not (button := _BUTTONS.get(action.button)):
        raise ValueError("a button is 1, 2 or 3")
    match action.kind:
        case "move":
            page.mouse.move(*place(action.point))
        case "click":
            page.mouse.click(*place(action.point), button=button)
        case "double_click":
            page.mouse.dblclick(*place(action.point), button=button)
        case "drag":
            start, end = place(action.point), place(details.to)
            page.mouse.move(*start)
            page.mouse.down(button=button)
            page.mouse.move(*end, steps=_DRAG_STEPS)
            page.mouse.up(button=button)
        case "scroll":
            if action.point:
                page.mouse.move(*place(action.point))
            page.mouse.wheel(details.dx / view.scale, details.dy / view.scale)
        case "type":
            page.keyboard.type(action.text)
        case "key":
            page.keyboard.press(key_combination(action.text))
        case "wait":
            page.wait_for_timeout(1000 * min(max(details.seconds, 0), _LONGEST_WAIT_S))
        case _:
            raise ValueError("there is no such kind of action")
