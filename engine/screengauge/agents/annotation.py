"""A frame with its marks outlined and numbered, for a model or a person to read."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from screengauge.geometry import FrameBox, Size, box_array
from screengauge.protocol import Frame, Mark

# All light, so that black digits stand out on each.
_COLOURS = ((255, 225, 25), (70, 240, 240), (255, 150, 220), (170, 255, 120), (255, 175, 90), (190, 190, 255))
_CLEARANCE = 2


def annotate(frame: Frame, marks: Sequence[Mark]) -> NDArray[np.uint8]:
    """Draw ``marks`` on a copy of ``frame``, as RGB. A mark's outline and its number share a colour."""
    image = Image.fromarray(frame.pixels)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(max(12, frame.size.height // 60))
    # Drawn a little outside its box, an outline does not touch the glyphs within.
    marks = [replace(mark, box=mark.box.widened(_CLEARANCE)) for mark in marks]
    for mark in marks:
        draw.rectangle(
            mark.box, outline=_COLOURS[mark.number % len(_COLOURS)], width=1 + frame.size.height // 1000
        )
    sizes = [Size(*(int(edge) + 2 for edge in font.getbbox(str(mark.number))[2:])) for mark in marks]
    for mark, tag in zip(marks, place_tags(marks, sizes, frame.size), strict=True):
        draw.rectangle((tag.x1, tag.y1, tag.x2 - 1, tag.y2 - 1), _COLOURS[mark.number % len(_COLOURS)])
        draw.text(tag.centre, str(mark.number), "black", font, anchor="mm")
    return np.asarray(image)


def place_tags(marks: Sequence[Mark], sizes: Sequence[Size], frame: Size) -> list[FrameBox]:
    """Put each number against its mark, where it hides the least: other numbers first, then captions."""
    boxes = box_array(mark.box for mark in marks)
    costs = np.array([3.0 if mark.text else 1.0 for mark in marks])
    tags = np.empty((len(marks), 4))
    for i, (mark, (width, height)) in enumerate(zip(marks, sizes, strict=True)):
        x1, y1, x2, y2 = map(round, mark.box)
        columns, rows = (x1 - width, x1, x2 - width, x2), (y1, y1 - height, y2 - height, y2)
        corners = np.array([(x, y) for y in rows for x in columns], np.float64)
        corners = corners.clip(0, np.maximum((frame.width - width, frame.height - height), 0))
        places = np.hstack([corners, corners + np.array([width, height])])
        on_tags, on_marks = (_overlaps(places, others) / (width * height) for others in (tags[:i], boxes))
        tags[i] = places[(50 * on_tags.sum(axis=1) + on_marks @ costs).argmin()]
    return [FrameBox(*tag) for tag in tags.tolist()]


def _overlaps(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Compute the area that each pair of boxes shares. A kernel would make an endpoint load numba."""
    width, height = (
        np.minimum.outer(first[:, i + 2], second[:, i + 2]) - np.maximum.outer(first[:, i], second[:, i])
        for i in (0, 1)
    )
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))
