"""Frames as JPEG data, as many and as sharp as a budget of bytes allows."""

import base64
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np

from screengauge.errors import ImageError, first_few
from screengauge.geometry import Size
from screengauge.images import StoredFrame
from screengauge.reports.page.originals import Original
from screengauge.reports.wording import count

_LEAST_BYTES, _MOST_BYTES = 24_000, 400_000
_SHARPEST = 8
_LADDER = ((1920, 75), (1280, 70), (1280, 45), (960, 45), (640, 45), (480, 35), (320, 30))
"""Longest side and quality."""


class Picture(NamedTuple):
    size: Size
    """Of the frame, which the JPEG may have been shrunk from."""
    jpeg_base64: str


class _Lack(Enum):
    CHANGED = "the image has changed since the run"
    NEWER = (
        "the image's file is newer than the run, which kept no digest of it. "
        "If it is only a fresh copy, name its folder with --corpus"
    )
    UNREADABLE = "the image cannot be read"
    NO_ROOM = "there is no room in the page"


def pictures(originals: Mapping[str, Original], budget_bytes: int) -> tuple[dict[str, Picture], list[str]]:
    """Encode frames, given by name with the most wanted first, and say which have no picture and why."""
    chosen = list(originals)[: budget_bytes // _LEAST_BYTES]
    # What is left over goes mostly to the first, so that small text can be read where the reader looks.
    weights = 1 / (np.arange(len(chosen)) + _SHARPEST)
    spare = (budget_bytes - _LEAST_BYTES * len(chosen)) * weights / max(weights.sum(), 1e-9)
    shares = np.minimum(_LEAST_BYTES + spare, _MOST_BYTES).astype(int).tolist()
    with ThreadPoolExecutor(4) as threads:
        found = dict(
            zip(chosen, threads.map(_picture, map(originals.__getitem__, chosen), shares), strict=True)
        )
    notes = []
    for lack in _Lack:
        if names := [name for name in originals if found.get(name, _Lack.NO_ROOM) is lack]:
            which = "" if lack is _Lack.NO_ROOM else f" ({first_few(names)})"
            notes.append(
                f"No picture for {len(names):,} of {count(len(originals), 'frame')}{which}: {lack.value}."
            )
    return {name: each for name, each in found.items() if isinstance(each, Picture)}, notes


def _picture(original: Original, most_bytes: int) -> Picture | _Lack:
    try:
        image = StoredFrame(original.file)
        if original.differs_from(image):
            return _Lack.CHANGED
        if original.is_newer_than_the_run():
            return _Lack.NEWER
        pixels = cv2.cvtColor(image.pixels, cv2.COLOR_RGB2BGR)
    except ImageError:
        return _Lack.UNREADABLE
    for side, quality in _LADDER:
        if (scale := side / max(pixels.shape[:2])) < 1:
            size = [max(round(length * scale), 1) for length in pixels.shape[1::-1]]
            pixels = cv2.resize(
                pixels, size, interpolation=cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
            )
        data = base64.b64encode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].data)
        if len(data) <= most_bytes:
            return Picture(image.size, data.decode())
    return _Lack.NO_ROOM
