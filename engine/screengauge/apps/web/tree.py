"""Take a page's picture and its tree at one moment, through all its frames."""

import base64
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import cv2
import msgspec
import numpy as np
from msgspec import Struct
from playwright.sync_api import CDPSession, Frame, Page

from screengauge.apps.snapshot import Container, Control, Pixels, Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.addresses import is_within, page_of, tells_of_change
from screengauge.corpus.schema import Box, TextLabel
from screengauge.geometry import FrameBox

SCRIPTS = ("moment", "layout", "cover", "text", "controls", "containers", "tree")
OURS = "window[Symbol.for('screengauge')]"
_ATTEMPTS = 3
_LEAST_TEXT_CONTRAST, _LEAST_CONTRAST = 20, 4
_NOT_A_PAGE = re.compile(
    r"\.(zip|gz|tar|pdf|csv|json|xml|rss|atom|txt|png|jpe?g|gif|svg|mp[34]|exe|dmg|deb|whl)$"
)


class _Found(Struct, frozen=True):
    """A control as the page's script gives it, in CSS pixels."""

    key: str
    role: str
    box: Box
    boxes: tuple[Box, ...]
    text: str
    label: str
    name: str
    containers: tuple[Container, ...]
    effect: str
    href: str
    markup: str
    """For a control with no words, its id and its classes, which often name its icon."""


class _Line(Struct, frozen=True):
    text: str
    box: Box


class _Tree(Struct):
    controls: list[_Found]
    lines: list[_Line]
    obscured: list[str]
    exhaustive: bool
    links: tuple[tuple[str, str], ...] = ()
    covered: tuple[_Found, ...] = ()
    disabled: tuple[_Found, ...] = ()


