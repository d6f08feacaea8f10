"""Which part of its frame a card shows: the target from close by, and beside it the answer if need be."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

from screengauge.geometry import FrameBox, FramePoint, Size

_WIDE, _HALF = 16 / 9, 8 / 9
"""The shape of a card's picture, and of each of two panels in it."""
_LEAST_SHARE, _LEAST_HEIGHT = 1 / 6, 96
"""A view's least height: as a share of the frame's shorter side, and in pixels."""
_NEAR_SHARE = 1 / 40
"""A miss by less than this share of a view's height cannot be told from a hit unless it is magnified."""

View = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the frame."""


class Region(NamedTuple):
    """Where a target may be hit: in both its ``box`` and its ``polygon``, or in any of ``others``."""

    box: FrameBox | None
    polygon: Sequence[tuple[float, float]] | None = None
    others: Sequence[FrameBox] = ()

    @property
    def bounds(self) -> FrameBox | None:
        """The box of its main part."""
        if self.polygon and not self.box:
            xs, ys = zip(*self.polygon, strict=True)
            return FrameBox(min(xs), min(ys), max(xs), max(ys))
        return self.box or next(iter(self.others), None)

    def distance_to(self, point: FramePoint) -> float | None:
        """Measure how far outside it a point is, or give ``None`` if it is nowhere."""
        main = [_distance(self.box, point)] if self.box else []
        if self.polygon:
            main.append(max(-cv2.pointPolygonTest(np.array(self.polygon, np.float32), point, True), 0))
        parts = [_distance(box, point) for box in self.others] + ([max(main)] if main else [])
        return min(parts, default=None)


class CloseUp(NamedTuple):
    """A card's one or two views, what the second is for, and by how many pixels the answer missed."""

    views: list[View]
    second: Literal["answer", "earlier", "magnified", "outside"] | None = None
    off_by: float | None = None

    @property
    def cropped(self) -> list[View]:
        """The views that need pixels of their own. They are of one size, and within the frame."""
        return self.views if self.second in ("answer", "earlier") else self.views[:1]


def close_up(
    size: Size, region: Region, answer: FramePoint | None, missed: bool, earlier: FramePoint | None
) -> CloseUp:
    """Choose a card's views. Of a hit, the ``earlier`` answer is the more telling."""
    frame, target = FrameBox(0, 0, *size), region.bounds
    if answer and not (0 <= answer.x <= size.width and 0 <= answer.y <= size.height):
        return CloseUp([_view(size, target or frame, _HALF), _view_beyond(size, answer)], "outside")
    off_by = region.distance_to(answer) if answer and missed else None
    is_earlier = bool(earlier and not missed and frame.holds(earlier))
    point = earlier if is_earlier else answer
    spot = FrameBox(*point, *point) if point else None
    if not (target and spot):
        return CloseUp([_view(size, target or spot or frame, _WIDE)])
    half, both = _view(size, target, _HALF), _view(size, target.joined(spot), _WIDE)
    if answer and off_by is not None and off_by <= _NEAR_SHARE * half[3]:
        reach = math.ceil(1.5 * off_by) + 5
        around = round(answer.x) - reach, round(answer.y) - reach, 2 * reach, 2 * reach
        return CloseUp([_moved_to_hold(half, spot, size), around], "magnified", round(off_by, 1))
    if off_by is not None:
        off_by = round(off_by, 1)
    if both[2] <= 3 * half[2]:  # One view of both is then nearly as close as two.
        return CloseUp([both], None, off_by)
    return CloseUp(
        [half, _placed(size, spot.centre, *half[2:])], "earlier" if is_earlier else "answer", off_by
    )


def _distance(box: FrameBox, point: FramePoint) -> float:
    return math.hypot(max(box.x1 - point.x, point.x - box.x2, 0), max(box.y1 - point.y, point.y - box.y2, 0))


def _view(size: Size, box: FrameBox, aspect: float) -> View:
    """Find a view of this shape that holds a box with room to spare, as far as the frame allows."""
    least = max(_LEAST_SHARE * min(size), _LEAST_HEIGHT)
    height = max(box.height + least / 2, (box.width + least / 2) / aspect, least)
    return _placed(size, box.centre, min(round(height * aspect), size.width), min(round(height), size.height))


def _placed(size: Size, centre: FramePoint, width: int, height: int) -> View:
    left = min(max(round(centre.x - width / 2), 0), size.width - width)
    top = min(max(round(centre.y - height / 2), 0), size.height - height)
    return left, top, width, height


def _moved_to_hold(view: View, spot: FrameBox, size: Size) -> View:
    """Move a view to a point that it lacks, as it does one that is just off a target's further box."""
    left, top, width, height = view
    if FrameBox(left, top, left + width, top + height).holds(spot.centre):
        return view
    return _placed(size, spot.centre, width, height)


def _view_beyond(size: Size, point: FramePoint) -> View:
    """Find a view of the whole frame and of a point outside it, up to a frame's length away."""
    x, y = (min(max(value, -length), 2 * length) for value, length in zip(point, size, strict=True))
    box = FrameBox(0, 0, *size).joined(FrameBox(x, y, x, y)).widened(max(size) / 10)
    return round(box.x1), round(box.y1), round(box.width), round(box.height)
