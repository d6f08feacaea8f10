"""Points and boxes, named for their coordinate space. Pixel ``i`` spans ``[i, i + 1)``."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class FramePoint(NamedTuple):
    """A point in pixels of the frame that the agent was given, from its top left corner."""

    x: float
    y: float


class ViewPoint(NamedTuple):
    """A point in pixels of a cropped or reduced view of a frame."""

    x: float
    y: float


class FrameBox(NamedTuple):
    """A box in frame pixels. It is half-open: ``x1`` and ``y1`` are inside, ``x2`` and ``y2`` are not."""

    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def centre(self) -> FramePoint:
        return FramePoint((self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2)

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    def holds(self, point: tuple[float, float]) -> bool:
        return self.x1 <= point[0] < self.x2 and self.y1 <= point[1] < self.y2

    def widened(self, margin: float) -> "FrameBox":
        return FrameBox(self.x1 - margin, self.y1 - margin, self.x2 + margin, self.y2 + margin)

    def joined(self, other: "FrameBox") -> "FrameBox":
        return FrameBox(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def clipped(self, size: Size) -> "FrameBox":
        return FrameBox(
            max(self.x1, 0.0),
            max(self.y1, 0.0),
            min(self.x2, float(size.width)),
            min(self.y2, float(size.height)),
        )


def point_array(points: Iterable[Sequence[float]]) -> NDArray[np.float64]:
    """Stack points as the kernels take them, one a row."""
    return np.array(list(points), np.float64).reshape(-1, 2)


def box_array(boxes: Iterable[Sequence[float]]) -> NDArray[np.float64]:
    """Stack boxes as the kernels take them, one a row."""
    return np.array(list(boxes), np.float64).reshape(-1, 4)


def shared_sides(
    first: NDArray[np.float64], second: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give, at ``[i, j]``, the width and the height that ``first[i]`` and ``second[j]`` share."""
    (x1, y1, x2, y2), (left, top, right, bottom) = first.T[..., None], second.T
    across, down = np.minimum(x2, right) - np.maximum(x1, left), np.minimum(y2, bottom) - np.maximum(y1, top)
    return np.maximum(across, 0), np.maximum(down, 0)
