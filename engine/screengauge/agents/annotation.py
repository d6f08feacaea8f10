"""A frame with its marks outlined and numbered, for a model or a person to read."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from screengauge.geometry import FrameBox, Size, box_array
from screengauge.protocol import Frame, Mark
from screengauge_kernels.matching import coverage

# All light, so that black digits stand out on each.
_COLOURS = ((255, 225, 25), (70, 240, 240), (255, 150, 220), (170, 255, 120), (255, 175, 90), (190, 190, 255))
_CLEARANCE = 2


def annotate(frame: Frame, marks: Sequence[Mark]) -> NDArray[np.uint8]:
    """RGB, at the frame's size. A mark's outline and its number share a colour."""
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
    tags: list[FrameBox] = []
    for mark, (width, height) in zip(marks, sizes, strict=True):
        x1, y1, x2, y2 = map(round, mark.box)
        columns, rows = (x1 - width, x1, x2 - width, x2), (y1, y1 - height, y2 - height, y2)
        corners = np.array([(x, y) for y in rows for x in columns])
        corners = corners.clip(0, np.maximum((frame.width - width, frame.height - height), 0))
        places = box_array(np.hstack([corners, corners + np.array([width, height])]).tolist())
        cost = 50 * coverage(places, box_array(tags)).sum(axis=1) + coverage(places, boxes) @ costs
        tags.append(FrameBox(*places[cost.argmin()].tolist()))
    return tags
