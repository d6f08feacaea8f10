"""Thumbnails and checks of image files, kept in memory so that no private picture is left in a cache."""

import stat
from functools import lru_cache
from pathlib import Path

import numpy as np

from screengauge.geometry import Size
from screengauge.images import StoredFrame, encode_pixels

_THUMBNAIL_SIDE = 512


def file_stamp(path: Path) -> str | None:
    """Return a text that changes when the file does, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return f"{status.st_mtime_ns:x}-{status.st_size:x}" if stat.S_ISREG(status.st_mode) else None


def thumbnail(path: Path) -> bytes:
    """Return a small JPEG of the image, or raise ``ImageError``."""
    return _thumbnail(path, file_stamp(path))


def verified_size(path: Path) -> Size:
    """Return the image's size, or raise ``ImageError`` if it is missing or damaged."""
    return _verified_size(path, file_stamp(path))


@lru_cache(maxsize=2000)
def _thumbnail(path: Path, stamp: str | None) -> bytes:
    import cv2

    image = StoredFrame(path)
    scale = min(_THUMBNAIL_SIDE / max(image.size), 1)
    size = [max(round(side * scale), 1) for side in image.size]
    small = cv2.resize(image.pixels, size, interpolation=cv2.INTER_AREA)
    return encode_pixels(np.asarray(small, np.uint8), "jpeg")


@lru_cache(maxsize=20_000)
def _verified_size(path: Path, stamp: str | None) -> Size:
    image = StoredFrame(path)
    image.verify()
    return image.size
