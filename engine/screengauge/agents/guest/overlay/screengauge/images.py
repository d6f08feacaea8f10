"""The one part of ``screengauge.images`` that the recorder needs, without OpenCV."""

import struct
import zlib
from typing import Literal

import numpy as np

from screengauge.protocol import Frame

_EIGHT_BIT_RGB = 8, 2, 0, 0, 0
_UP_FILTER = 2


def encode(frame: Frame, encoding: Literal["png"]) -> bytes:
    """Give the frame as a PNG file."""
    rows = frame.pixels.reshape(frame.size.height, -1)
    filtered = np.insert(np.concatenate([rows[:1], rows[1:] - rows[:-1]]), 0, _UP_FILTER, axis=1)
    chunks = (
        b"IHDR" + struct.pack(">2I5B", *frame.size, *_EIGHT_BIT_RGB),
        b"IDAT" + zlib.compress(filtered.tobytes(), 1),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
