"""Take a page's picture and its tree at one moment, through all its frames."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import cv2
import msgspec
from msgspec import Struct
from playwright.sync_api import CDPSession, Frame, Page

from screengauge.apps.snapshot import Container, Control, Pixels, Snapshot
from screengauge.apps.views import View
from screengauge.apps.web.addresses import is_within, page_of, tells_of_change
from screengauge.apps.web.javascript import evaluate
from screengauge.apps.web.screenshots import Picture, capture, decode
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
    corner: tuple[float, float] | None = None
    covered: tuple[_Found, ...] = ()
    disabled: tuple[_Found, ...] = ()


def take_snapshot(page: Page, session: CDPSession, view: View, home: str) -> Snapshot:
    """Hold the page still and take it. Of a page that will not keep still, keep only what stayed in place."""
    tree, (pixels, png) = _take_at_once(page, session, view) or _take_between_readings(page, session, view)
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
        png,
        covered,
        disabled,
    )


def _take_at_once(page: Page, session: CDPSession, view: View) -> tuple[_Tree, Picture] | None:
    """Take the picture, and read the tree while that is decoded. Give ``None`` if the page has changed.

    It does not serve for a page with inner frames, since only reading tells which of those must be held.
    """
    if page.main_frame.child_frames:
        return None
    png = capture(session, view, _call_with_all_roots(session, "pose"))
    with ThreadPoolExecutor(1) as thread:
        picture = thread.submit(decode, png, view)
        found = evaluate(session, f"{OURS}?.readAndRelease()")
    return (msgspec.json.decode(found, type=_Tree), picture.result()) if found else None


def _take_between_readings(page: Page, session: CDPSession, view: View) -> tuple[_Tree, Picture]:
    """Read the tree before the picture, and again after it if the page has changed."""
    for _ in range(_ATTEMPTS):
        tree, inner_frames = _read_page(page, session)
        picture = decode(capture(session, view, tree.corner), view)
        if _release(session, inner_frames):
            return tree, picture
        after, inner_frames = _read_page(page, session)
        _release(session, inner_frames)
        if after == tree:
            return tree, picture
    controls, lines = set(after.controls), set(after.lines)
    stayed = _Tree(
        [each for each in tree.controls if each in controls],
        [each for each in tree.lines if each in lines],
        [*tree.obscured, *(each.text for each in tree.controls if each not in controls)],
        exhaustive=False,
    )
    return stayed, picture


def _call_with_all_roots(session: CDPSession, function: str) -> Any:
    """Call a function of ``tree.js``, once that has been shown the page's closed shadow roots."""
    if (given := evaluate(session, f"{OURS}?.needsSearch() || {OURS}?.{function}()")) is not True:
        return given
    _find_declared_shadow_roots(session)
    return evaluate(session, f"{OURS}?.{function}()")


def _read_page(page: Page, session: CDPSession) -> tuple[_Tree, list[Frame]]:
    """Hold a page still, and give its tree and the inner frames that are now held too."""
    held: list[Frame] = []
    return _with_inner_frames(page.main_frame, _call_with_all_roots(session, "read"), held), held


def _release(session: CDPSession, inner_frames: Sequence[Frame]) -> bool:
    """Let a page and its frames go, and tell whether all were still as they were read."""
    release = f"{OURS}?.release() ?? true"
    return all([evaluate(session, release), *(frame.evaluate(release) for frame in inner_frames)])


def _with_inner_frames(frame: Frame, found: str | None, held: list[Frame]) -> _Tree:
    """Add to what was ``found`` in a frame that of the frames in it, each of which is added to ``held``."""
    if not found:  # The browser's own page, such as its viewer of PDF.
        return _Tree([], [], [], False)
    tree = msgspec.json.decode(found, type=_Tree)
    for child in frame.child_frames:
        if child.is_detached():
            continue
        element = child.frame_element()
        if frame.evaluate(f"element => {OURS}.frameShows(element)", element):
            if shown := child.evaluate(f"{OURS}?.read()") if child.url else None:
                held.append(child)
            own = _with_inner_frames(child, shown, held)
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
    document = session.send("Runtime.evaluate", {"expression": "document"})["result"]["objectId"]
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


@lru_cache(10_000)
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
