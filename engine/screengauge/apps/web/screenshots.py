"""Take a page's picture through the browser's own protocol. Playwright's screenshots take twice as long."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from playwright.sync_api import CDPSession

from screengauge.apps.snapshot import Pixels
from screengauge.apps.views import View


class Picture(NamedTuple):
    """A screenshot, with the browser's own file if that holds exactly these pixels."""

    pixels: Pixels
    png: bytes | None


def area_of(view: View, corner: Sequence[float]) -> dict[str, float]:
    """Describe a part of a page as the browser's protocol does."""
    return {"x": corner[0], "y": corner[1], "width": view.width, "height": view.height, "scale": 1}


def capture(session: CDPSession, view: View, corner: Sequence[float] | None = None) -> bytes:
    """Give a PNG of the window, or only of the view whose top left is at ``corner`` in the page."""
    clip = {"clip": area_of(view, corner)} if corner else {}
    return base64.b64decode(
        session.send("Page.captureScreenshot", {"optimizeForSpeed": True, **clip})["data"]
    )


def decode(png: bytes, view: View) -> Picture:
    """Give a capture at exactly the view's size. The browser may round a fractional size the other way."""
    pixels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert pixels is not None
    width, height = view.frame_size
    if pixels.shape[:2] == (height, width):
        return Picture(np.asarray(pixels, np.uint8), png)
    missing = (0, max(height - pixels.shape[0], 0)), (0, max(width - pixels.shape[1], 0)), (0, 0)
    return Picture(np.asarray(np.pad(pixels[:height, :width], missing, "edge"), np.uint8), None)
