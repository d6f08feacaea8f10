"""A frame as it is sent: at a size that the server will leave alone, and in as many bytes as it takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import pybase64
from msgspec import Struct

from screengauge.agents.conventions.resizing import PatchResize, Resize
from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.agents.views import resized, size_within
from screengauge.errors import CallError
from screengauge.geometry import Size
from screengauge.images import Encoding, StoredFrame, encode
from screengauge.protocol import Frame, Mark

_MOST_BYTES_A_PIXEL = 4.1
"""Of a PNG that cannot be compressed, as base64."""
_SHRINKS = 6
_SHARE_KEPT = 0.6
"""Of an image's area, each time that it is still too large."""


class Sizing(Struct, frozen=True):
    """What a server does to an image's size, and so what is sent to it."""

    rule: Resize | None = None
    """Its resize, or one whose every result it leaves alone. ``None`` is a server that takes any size."""
    resizes_first: bool = False
    """Whether the rule is applied here. That matters only to a model that answers in pixels."""
    is_exact: bool = False
    """Whether even the rounding to whole patches is done here, for a server with its own way of rounding."""
    is_known: bool = False
    """Whether the size that the model sees is known."""
    is_assumed: bool = False
    """Whether that rests on what other servers of the model do, since this one's tokens showed nothing."""

    def sent(self, size: Size) -> Size:
        if self.rule is None or not self.resizes_first:
            return size
        if isinstance(self.rule, PatchResize) and self.rule.only_rounds(size) and not self.is_exact:
            return size
        return self.rule(size)

    def seen(self, sent: Size) -> Size | None:
        if not self.is_known:
            return None
        return self.rule(sent) if self.rule else sent


class Upload(NamedTuple):
    size: Size
    url: msgspec.Raw
    is_webp: bool = False


def upload_of(
    frame: Frame, marks: Sequence[Mark], settings: EndpointOptions, sizing: Sizing, most_bytes: float
) -> Upload:
    """Encode a frame with its marks drawn on it. One that takes too many bytes is a JPEG, then is smaller."""
    for size, encoding in _attempts(frame.size, settings, sizing):
        view = resized(frame, size, sharp=sizing.resizes_first and 2 * size.width >= frame.size.width)
        shown = view.shown
        if marks:
            from screengauge.agents.annotation import annotate

            # Numbers are drawn after reducing, so that they stay legible.
            shown = Frame(annotate(shown, view.marks_from_frame(marks)))
        if settings.send_webp and encoding == "png" and (stored := _webp_url(shown, most_bytes)):
            return Upload(size, stored, is_webp=True)
        if len(url := image_url(shown, encoding)) <= most_bytes:
            return Upload(size, url)
    raise CallError(
        f"the image does not fit in {most_bytes:,.0f} bytes; raise the server's limit on a request"
    )


def image_url(frame: Frame, encoding: Encoding) -> msgspec.Raw:
    """Encode a frame as a data URL that is already JSON, since it is most of every request about it."""
    return data_url(encode(frame, encoding), encoding)


def data_url(file: bytes, image_type: str) -> msgspec.Raw:
    return msgspec.Raw(b'"data:image/%b;base64,%b"' % (image_type.encode(), pybase64.b64encode(file)))


def smaller_budget(size: Size) -> int:
    return int(size.width * size.height * _SHARE_KEPT)


def _webp_url(frame: Frame, most_bytes: float) -> msgspec.Raw | None:
    """Give a frame's own WebP file, if it has the very pixels that would otherwise be sent as PNG."""
    if not (isinstance(frame, StoredFrame) and frame.is_plain_webp):
        return None
    largest_png = _MOST_BYTES_A_PIXEL * frame.size.width * frame.size.height  # A larger would become a JPEG.
    url = data_url(frame.data, "webp")
    return url if max(len(url), largest_png) <= most_bytes else None


def _attempts(frame: Size, settings: EndpointOptions, sizing: Sizing) -> Iterator[tuple[Size, Encoding]]:
    size = sizing.sent(size_within(frame, settings.image_budget))
    if settings.image_format == "png":
        yield size, "png"
    for _ in range(_SHRINKS):
        yield size, "jpeg"
        size = sizing.sent(size_within(frame, smaller_budget(size)))
