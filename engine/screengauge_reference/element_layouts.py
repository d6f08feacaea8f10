"""Read an element detector's output, and refuse one that is not in the layout that was named."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge_reference.options import ElementLayout

SHAPES: dict[ElementLayout, str] = {
    "yolov8": "[1, 4 + classes, boxes]",
    "yolov5": "[1, boxes, 5 + classes]",
    "end-to-end": "[1, boxes, 6]",
}
_FIRST_CLASS_COLUMN = {"yolov8": 4, "yolov5": 5}
_ROUNDING = 0.01
"""How far outside 0 to 1 a quantised model's score may fall."""
_LEAST_REACH_PX = 8
"""Boxes that all end before this are shares of the image, or offsets within a cell."""
_MANY_BOXES = 100
"""What holds for most of this many is no accident of one image."""
_CONFIDENT = 0.25

Output = NDArray[Any]


class Detections(NamedTuple):
    corners: NDArray[np.float64]
    scores: NDArray[np.float64]
    classes: NDArray[Any]


def decode(layout: ElementLayout, output: Output) -> Detections:
    """Read an output in which ``output_error`` found nothing."""
    rows = _rows(layout, output).astype(np.float64)
    if layout == "end-to-end":
        return Detections(rows[:, :4], rows[:, 4], rows[:, 5])
    scores = rows[:, 4:] if layout == "yolov8" else rows[:, 4:5] * rows[:, 5:]
    centres, reach = rows[:, :2], rows[:, 2:4] / 2
    corners = np.hstack([centres - reach, centres + reach])
    return Detections(corners, scores.max(axis=1), scores.argmax(axis=1))


def metadata_error(metadata: Mapping[str, str]) -> str | None:
    """Say why no layout fits a model, going by what Ultralytics' exporter wrote in it."""
    if (task := metadata.get("task", "detect")) != "detect":
        return f"its task is {task!r}, whose output holds more than upright boxes and their scores"
    if metadata.get("head") == "RTDETRDecoder":
        return "it is an RT-DETR, which takes a stretched image and gives its boxes in shares of that"
    return None


def output_error(layout: ElementLayout, outputs: Sequence[Output], classes: int) -> str | None:
    """Say why these outputs are not in the layout. ``classes`` is how many the model names, or 0."""
    if outputs[0].ndim != 3:
        return f"it has {outputs[0].ndim} dimensions"
    rows = _rows(layout, outputs[0])
    fault = _end_to_end_fault(rows) if layout == "end-to-end" else _grid_error(layout, rows, classes)
    if fault:
        return fault
    if 0 < rows[:, :4].max(initial=0) < _LEAST_REACH_PX:
        return "its boxes are not in pixels; RT-DETR's, for one, are shares of the image"
    if any(other.ndim == 4 and other.shape[1] < rows.shape[1] - 4 for other in outputs[1:]):
        return "it also gives masks, so its last numbers are their coefficients and not scores"
    return None


def blank_output_error(layout: ElementLayout, output: Output) -> str | None:
    """Say what only the output for a blank image shows: an angle can lie in a score's range."""
    rows = _rows(layout, output)
    if layout != "end-to-end" and len(rows) >= _MANY_BOXES:
        scores = rows[:, -1] if layout == "yolov8" else rows[:, 4] * rows[:, -1]
        if np.median(scores) >= _CONFIDENT:
            return "its last number is high all over a blank image, as an oriented box's angle is"
    return None


def _rows(layout: ElementLayout, output: Output) -> Output:
    rows: Output = output[0].T if layout == "yolov8" else output[0]
    return rows


def _end_to_end_fault(rows: Output) -> str | None:
    if rows.shape[1] != 6:
        return f"a box has {rows.shape[1]} numbers"
    if not _are_scores(rows[:, 4]) or (rows[:, 5] % 1).any():
        return "its last two numbers are not a score from 0 to 1 and a class"
    found = rows[rows[:, 4] > 0]
    if 2 * _could_be_corners(found).sum() < len(found):
        return "its boxes end before they begin, as a centre and a size would"
    return None


def _grid_error(layout: ElementLayout, rows: Output, classes: int) -> str | None:
    """Check a layout that has a box for each cell of a grid, found or not."""
    scored = rows.shape[1] - _FIRST_CLASS_COLUMN[layout]
    if scored < 1:
        return f"a box has only {rows.shape[1]} numbers"
    if classes and scored != classes:
        return f"that would be {scored} classes, and the model names {classes}"
    if not _are_scores(rows[:, 4:]):
        return "what should be its scores are not all from 0 to 1"
    if len(rows) < _MANY_BOXES <= rows.shape[1]:
        return f"that would be {scored} classes for only {len(rows)} boxes, so it is transposed"
    ends_in_class = layout == "yolov5" and scored == 1 and not (rows[:, 5] % 1).any() and not rows[:, 5].all()
    if (len(rows) >= _MANY_BOXES or ends_in_class) and _could_be_corners(rows).all():
        return "its boxes are corners, not a centre and a size"
    return None


def _are_scores(values: Output) -> bool:
    return bool(values.min(initial=0) >= -_ROUNDING and values.max(initial=0) <= 1 + _ROUNDING)


def _could_be_corners(rows: Output) -> NDArray[np.bool_]:
    return (rows[:, 2] >= rows[:, 0]) & (rows[:, 3] >= rows[:, 1])
