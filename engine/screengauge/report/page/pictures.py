"""Frames as JPEG data, as many and as sharp as a budget of bytes allows."""

import base64
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from screengauge.errors import ImageError
from screengauge.images import StoredFrame

_LEAST_BYTES, _MOST_BYTES = 24_000, 400_000
_SHARPEST = 8
_LADDER = ((1920, 75), (1280, 70), (1280, 45), (960, 45), (640, 45), (480, 35), (320, 30))
"""Longest side and quality."""


def pictures(files: Mapping[str, Path], budget_bytes: int) -> dict[str, str]:
    """``files`` is by frame, the most wanted first. Those that do not fit or load are left out."""
    chosen = list(files)[: budget_bytes // _LEAST_BYTES]
    # What is left over goes mostly to the first, so that small text can be read where the reader looks.
    weights = 1 / (np.arange(len(chosen)) + _SHARPEST)
    spare = (budget_bytes - _LEAST_BYTES * len(chosen)) * weights / max(weights.sum(), 1e-9)
    shares = np.minimum(_LEAST_BYTES + spare, _MOST_BYTES).astype(int).tolist()
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(_picture, map(files.__getitem__, chosen), shares)
        return {frame: data for frame, data in zip(chosen, found, strict=True) if data}


def _picture(file: Path, most_bytes: int) -> str | None:
    try:
        pixels = cv2.cvtColor(StoredFrame(file).pixels, cv2.COLOR_RGB2BGR)
    except ImageError:
        return None
    for side, quality in _LADDER:
        if (scale := side / max(pixels.shape[:2])) < 1:
            size = [max(round(length * scale), 1) for length in pixels.shape[1::-1]]
            pixels = cv2.resize(
                pixels, size, interpolation=cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR
            )
        data = base64.b64encode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].data)
        if len(data) <= most_bytes:
            return data.decode()
    return None
