"""Find elements with the user's YOLO-style detector."""

from contextlib import suppress

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from screengauge.agents.reference.inference import Model
from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.agents.views import fitted
from screengauge.contract import Frame, Mark
from screengauge.errors import AgentError
from screengauge.geometry import FrameBox, Size
from screengauge_kernels.matching import match_to_earlier

_PADDING_GREY = 114
_SAME_ELEMENT_IOU = 0.45
_MOST_CONSIDERED = 3000
_SHAPES = {
    "yolov8": "[1, 4 + classes, boxes]",
    "yolov5": "[1, boxes, 5 + classes]",
    "end-to-end": "[1, boxes, 6]",
}


class ElementDetector:
    """It is shown the frame as Ultralytics shows it: RGB from 0 to 1, fitted and centred on grey."""

    def __init__(self, model: Model, settings: ReferenceSettings) -> None:
        self.model, self._layout, self._threshold = model, settings.element_layout, settings.element_threshold
        self._size = model.input_size(Size(settings.element_size, settings.element_size))
        self._roles: dict[int, str] = {}
        with suppress(yaml.YAMLError, AttributeError, ValueError):
            self._roles = {
                int(i): str(name) for i, name in yaml.safe_load(model.metadata.get("names", "")).items()
            }
        output = model.probe(self._size)
        if not self._fits(output):
            raise AgentError(
                f"{model.declared.source} gives {list(output.shape)}, which is not element_layout = "
                f'"{self._layout}": {_SHAPES[self._layout]}, in pixels; the layouts are {", ".join(_SHAPES)}'
            )

    def detect(self, frame: Frame) -> list[Mark]:
        """Strongest first, and not yet numbered."""
        view = fitted(frame, self._size)
        width, height = view.shown.size
        left, top = (self._size.width - width) // 2, (self._size.height - height) // 2
        canvas = np.full((self._size.height, self._size.width, 3), _PADDING_GREY, np.uint8)
        canvas[top : top + height, left : left + width] = view.shown.pixels
        boxes, scores, classes = self._decode(self.model.run(cv2.dnn.blobFromImage(canvas, 1 / 255))[0])
        order = np.argsort(-scores, kind="stable")[:_MOST_CONSIDERED]
        order = order[(scores[order] >= self._threshold) & (boxes[order, 2:] > boxes[order, :2]).all(axis=1)]
        found = view.rows_to_frame(np.ascontiguousarray(boxes[order] - (left, top, left, top)))
        marks = []
        for i in np.unique(match_to_earlier(found, _SAME_ELEMENT_IOU)).tolist():
            box = FrameBox(*found[i].tolist()).clipped(frame.size)
            role = self._roles.get(int(classes[order[i]]), "element")
            marks += [Mark(0, box, box.centre, role, confidence=float(scores[order[i]]))] * (not box.empty)
        return marks

    def _fits(self, output: NDArray[np.float32]) -> bool:
        """Under the wrong layout, what should be a score from 0 to 1 is a coordinate, or a class's number."""
        if output.ndim != 3:
            return False
        rows = output[0].T if self._layout == "yolov8" else output[0]
        if self._layout == "end-to-end":
            return rows.shape[1] == 6 and bool((rows[:, 4] <= 1).all() and (rows[:, 5] % 1 == 0).all())
        if 0 < rows[:, :4].max(initial=0) <= 1:
            return False  # Boxes are in pixels, not in shares of the image.
        return rows.shape[1] > (4 if self._layout == "yolov8" else 5) and bool(
            (np.abs(rows[:, 4:]) <= 1).all()
        )

    def _decode(self, output: NDArray[np.float32]) -> tuple[NDArray[np.float64], ...]:
        """Corners, scores and classes."""
        rows = (output[0].T if self._layout == "yolov8" else output[0]).astype(np.float64)
        if self._layout == "end-to-end":
            return rows[:, :4], rows[:, 4], rows[:, 5]
        scores = rows[:, 4:] if self._layout == "yolov8" else rows[:, 4:5] * rows[:, 5:]
        centres, reach = rows[:, :2], rows[:, 2:4] / 2
        return np.hstack([centres - reach, centres + reach]), scores.max(axis=1), scores.argmax(axis=1)
