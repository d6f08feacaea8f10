"""The size at which a model's server shows it an image, for models that answer in those pixels."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from screengauge.geometry import Size

PATCH = 28


@dataclass(frozen=True)
class PatchResize:
    """Qwen's rule: whole patches, and an area between a floor and a cap."""

    min_pixels: int
    max_pixels: int = 16_384 * PATCH**2

    def __call__(self, size: Size) -> Size:
        patches = [max(round(side / PATCH), 1) for side in size]  # Ties go to even.
        area, seen = size.width * size.height, math.prod(patches) * PATCH**2
        if seen > self.max_pixels:
            shrink = math.sqrt(area / self.max_pixels)
            patches = [max(math.floor(side / shrink / PATCH), 1) for side in size]
        elif seen < self.min_pixels:
            grow = math.sqrt(self.min_pixels / area)
            patches = [math.ceil(side * grow / PATCH) for side in size]
        return Size(*(count * PATCH for count in patches))


@dataclass(frozen=True)
class TileResize:
    """Claude's rule: the largest size within a long edge and a number of tiles."""

    max_edge: int = 1568
    max_pixels: int = 1568 * PATCH**2

    def __call__(self, size: Size) -> Size:
        def scaled(edge: int) -> Size:
            return Size(*(max(round(side * edge / max(size)), 1) for side in size))

        def too_large(edge: int) -> bool:
            return math.prod(math.ceil(side / PATCH) * PATCH for side in scaled(edge)) > self.max_pixels

        edges = range(1, min(max(size), self.max_edge) + 1)
        return scaled(bisect_left(edges, True, key=too_large))
