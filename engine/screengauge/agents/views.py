"""Reduced and cropped views of a frame, and the way back from them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.contract import Frame
from screengauge.geometry import FrameBox, FramePoint, Size, ViewPoint, box_array, point_array
from screengauge_kernels.transforms import map_between


@dataclass(frozen=True, eq=False)
class View:
    shown: Frame
    """The view's own pixels."""
    region: FrameBox
    """The part of the frame that they show."""

    def to_frame(self, point: ViewPoint) -> FramePoint:
        return FramePoint(*self.rows_to_frame(point_array([point]))[0].tolist())

    def rows_to_frame(self, coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
        """Points or boxes, one a row."""
        return map_between(coordinates, *self._spaces)

    def rows_from_frame(self, coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
        return map_between(coordinates, *reversed(self._spaces))

    @property
    def _spaces(self) -> NDArray[np.float64]:
        return box_array([(0, 0, *self.shown.size), self.region])


def whole(frame: Frame) -> View:
    return View(frame, FrameBox(0, 0, *frame.size))


def resized(frame: Frame, size: Size) -> View:
    if size == frame.size:
        return whole(frame)
    # Linear sampling skips pixels below half scale, and would lose thin strokes.
    method = cv2.INTER_AREA if size.width * 2 < frame.size.width else cv2.INTER_LINEAR
    pixels = np.asarray(cv2.resize(frame.pixels, size, interpolation=method), np.uint8)
    return View(Frame(pixels), whole(frame).region)


def reduced(frame: Frame, max_pixels: int) -> View:
    """The whole frame within a budget of pixels. It is never enlarged."""
    width, height = frame.size
    scale = min(1.0, math.sqrt(max_pixels / (width * height)))
    return resized(frame, Size(max(1, int(width * scale + 1e-9)), max(1, int(height * scale + 1e-9))))


def window_round(point: FramePoint, size: Size, within: Size, grid: int = 1) -> FrameBox:
    """A window on the grid, centred on the point as far as the frame's edges allow."""
    starts, stops = [], []
    for centre, length, limit in zip(point, size, within, strict=True):
        cells = math.ceil(length / grid)
        first = max(min(round(centre / grid - cells / 2), math.ceil(limit / grid) - cells), 0)
        starts.append(first * grid)
        stops.append(min((first + cells) * grid, limit))
    return FrameBox(*starts, *stops)


def cropped(frame: Frame, box: FrameBox) -> View:
    """At full resolution: every pixel that the box touches."""
    box = box.clipped(frame.size)
    x1, y1, x2, y2 = math.floor(box.x1), math.floor(box.y1), math.ceil(box.x2), math.ceil(box.y2)
    return View(Frame(frame.pixels[y1:y2, x1:x2]), FrameBox(x1, y1, x2, y2))
