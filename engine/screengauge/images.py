"""Image files, decoded the same way when a corpus is checked and when a worker reads it."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from screengauge.errors import ImageError

MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 512 * 2**20
_FORMATS = ("PNG", "WEBP", "JPEG", "BMP", "TIFF")


@dataclass(frozen=True)
class DecodedImage:
    pixels: NDArray[np.uint8]
    """Height x width x RGB."""
    sha256: str
    """Of the file's bytes."""


def read_image(path: Path) -> DecodedImage:
    if not path.is_file():
        raise ImageError(f"image {path} does not exist")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ImageError(f"image {path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
    corrupt = ImageError(f"image {path} is corrupt, or is not PNG, WebP, JPEG, BMP or TIFF")
    too_large = ImageError(f"image {path} is over the limit of {MAX_PIXELS:,} pixels")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ImageError(f"image {path} cannot be read: {error.strerror}") from error
    try:
        # Pillow reads the size without decoding, so that a huge image is refused before it costs memory.
        with Image.open(io.BytesIO(data), formats=_FORMATS) as head:
            if head.width * head.height > MAX_PIXELS:
                raise too_large
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large from error
    except (OSError, ValueError) as error:
        raise corrupt from error
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise corrupt
    return DecodedImage(np.asarray(pixels, np.uint8), hashlib.sha256(data).hexdigest())
