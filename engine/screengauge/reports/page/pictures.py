"""Frames and crops of them as JPEG data, as many and as sharp as a budget of bytes allows."""

import base64
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.errors import ImageError, first_few
from screengauge.geometry import Size
from screengauge.images import StoredFrame
from screengauge.reports.page.close_ups import View
from screengauge.reports.page.originals import Original
from screengauge.reports.wording import count

_FRAME_BYTES, _CROP_BYTES = (24_000, 400_000), (700, 20_000)
"""The least and the most that one picture is given, in base64."""
_USUAL_CROP_BYTES, _MOST_FOR_CROPS = 8000, 0.85
"""Crops are given so much each, up to this share of the budget."""
_MOST_FOR_FRAMES = 12_000_000
_FRAME_SIDE, _CROP_SIDE = 1920, 640
_HEADER_BYTES = 420
_FINE, _COARSE = 75, 45
_BYTES_A_PIXEL = 0.1
"""What a screen takes at the coarse quality, as a first guess."""
_SHARPEST = 8
_SHARP_ENOUGH = 0.75
"""A crop is not needed where its frame's picture has this share of the crop's resolution."""

Pixels = NDArray[np.uint8]


class Picture(NamedTuple):
    size: Size
    """Of the frame, which the JPEG may have been shrunk from."""
    jpeg_base64: str | None
    """``None`` where there was room only for crops."""


class Crop(NamedTuple):
    """Some views of a frame, of one size, which make one picture side by side."""

    frame: str
    views: Sequence[View]


class Pictures(NamedTuple):
    frames: dict[str, Picture]
    crops: dict[int, str]
    """By the key of each crop that its frame's picture does not stand in for."""
    notes: list[str]
    """Which frames have no picture, and why."""


class _Lack(Enum):
    CHANGED = "the image has changed since the run"
    NEWER = (
        "the image's file is newer than the run, which kept no digest of it. "
        "If it is only a fresh copy, name its folder with --corpus"
    )
    UNREADABLE = "the image cannot be read"
    NO_ROOM = "there is no room in the page"


@dataclass
class _Order:
    """All that is wanted of one image, so that it is decoded once, and the bytes for each part."""

    frames: dict[str, int | None] = field(default_factory=dict)
    crops: dict[int, tuple[Crop, int]] = field(default_factory=dict)


def pictures(
    originals: Mapping[str, Original], budget_bytes: int, crops: Mapping[int, Crop] | None = None
) -> Pictures:
    """Encode all the crops, and as many whole frames as fit. Both are given with the most wanted first."""
    crops = crops or {}
    for_crops = min(_USUAL_CROP_BYTES * len(crops), int(_MOST_FOR_CROPS * budget_bytes))
    for_frames = min(budget_bytes - for_crops, _MOST_FOR_FRAMES)
    whole = list(originals)[: for_frames // _FRAME_BYTES[0]]
    orders: dict[Original, _Order] = {}
    for name, share in zip(whole, _shares(len(whole), for_frames, *_FRAME_BYTES), strict=True):
        orders.setdefault(originals[name], _Order()).frames[name] = share
    # Most of what crops have is shared evenly, so that the last is still worth looking at.
    least = max(_CROP_BYTES[0], int(0.9 * for_crops / max(len(crops), 1)))
    for (key, crop), share in zip(
        crops.items(), _shares(len(crops), for_crops, least, _CROP_BYTES[1]), strict=True
    ):
        order = orders.setdefault(originals[crop.frame], _Order())
        order.frames.setdefault(crop.frame, None)
        order.crops[key] = crop, share

    made, lacks = Pictures({}, {}, []), dict.fromkeys(originals, _Lack.NO_ROOM)
    with ThreadPoolExecutor(4) as threads:
        for order, found in zip(orders.values(), threads.map(_filled, orders, orders.values()), strict=True):
            if isinstance(found, _Lack):
                lacks |= dict.fromkeys(order.frames, found)
            else:
                made.frames.update(found.frames)
                made.crops.update(found.crops)
    for lack in _Lack:
        if names := [name for name, own in lacks.items() if own is lack and name not in made.frames]:
            which = "" if lack is _Lack.NO_ROOM else f" ({first_few(names)})"
            made.notes.append(
                f"No picture for {len(names):,} of {count(len(originals), 'frame')}{which}: {lack.value}."
            )
    return made


def _shares(number: int, budget_bytes: int, least: int, most: int) -> list[int]:
    """Share out a budget. What is left over goes mostly to the first, where the reader looks."""
    weights = 1 / (np.arange(number) + _SHARPEST)
    spare = max(budget_bytes - least * number, 0) * weights / max(weights.sum(), 1e-9)
    return list(map(int, np.minimum(least + spare, most)))


def _filled(original: Original, order: _Order) -> Pictures | _Lack:
    try:
        image = StoredFrame(original.file)
        if original.differs_from(image):
            return _Lack.CHANGED
        if original.is_newer_than_the_run():
            return _Lack.NEWER
        pixels = image.pixels
    except ImageError:
        return _Lack.UNREADABLE
    made, scales = Pictures({}, {}, []), {}
    for name, share in order.frames.items():
        scales[name], jpeg = _jpeg(pixels, _FRAME_SIDE, share) if share else (0, None)
        made.frames[name] = Picture(image.size, jpeg)
    for key, (crop, share) in order.crops.items():
        parts = np.hstack([pixels[y : y + height, x : x + width] for x, y, width, height in crop.views])
        if scales[crop.frame] < _SHARP_ENOUGH * _first_scale(parts, _CROP_SIDE, share):
            made.crops[key] = _jpeg(parts, _CROP_SIDE, share)[1]
    return made


def _first_scale(pixels: Pixels, longest_side: int, most_bytes: int) -> float:
    """Guess the scale at which some pixels fit."""
    height, width = pixels.shape[:2]
    room = (most_bytes - _HEADER_BYTES) / _BYTES_A_PIXEL
    return min(1.0, longest_side / max(height, width), math.sqrt(room / (height * width)))


def _jpeg(pixels: Pixels, longest_side: int, most_bytes: int) -> tuple[float, str]:
    """Encode pixels in base64, shrunk until they fit, and give the scale at which they did."""
    scale = _first_scale(pixels, longest_side, most_bytes)
    has_room = scale == _first_scale(pixels, longest_side, most_bytes // 2)
    quality = _FINE if has_room else _COARSE
    while True:
        options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        small = cv2.cvtColor(_shrunk(pixels, scale), cv2.COLOR_RGB2BGR)
        data = base64.b64encode(cv2.imencode(".jpg", small, options)[1].data)
        if len(data) <= most_bytes:
            return scale, data.decode()
        if quality == _FINE:
            quality = _COARSE
        else:
            scale *= 0.9 * math.sqrt((most_bytes - _HEADER_BYTES) / (len(data) - _HEADER_BYTES))


def _shrunk(pixels: Pixels, scale: float) -> Pixels:
    """Shrink by halves and then by what is left, which is as smooth as averaging areas and much quicker."""
    height, width = (max(round(length * scale), 1) for length in pixels.shape[:2])
    while pixels.shape[:2] != (height, width):
        size = max(pixels.shape[1] // 2, width), max(pixels.shape[0] // 2, height)
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR), np.uint8)
    return pixels
