"""Image files, read the same way when a corpus is checked and when a worker uses it."""

import hashlib
import io
import threading
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from screengauge.contract import Frame
from screengauge.errors import ImageError
from screengauge.geometry import Size

MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 512 * 2**20
_WEBP_SIDE = 16_383
_FORMATS = ("PNG", "WEBP", "JPEG", "BMP", "TIFF")
_HARMLESS_METADATA = {"dpi", "aspect", "srgb", "jfif", "jfif_version", "jfif_unit", "jfif_density"}

Encoding = Literal["png", "jpeg"]


class StoredFrame(Frame):
    """Decoded when its pixels are first wanted, which a cache hit or an upload may never do."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise ImageError(f"image {path} does not exist")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ImageError(f"image {path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        self._corrupt = f"image {path} is corrupt, or is not PNG, WebP, JPEG, BMP or TIFF"
        too_large = ImageError(f"image {path} is over the limit of {MAX_PIXELS:,} pixels")
        try:
            self.data = path.read_bytes()
        except OSError as error:
            raise ImageError(f"image {path} cannot be read: {error.strerror}") from error
        try:
            # Pillow reads the size without decoding, so that a huge image is refused before it costs memory.
            self._head = Image.open(io.BytesIO(self.data), formats=_FORMATS)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise too_large from error
        except (OSError, ValueError) as error:
            raise ImageError(self._corrupt) from error
        if self._head.width * self._head.height > MAX_PIXELS:
            raise too_large
        self.digest = hashlib.sha256(self.data).hexdigest()
        self._decoding = threading.Lock()
        self._decoded: NDArray[np.uint8] | None = None

    @property
    def size(self) -> Size:
        return Size(*self._head.size)

    @property
    def pixels(self) -> NDArray[np.uint8]:
        import cv2

        with self._decoding:
            if self._decoded is None:
                flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
                pixels = cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)
                if pixels is None:
                    raise ImageError(self._corrupt)
                self._decoded = np.asarray(pixels, np.uint8)
                self._decoded.flags.writeable = False
            return self._decoded

    @property
    def plain_encoding(self) -> str | None:
        """The file's format, where it holds nothing but its pixels and so can stand for them."""
        plain = self._head.mode == "RGB" and set(self._head.info) <= _HARMLESS_METADATA
        return str(self._head.format).lower() if plain else None

    def verify(self) -> NDArray[np.uint8] | None:
        """A PNG has checksums. In the other formats only decoding finds damage, and gives the pixels."""
        if self._head.format != "PNG":
            return self.pixels
        try:
            self._head.verify()
        except (OSError, SyntaxError, IndexError) as error:
            raise ImageError(self._corrupt) from error
        return None


def lossless(pixels: NDArray[np.uint8], effort: int = 1) -> tuple[str, bytes]:
    """A suffix and a file's content. ``effort`` is from 0 to 6."""
    suffix, buffer = ("webp" if max(pixels.shape) <= _WEBP_SIDE else "png"), io.BytesIO()
    Image.fromarray(pixels).save(buffer, suffix, lossless=True, method=effort, quality=15 * effort)
    return f".{suffix}", buffer.getvalue()


def encode(frame: Frame, encoding: Encoding) -> bytes:
    if isinstance(frame, StoredFrame) and frame.plain_encoding == encoding:
        return frame.data
    import cv2

    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if encoding == "jpeg" else []
    return cv2.imencode(f".{encoding}", cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()