def screenshot(session: CDPSession, view: View) -> Pixels:
    taken = session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
    pixels = cv2.imdecode(np.frombuffer(base64.b64decode(taken["data"]), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert pixels is not None
    width, height = view.frame_size  # The browser may round a fractional size the other way.
    if pixels.shape[:2] != (height, width):
        missing = (0, max(height - pixels.shape[0], 0)), (0, max(width - pixels.shape[1], 0)), (0, 0)
        pixels = np.pad(pixels[:height, :width], missing, "edge")
    return np.asarray(pixels, np.uint8)


def take_snapshot(page: Page, session: CDPSession, view: View, home: str) -> Snapshot:
    """Hold the page still and take it. Of a page that will not keep still, keep only what stayed in place."""
    _find_declared_shadow_roots(session)
    for _ in range(_ATTEMPTS):
        frames: list[Frame] = []
        tree = _read(page.main_frame, frames)
        pixels = screenshot(session, view)
        if all([frame.evaluate(f"{OURS}?.release()") for frame in frames]):  # noqa: C419  # Each must be let go.
            break
        after = _read(page.main_frame, frames := [])
        for frame in frames:
            frame.evaluate(f"{OURS}?.release()")
        if after == tree:
            break
    else:
        controls, lines = set(after.controls), set(after.lines)
        stayed = (
            [each for each in tree.controls if each in controls],
            [each for each in tree.lines if each in lines],
        )
        tree = _Tree(
            *stayed, [*tree.obscured, *(each.text for each in tree.controls if each not in controls)], False
        )
    legible, unseen = list[TextLabel](), list[TextLabel]()
    for line in (TextLabel(each.text[:10_000], _scaled(each.box, view)) for each in tree.lines):
        (legible if _contrast(pixels, line.box) >= _LEAST_TEXT_CONTRAST else unseen).append(line)
    seen: Counter[str] = Counter()
    usable, covered, disabled = (
        tuple(each for each in _controls(found, seen, view, home) if _is_drawn(each, pixels, unseen))
        for found in (tree.controls, tree.covered, tree.disabled)
    )
    return Snapshot(
        pixels,
        page_of(page.url, home),
        usable,
        tuple(legible),
        tree.exhaustive,
        tuple(tree.obscured),
        tuple(
            (link, words)
            for href, words in tree.links
            if (link := _link(href, home)) and not _is_order(words)
        ),
        covered,
        disabled,
    )


def _read(frame: Frame, held: list[Frame]) -> _Tree:
    """Read a frame and those in it, in its own coordinates. Each is added to ``held``."""
    if not (found := frame.evaluate(f"{OURS}?.read()")):  # The browser's own page, such as its viewer of PDF.
        return _Tree([], [], [], False)
    held.append(frame)
    tree = msgspec.json.decode(found, type=_Tree)
    for child in frame.child_frames:
        if child.is_detached():
            continue
        element = child.frame_element()
        if frame.evaluate(f"element => {OURS}.frameShows(element)", element):
            own = _read(child, held) if child.url else _Tree([], [], [], False)
            given = [element, msgspec.json.encode(own).decode()]
            inner = msgspec.json.decode(
                frame.evaluate(f"given => {OURS}.throughFrame(...given)", given), type=_Tree
            )
            tree.controls += inner.controls
            tree.lines += inner.lines
            tree.obscured += inner.obscured
            tree.exhaustive &= inner.exhaustive
        element.dispose()
    return tree


def _find_declared_shadow_roots(session: CDPSession) -> None:
    """Show the page's script the closed shadow roots in its markup, which only the browser knows."""
    asked = session.send("Runtime.evaluate", {"expression": f"{OURS}?.needsSearch() ? document : null"})
    if not (document := asked["result"].get("objectId")):
        return
    markup = session.send("DOM.getOuterHTML", {"objectId": document, "includeShadowDOM": True})["outerHTML"]
    if 'shadowrootmode="closed"' not in markup:
        return
    root = session.send("DOM.describeNode", {"objectId": document, "depth": -1, "pierce": True})["node"]
    for node in _closed_roots(root):
        found = session.send("DOM.resolveNode", {"backendNodeId": node})["object"]["objectId"]
        adding = f"function () {{ {OURS}?.addShadow(this) }}"
        session.send("Runtime.callFunctionOn", {"objectId": found, "functionDeclaration": adding})


def _closed_roots(node: dict[str, Any]) -> Iterator[int]:
    if node.get("shadowRootType") == "closed":
        yield node["backendNodeId"]
    for child in (*node.get("children", ()), *node.get("shadowRoots", ()), node.get("contentDocument")):
        yield from _closed_roots(child) if child else ()


def _controls(found: Sequence[_Found], seen: Counter[str], view: View, home: str) -> Iterator[Control]:
    for each in found:
        seen[each.key] += 1
        link = _link(each.href, home) if each.effect == "link" else ""
        yield Control(
            f"{each.key}|{seen[each.key]}",
            each.role,
            _scaled(each.box, view),
            each.text,
            each.label,
            each.name,
            tuple(
                msgspec.structs.replace(held, box=held.box and _scaled(held.box, view))
                for held in each.containers
            ),
            _only_opens(each, link),
            link,
            tuple(_scaled(box, view) for box in each.boxes),
        )


@lru_cache(10_000)  # Most of a page's links are on the next page too.
def _link(href: str, home: str) -> str:
    """Give the app's own page at an address, or nothing if it is no page, or fetching it may change data."""
    if not is_within(href, home) or _NOT_A_PAGE.search(urlsplit(href).path):
        return ""
    return "" if tells_of_change(page := page_of(href, home)) else page


def _is_order(words: str) -> bool:
    """Tell by how a control's words start. A title may have the word of an order anywhere."""
    return tells_of_change(" ".join(words.split()[:3]))


def _only_opens(control: _Found, link: str) -> bool:
    is_order = _is_order(control.text) or _is_order(control.name)
    if control.effect == "opens":  # A menu named "Run" or a tab named "Trash" is no order.
        return control.role != "button" or not is_order
    if is_order or tells_of_change(control.markup):
        return False
    return bool(link or (control.effect == "unknown" and (control.text or control.name or control.markup)))


def _scaled(box: Box, view: View) -> Box:
    """Give a box in whole frame pixels, at least one across."""
    width, height = view.frame_size
    x1, y1, x2, y2 = (round(edge * view.scale) for edge in box)
    x1, y1 = min(x1, width - 1), min(y1, height - 1)
    return x1, y1, min(max(x2, x1 + 1), width), min(max(y2, y1 + 1), height)


def _is_drawn(control: Control, pixels: Pixels, unseen: Sequence[TextLabel]) -> bool:
    """Tell by the pixels whether a control shows. It does not if its words are among the ``unseen`` lines."""
    box = FrameBox(*control.box)
    if not control.label and any(
        line.text == control.text and box.holds(FrameBox(*line.box).centre) for line in unseen
    ):
        return False
    x1, y1, x2, y2 = control.box
    return _contrast(pixels, (x1 - 1, y1 - 1, x2 + 1, y2 + 1)) >= _LEAST_CONTRAST


def _contrast(pixels: Pixels, box: Box) -> float:
    x1, y1, x2, y2 = (max(int(edge), 0) for edge in box)
    patch = pixels[y1:y2, x1:x2]
    return float(cv2.norm(patch, cv2.repeat(patch[:1, :1], *patch.shape[:2]), cv2.NORM_INF))
