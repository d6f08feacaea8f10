"""Check a transform against exact rational arithmetic, which shares no code with the reference chain."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from screengauge.agents.base import Transform
from screengauge.displays import Geometry
from screengauge.suites.transforms.chain import kernel_arguments
from screengauge.suites.transforms.configurations import Configuration
from screengauge_kernels.clicks import first_wrong, landing, pixel_rows

BATCH = 65_536
_HALF = Fraction(1, 2)
_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Checked:
    """The result of one batch: how many pixels were checked, and the first that was wrong."""

    pixels: int
    wrong: tuple[int, int] | None = None
    why: str = ""


def check(configuration: Configuration, transform: Transform, quick: bool) -> Iterator[Checked]:
    """Check a transform at each of the window's places, a batch at a time, up to the first wrong pixel."""
    for place, geometry in enumerate(configuration.geometries(), 1):
        columns, rows = (right_pixels(geometry, axis) for axis in (0, 1))
        arguments = kernel_arguments(geometry)
        for points in _batches(*geometry.capture, quick):
            points.flags.writeable = False
            events = transform(geometry, points)
            if (i := first_wrong(points, events, columns, rows, *arguments)) < 0:
                yield Checked(len(points))
                continue
            x, y = points[i].astype(int).tolist()
            where = f"at the window's place {place}, " if len(configuration.windows) > 1 else ""
            why = _explain(columns[x], rows[y], events[i], landing(events[i, 0], events[i, 1], *arguments))
            yield Checked(i + 1, (x, y), f"{where}first wrong pixel ({x}, {y}): {why}")
            return


def right_pixels(geometry: Geometry, axis: int) -> _Floats:
    """Give each captured column's or row's first and last right screen pixel, or NaN in a bar."""
    start, captured = geometry.content.origin[axis], geometry.content.size[axis]
    ranges = np.full((geometry.capture[axis], 2), np.nan)
    client = _client_ranges(captured, geometry.window.size[axis], geometry.logical)
    ranges[start : start + captured] = client + geometry.window.origin[axis]
    return ranges


@cache
def _client_ranges(captured: int, length: int, logical: bool) -> NDArray[np.int64]:
    scale, ranges = Fraction(length, captured), []
    for pixel in range(captured):
        start, stop = pixel * scale, (pixel + 1) * scale
        # A toolkit puts a click in the logical pixel that holds the screen pixel's corner.
        right = [*range(math.ceil(start), math.ceil(stop))]
        if not logical:  # A resized image has no such rule, so the pixel's middle serves as well.
            right += range(math.ceil(start - _HALF), math.ceil(stop - _HALF))
        if not logical or not right:
            right.append(math.floor((start + stop) / 2))
        ranges.append((min(right), max(right)))
    return np.array(ranges)


def _batches(width: int, height: int, quick: bool) -> Iterator[_Floats]:
    if quick:  # Each column and each row, at the edges and across the middle.
        columns = [(x, y) for y in (0, height // 2, height - 1) for x in range(width)]
        rows = [(x, y) for x in (0, width // 2, width - 1) for y in range(height)]
        yield np.array(columns + rows, np.float64)
        return
    step = max(BATCH // width, 1)
    yield from (pixel_rows(width, first, min(first + step, height)) for first in range(0, height, step))


def _explain(columns: _Floats, rows: _Floats, event: _Floats, landed: tuple[float, float]) -> str:
    ranges = (f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}" for low, high in (columns, rows))
    in_a_bar = np.isnan([*columns, *rows]).any()
    expected = "no click, in a bar" if in_a_bar else f"screen pixel ({', '.join(ranges)})"
    if np.isnan(event).all():
        return f"expected {expected}, got no click"
    x, y = landed
    lands = "on no monitor, where no click is right" if math.isnan(x) else f"on ({x:.0f}, {y:.0f})"
    return f"expected {expected}, got ({event[0]:.10g}, {event[1]:.10g}), which lands {lands}"
