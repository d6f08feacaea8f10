"""Describe the input events that a page has had as the actions that they amount to."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from typing import NamedTuple

from screengauge.turns import Action


class PageEvent(NamedTuple):
    """An event as ``episode.js`` notes it. ``x`` and ``y`` are a place or a wheel's turn, in CSS pixels."""

    kind: str
    x: float
    y: float
    button: int


def actions_of(events: Sequence[PageEvent], sent: Action, scale: float, letters: list[str]) -> list[Action]:
    """Give what arrived of ``sent``, in frame pixels. Any keys are taken to be its own.

    ``letters`` are the texts in which typing must show: the keys that arrived, and what their field holds.
    """

    def points(*kinds: str) -> list[tuple[float, float]]:
        return [(each.x * scale, each.y * scale) for each in events if each.kind in kinds]

    downs, ends, found = points("pointerdown"), points("pointerup", "dragend"), []
    button = next((each.button + 1 for each in events if each.kind == "pointerdown"), 1)
    if len(downs) == 2:
        found.append(Action("double_click", downs[0], button))
    elif downs and ends and math.dist(downs[0], ends[-1]) > 1:
        found.append(Action("drag", downs[0], button, details={"to": list(ends[-1])}))
    elif downs:
        found.append(Action("click", downs[0], button))
    found += [Action("scroll", details={"dx": dx, "dy": dy}) for dx, dy in points("wheel")]
    if sent.kind in ("type", "key") and points("keydown", "beforeinput"):
        text = reduce(_kept, letters, sent.text) if sent.kind == "type" else sent.text
        found += [Action(sent.kind, text=text)] if text else []
    return found


def _kept(typed: str, entry: str) -> str:
    """Give as much of what was typed as ``entry`` holds. A field may change the case and the punctuation."""
    letters = iter(entry.casefold())
    if "\n" in typed or all(letter in letters for letter in typed.casefold() if letter.isalnum()):
        return typed  # Enter may send the text and empty the field.
    blocks = SequenceMatcher(None, typed, entry, autojunk=False).get_matching_blocks()
    return "".join(typed[start : start + size] for start, _, size in blocks)
