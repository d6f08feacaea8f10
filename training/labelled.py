"""Labelled screens: those of a corpus's tuning split, in the form that drawn ones have too."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from training.typefaces import BASELINE_SHARE, CAPITAL_SHARE

Box = tuple[float, float, float, float]

_APP_FILES = Path(__file__).parents[1] / "corpus/apps"
_SMALL_LETTER_SHARE, _DESCENT_SHARE = 0.54, 0.2
_FORMS = {"checkbox": "checkbox", "link": "item", "menuitem": "item", "textbox": "box", "combobox": "box"}


@dataclass
class Screen:
    pixels: NDArray[np.uint8]
    source: str = "drawn"
    """Or "app" or "game"."""
    lines: list[tuple[Box, str]] = field(default_factory=list)
    """Each line's body, and its text."""
    controls: list[tuple[Box, str | None]] = field(default_factory=list)
    """Each control's box, and its form where that is known."""
    objects: list[Box] = field(default_factory=list)
    scenery: NDArray[np.uint8] | None = None
    """1 where a picture or a game's world shows."""
    all_lines: bool = True
    all_controls: bool = True
    name: str = ""


def tuning_screens(corpus: Path) -> Iterator[Screen]:
    """Load the frames that may be trained on: none of a validation split, and none that is held out."""
    if json.loads((corpus / "manifest.json").read_text("utf-8")).get("held_out"):
        raise SystemExit(f"{corpus} is held out, and must not be trained on")
    apps = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in _APP_FILES.glob("*.toml")}
    held_out = {name for name, app in apps.items() if app.get("harvest", {}).get("held_out")}
    for row in (corpus / "frames.jsonl").read_text("utf-8").splitlines():
        frame = json.loads(row)
        if frame.get("split", "tuning") == "tuning" and frame["game"] not in held_out:
            yield _screen(frame, np.asarray(Image.open(corpus / frame["image"]).convert("RGB")))


def _screen(frame: dict[str, Any], pixels: NDArray[np.uint8]) -> Screen:
    harvested = frame.get("captured_by") == "harvest"
    screen = Screen(pixels, "app" if harvested else "game", name=frame["game"])
    screen.all_lines, screen.all_controls = bool(frame.get("texts")), frame.get("exhaustive", False)
    if harvested:  # Where its tree does not account for all that shows, text is missing too.
        screen.all_lines = screen.all_controls
    for line in frame.get("texts", []):
        screen.lines.append((_body(_ink_box(pixels, line["box"]), line["text"]), line["text"]))
    screen.controls = [
        (tuple(each["box"]), _FORMS.get(each.get("role"))) for each in frame.get("elements", [])
    ]
    for target in frame["targets"]:
        boxes = [tuple(box) for box in (target.get("box"), *target.get("boxes", [])) if box]
        if target.get("kind") == "world":
            screen.objects += boxes
        else:
            form = "checkbox" if re.search("checkbox|radio", target["description"]) else None
            screen.controls += [(box, form) for box in boxes]
    if screen.lines:
        screen.controls = [(box, _form(box, form, screen)) for box, form in screen.controls]
    return screen


def _form(box: Box, labelled: str | None, screen: Screen) -> str | None:
    """Give a control's form: an icon if it is small and has no text, and an item if its text fills it."""
    x1, y1, x2, y2 = box
    held = [(a, b, c, d) for (a, b, c, d), _ in screen.lines if a < x2 and c > x1 and y1 < (b + d) / 2 < y2]
    if held:
        tight = y2 - y1 < 1.6 * (held[0][3] - held[0][1])
        return "item" if tight else labelled if labelled != "checkbox" else None
    if max(x2 - x1, y2 - y1) < min(64, 1.8 * min(x2 - x1, y2 - y1)):
        return "checkbox" if labelled == "checkbox" else "icon"
    return labelled


def _ink_box(pixels: NDArray[np.uint8], box: Box) -> Box:
    """Close a box round the ink. Toolkits and labellers pad a line as they please."""
    x1, y1, x2, y2 = (max(round(side), 0) for side in box)
    grey = pixels[y1:y2, x1:x2, 1].astype(int)
    if min(grey.shape) < 3:
        return box
    inked = (contrast := np.abs(grey - np.median(grey))) > 0.35 * contrast.max()
    inked[inked.mean(axis=1) > 0.9] &= x2 - x1 < y2 - y1  # An underline.
    rows, columns = np.flatnonzero(inked.any(axis=1)), np.flatnonzero(inked.any(axis=0))
    return (x1 + columns[0], y1 + rows[0], x1 + columns[-1] + 1, y1 + rows[-1] + 1) if len(rows) > 3 else box


def _body(ink: Box, text: str) -> Box:
    """Work out a line's body from the box round its ink, and from which letters rise and descend."""
    x1, y1, x2, y2 = ink
    rise = _SMALL_LETTER_SHARE if re.fullmatch(r"[acegmnopqrsuvwxyz .,:-]+", text) else CAPITAL_SHARE + 0.02
    descent = _DESCENT_SHARE if re.search(r"[gjpqy()\[\]{}|_@]", text) else 0.1 if "," in text else 0
    body = (y2 - y1) / (rise + descent)
    top = y2 - (descent + BASELINE_SHARE) * body
    return x1, top, x2, top + body
