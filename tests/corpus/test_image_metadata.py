"""What an image's file holds beside its pixels must not leave with them."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from harness import write_labels
from screengauge.corpus.formats.exporting import export_corpus
from screengauge.images import StoredFrame, encode
from scripted import frame

SECRET = b"Jane Private"
PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8))


def saved(form, **options):
    PICTURE.save(buffer := io.BytesIO(), form, **options)
    return buffer.getvalue()


def chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def exif():
    tags = Image.Exif()
    tags[315] = SECRET.decode()
    return tags.tobytes()


PNG, JPEG = saved("png"), saved("jpeg")
METADATA = {
    "png text after the pixels": PNG[:-12] + chunk(b"tEXt", b"Author\0" + SECRET) + PNG[-12:],
    "png exif after the pixels": PNG[:-12] + chunk(b"eXIf", exif()[6:]) + PNG[-12:],
    "png private chunk": PNG[:33] + chunk(b"prVt", SECRET) + PNG[33:],
    "png text with a harmless name": PNG[:33] + chunk(b"tEXt", b"dpi\0" + SECRET) + PNG[33:],
    "png long last chunk": PNG[:-12] + chunk(b"IEND", SECRET),
    "png trailer": PNG + SECRET + PNG[-12:],
    "jpeg exif": saved("jpeg", exif=exif()),
    "jpeg unknown segment": JPEG[:20] + segment(0xEB, SECRET) + JPEG[20:],
    "jpeg thumbnail": JPEG[:2] + segment(0xE0, JPEG[6:18] + b"\2\2" + SECRET) + JPEG[20:],
    "jpeg comment after the scan": JPEG[:-2] + segment(0xFE, SECRET) + JPEG[-2:],
    "jpeg bytes between segments": JPEG[:20] + SECRET + JPEG[20:],
    "jpeg trailer": JPEG + SECRET + JPEG[-2:],
    "webp exif and xmp": saved("webp", exif=exif(), xmp=SECRET),
    "tiff description": saved("tiff", description=SECRET.decode()),
    "bmp trailer": saved("bmp") + SECRET,
}
AMONG_THE_PIXELS = {
    "png spare data": PNG[:-12] + chunk(b"IDAT", SECRET) + PNG[-12:],
    "jpeg spare data": JPEG[:-2] + SECRET + JPEG[-2:],
}


@pytest.mark.parametrize("name", ["coco", "screenspot-pro"])
@pytest.mark.parametrize("place", METADATA | AMONG_THE_PIXELS)
def test_an_export_has_the_pixels_and_nothing_else(tmp_path, name, place):
    write_labels(tmp_path, [frame(tmp_path, "a", "x", image="picture", privacy_reviewed=True)])
    (tmp_path / "picture").write_bytes(data := (METADATA | AMONG_THE_PIXELS)[place])
    list(export_corpus(name, tmp_path, tmp_path / "out", None))
    (copy,) = (tmp_path / "out" / "images").iterdir()
    assert (SECRET in data, SECRET in copy.read_bytes()) == (True, False)
    assert np.array_equal(StoredFrame(copy).pixels, StoredFrame(tmp_path / "picture").pixels)


@pytest.mark.parametrize("place", METADATA)
def test_an_agent_is_sent_no_metadata(tmp_path, place):
    (tmp_path / "picture").write_bytes(METADATA[place])
    for encoding in ("png", "jpeg"):
        assert SECRET not in encode(StoredFrame(tmp_path / "picture"), encoding)


@pytest.mark.parametrize(
    ("encoding", "options"),
    [
        ("png", {}),
        ("png", {"dpi": (96, 96)}),
        ("jpeg", {}),
        ("jpeg", {"progressive": True}),
        ("jpeg", {"restart_marker_rows": 1}),
    ],
)
def test_a_plain_file_is_sent_as_it_is(tmp_path, encoding, options):
    (tmp_path / "picture").write_bytes(data := saved(encoding, **options))
    assert encode(StoredFrame(tmp_path / "picture"), encoding) == data
