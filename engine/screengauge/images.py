"""Image files, read the same way when a corpus is checked and when a worker uses it."""

import hashlib
import io
import re
import struct
import threading
import time
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, WebPImagePlugin

from screengauge.errors import ImageError
from screengauge.geometry import Size
from screengauge.protocol import Frame

MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 512 * 2**20
_WEBP_SIDE = 16_383
_FORMATS = ("PNG", WebPImagePlugin.WebPImageFile.format, "JPEG", "BMP", "TIFF")
"""To look for one whose plugin has not been imported, Pillow imports all fifty."""
_PLAIN_PNG_CHUNKS = {b"IHDR": 13, b"pHYs": 9, b"sRGB": 1, b"IEND": 0}
"""The chunks beside the pixels' own that have no room for anything else, with their lengths."""
_PLAIN_JPEG_SEGMENTS = b"\xc0\xc1\xc2\xc4\xda\xdb\xdd"
"""The markers of a frame's header, its tables and its scans."""
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")

THUMBNAIL_SHAPE = (54, 96)

Encoding = Literal["png", "jpeg"]
Thumbnail = NDArray[np.uint8]


class StoredFrame(Frame):
    """An image file as a frame. It is decoded on first use, which a cache hit or an upload may spare."""

    decoding_s = 0.0
    """How long its pixels took to decode, once they have been asked for."""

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
        with self._decoding:
            if self._decoded is None:
                started = time.perf_counter()
                import cv2

                flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
                pixels = cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)
                if pixels is None:
                    raise ImageError(self._corrupt)
                self._decoded = np.asarray(pixels, np.uint8)
                self._decoded.flags.writeable = False
                self.decoding_s = time.perf_counter() - started
            return self._decoded

    @property
    def is_decoded(self) -> bool:
        return self._decoded is not None

    @cached_property
    def orientation(self) -> int:
        """The EXIF orientation that a viewer applies and ``pixels`` does not, from 1 (upright) to 8."""
        if self._head.format == "TIFF":  # Its decoder has applied it.
            return 1
        head, exif = self._head, Image.Exif()
        try:
            if head.format == "PNG" and "exif" not in head.info and b"eXIf" in self.data:
                (head := Image.open(io.BytesIO(self.data))).load()  # The chunk may follow the pixels.
            exif.load(head.info.get("exif", b""))
            orientation = exif.get(ExifTags.Base.Orientation)
        except (OSError, SyntaxError, ValueError, struct.error):  # Viewers pass over damaged EXIF too.
            return 1
        return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1

    @property
    def upright_size(self) -> Size:
        """The size at which a viewer shows it."""
        return Size(*self.size[::-1]) if self.orientation >= 5 else self.size

    def upright_pixels(self) -> NDArray[np.uint8]:
        """Return the pixels as a viewer shows them."""
        image = Image.fromarray(self.pixels)
        image.getexif()[ExifTags.Base.Orientation] = self.orientation
        return np.asarray(ImageOps.exif_transpose(image))

    def stored_as(self, encoding: Encoding) -> bool:
        """Tell whether the file has this encoding and no metadata, and so can stand for its pixels."""
        is_plain = _is_plain_png if encoding == "png" else _is_plain_jpeg
        return self._head.mode == "RGB" and self._head.format == encoding.upper() and is_plain(self.data)

    @property
    def is_plain_webp(self) -> bool:
        """Whether the file is lossless WebP with nothing but its pixels, which all decoders read alike."""
        if self._head.format != "WEBP" or self._head.mode != "RGB":
            return False
        name, length = struct.unpack_from("<4sI", self.data, 12)
        return bool(name == b"VP8L" and len(self.data) == 20 + length + length % 2)

    def verify(self) -> NDArray[np.uint8] | None:
        """Check for damage: a PNG by its checksums, any other format by decoding, which gives the pixels."""
        if self._head.format != "PNG":
            return self.pixels
        try:
            self._head.verify()
        except (OSError, SyntaxError, IndexError) as error:
            raise ImageError(self._corrupt) from error
        return None


def thumbnail(pixels: NDArray[np.uint8]) -> Thumbnail:
    """Make the small grey copy by which near-duplicates are found."""
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, THUMBNAIL_SHAPE[::-1], interpolation=cv2.INTER_AREA), np.uint8)


def lossless(pixels: NDArray[np.uint8], effort: int = 1) -> tuple[str, bytes]:
    """Encode pixels without loss, and return a suffix and the file's content. ``effort`` is from 0 to 6."""
    suffix, buffer = ("webp" if max(pixels.shape) <= _WEBP_SIDE else "png"), io.BytesIO()
    Image.fromarray(pixels).save(buffer, suffix, lossless=True, method=effort, quality=15 * effort)
    return f".{suffix}", buffer.getvalue()


class PngFrame(Frame):
    """A frame that came as a PNG file, which is kept so that it need not be encoded again."""

    def __init__(self, pixels: NDArray[np.uint8], png: bytes) -> None:
        super().__init__(pixels)
        self.png = png


def encode(frame: Frame, encoding: Encoding) -> bytes:
    """Encode a frame as an image file with no metadata. A stored file that is one already is used as is."""
    if isinstance(frame, StoredFrame) and frame.stored_as(encoding):
        return frame.data
    if isinstance(frame, PngFrame) and encoding == "png":
        return frame.png
    return encode_pixels(frame.pixels, encoding)


def encode_pixels(pixels: NDArray[np.uint8], encoding: Encoding) -> bytes:
    """Make a new image file that holds these pixels and nothing else."""
    import cv2

    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if encoding == "jpeg" else []
    return cv2.imencode(f".{encoding}", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _is_plain_png(data: bytes) -> bool:
    """Tell whether a PNG has only plain chunks, to its last byte. Pillow stops at the first pixels."""
    at = 8
    while at + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        if name != b"IDAT" and _PLAIN_PNG_CHUNKS.get(name) != length:
            return False
        at += 12 + length
        if name == b"IEND":
            return bool(at == len(data))
    return False


def _is_plain_jpeg(data: bytes) -> bool:
    """Tell whether a JPEG has only plain segments, to its last byte, and no thumbnail in its header."""
    at = 20 if data.startswith(b"\xff\xe0\x00\x10JFIF\x00", 2) else 2
    while at + 4 <= len(data):
        start, marker, length = struct.unpack_from(">BBH", data, at)
        if start != 0xFF or marker not in _PLAIN_JPEG_SEGMENTS:
            return False
        at += 2 + length
        if marker == 0xDA:  # A scan's data has no length, and runs to the next marker.
            following = _JPEG_MARKER.search(data, at)
            at = following.start() if following else len(data)
    return data[at:] == b"\xff\xd9"
