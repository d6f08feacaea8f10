"""A click's way from a captured image to an input event, and where such an event lands.

Whole numbers are held as floats, which divide faster. They stay far below 2**53, so that the floor or the
ceiling of a quotient is exact. NaN is no click.
"""

from typing import NewType

import numpy as np

from screengauge_kernels.jit import Floats, kernel

CapturePixel = NewType("CapturePixel", float)
ClientPixel = NewType("ClientPixel", float)
ScreenPixel = NewType("ScreenPixel", float)
Injected = NewType("Injected", float)

WINDOWS, MACOS, X11 = range(3)
CONTENT, WINDOW, DESKTOP = range(3)
"""The rows of ``places``: x, y, width, height. A row of ``monitors`` adds its origin in points and scale."""
_BLOCK = 256


@kernel
def _to_client(pixel: CapturePixel, start: float, captured: float, length: float) -> ClientPixel:
    """Pick the middle one of the client pixels that start within this one, or else the one it lies in."""
    first = np.ceil((pixel - start) * length / captured)
    last = np.ceil((pixel - start + 1) * length / captured) - 1
    client: ClientPixel = np.floor((first + last) / 2)
    return client


@kernel
def _to_screen(pixel: ClientPixel, origin: float) -> ScreenPixel:
    return pixel + origin  # type: ignore[return-value]  # numba cannot call a NewType.


@kernel
def _to_absolute(pixel: ScreenPixel, left: float, width: float) -> Injected:
    """Scale to Windows' 0 to 65535. It aims at the pixel's middle, since the way back rounds down."""
    absolute: Injected = np.floor((2 * (pixel - left) + 1) * 32768 / width)
    return absolute


@kernel
def _monitor_at(x: float, y: float, monitors: Floats) -> int:
    for m in range(len(monitors)):
        if 0 <= x - monitors[m, 0] < monitors[m, 2] and 0 <= y - monitors[m, 1] < monitors[m, 3]:
            return m
    return -1


@kernel
def _screen_pixels(points: Floats, axis: int, places: Floats, pixels: Floats) -> None:
    start, captured = places[CONTENT, axis], places[CONTENT, 2 + axis]
    origin, length = places[WINDOW, axis], places[WINDOW, 2 + axis]
    for i in range(len(points)):
        pixels[i] = points[i, axis]
    for i in range(len(points)):
        pixel = _to_screen(_to_client(pixels[i], start, captured, length), origin)
        pixels[i] = pixel if (pixels[i] >= start) & (pixels[i] < start + captured) else np.nan


@kernel
def map_clicks(points: Floats, places: Floats, monitors: Floats, platform: int, events: Floats) -> None:
    """Map clicks to input events, by blocks, in branchless loops that compile to vector instructions."""
    xs, ys, across, down = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    for first in range(0, len(points), _BLOCK):
        block, out = points[first : first + _BLOCK], events[first : first + _BLOCK]
        _screen_pixels(block, 0, places, xs)
        _screen_pixels(block, 1, places, ys)
        across[:] = down[:] = np.nan
        for m in range(len(monitors)):
            left, top, width, height, left_points, top_points, scale = monitors[m]
            for i in range(len(block)):
                x, y = xs[i], ys[i]
                on = (x >= left) & (x < left + width) & (y >= top) & (y < top + height)
                if platform == MACOS:
                    x, y = left_points + (x - left) / scale, top_points + (y - top) / scale
                across[i], down[i] = x if on else across[i], y if on else down[i]
        if platform == WINDOWS:
            left, top, width, height = places[DESKTOP]
            for i in range(len(block)):
                across[i], down[i] = _to_absolute(across[i], left, width), _to_absolute(down[i], top, height)
        for i in range(len(block)):
            out[i, 0], out[i, 1] = across[i], down[i]


@kernel
def landing(x: float, y: float, places: Floats, monitors: Floats, platform: int) -> tuple[float, float]:
    """Find the screen pixel on which the system puts an event, or NaN where there is none."""
    if platform == MACOS:
        for m in range(len(monitors)):
            # A third of a point has no exact float, so a hair under a pixel's edge is on it.
            across = np.floor((x - monitors[m, 4]) * monitors[m, 6] + 1e-6)
            down = np.floor((y - monitors[m, 5]) * monitors[m, 6] + 1e-6)
            if 0 <= across < monitors[m, 2] and 0 <= down < monitors[m, 3]:
                return monitors[m, 0] + across, monitors[m, 1] + down
        return np.nan, np.nan
    x, y = np.floor(x), np.floor(y)
    if platform == WINDOWS:
        x = places[DESKTOP, 0] + np.floor(x * places[DESKTOP, 2] / 65536)
        y = places[DESKTOP, 1] + np.floor(y * places[DESKTOP, 3] / 65536)
    return (x, y) if _monitor_at(x, y, monitors) >= 0 else (np.nan, np.nan)


@kernel
def first_wrong(
    points: Floats,
    events: Floats,
    columns: Floats,
    rows: Floats,
    places: Floats,
    monitors: Floats,
    platform: int,
) -> int:
    """Find the first click that lands wrongly, or -1.

    ``columns`` and ``rows`` hold the first and last right screen pixel for each captured one.
    No click is right in the bars, where they are NaN, and where part of the pixel is on no monitor.
    """
    for i in range(len(points)):
        column, row = int(points[i, 0]), int(points[i, 1])
        left, right, top, bottom = columns[column, 0], columns[column, 1], rows[row, 0], rows[row, 1]
        if np.isnan(events[i, 0]) and np.isnan(events[i, 1]):
            upper = min(_monitor_at(left, top, monitors), _monitor_at(right, top, monitors))
            if min(upper, _monitor_at(left, bottom, monitors), _monitor_at(right, bottom, monitors)) >= 0:
                return i
        else:
            x, y = landing(events[i, 0], events[i, 1], places, monitors, platform)
            if not (left <= x <= right and top <= y <= bottom):
                return i
    return -1


@kernel
def pixel_rows(width: int, first: int, last: int) -> Floats:
    """List every pixel of these rows, in reading order."""
    points = np.empty(((last - first) * width, 2))
    for row in range(last - first):
        for column in range(width):
            points[row * width + column, 0], points[row * width + column, 1] = column, first + row
    return points
