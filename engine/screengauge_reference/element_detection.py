"""Find elements with the user's YOLO-style detector."""

from contextlib import suppress

import cv2
import numpy as np
import yaml

from screengauge.agents.views import fitted
from screengauge.errors import AgentError
from screengauge.geometry import FrameBox, Size
from screengauge.protocol import Frame, Mark
from screengauge_reference.element_layouts import (
    SHAPES,
    Output,
    blank_output_error,
    decode,
    metadata_error,
    output_error,
)
from screengauge_reference.inference import Model
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.overlap import unsuppressed

_PADDING_GREY = 114
_SAME_ELEMENT_IOU = 0.45
_MOST_CONSIDERED = 3000


class ElementDetector:
    """A detector that sees the frame as in Ultralytics: RGB from 0 to 1, fitted and centred on grey."""

    def __init__(self, model: Model, settings: ReferenceOptions) -> None:
        self.model, self._layout, self._threshold = model, settings.element_layout, settings.element_threshold
        self._size = model.input_size(Size(settings.element_size, settings.element_size))
        self._roles: dict[int, str] = {}
        with suppress(yaml.YAMLError, AttributeError, ValueError):
            self._roles = {
                int(i): str(name) for i, name in yaml.safe_load(model.metadata.get("names", "")).items()
            }
        if fault := metadata_error(model.metadata):
            raise AgentError(
                f"the element detector {model.declared.source} fits no element_layout: {fault}; "
                "give a YOLO model that was trained for the task 'detect'"
            )
        self._check(model.probe(self._size), blank=True)

    def detect(self, frame: Frame) -> list[Mark]:
        """Detect elements, strongest first and not yet numbered."""
        view = fitted(frame, self._size)
        width, height = view.shown.size
        left, top = (self._size.width - width) // 2, (self._size.height - height) // 2
        canvas = np.full((self._size.height, self._size.width, 3), _PADDING_GREY, np.uint8)
        canvas[top : top + height, left : left + width] = view.shown.pixels
        outputs = self.model.run(cv2.dnn.blobFromImage(canvas, 1 / 255))
        self._check(outputs)
        boxes, scores, classes = decode(self._layout, outputs[0])
        order = np.argsort(-scores, kind="stable")[:_MOST_CONSIDERED]
        order = order[(scores[order] >= self._threshold) & (boxes[order, 2:] > boxes[order, :2]).all(axis=1)]
        found = view.rows_to_frame(np.ascontiguousarray(boxes[order] - (left, top, left, top)))
        marks = []
        for i in unsuppressed(found, _SAME_ELEMENT_IOU):
            box = FrameBox(*found[i].tolist()).clipped(frame.size)
            role = self._roles.get(int(classes[order[i]]), "element")
            if not box.empty:
                marks.append(Mark(0, box, box.centre, role, confidence=float(scores[order[i]])))
        return marks

    def _check(self, outputs: list[Output], blank: bool = False) -> None:
        """Stop the run on an output of another layout, which may show only once the model finds something."""
        fault = output_error(self._layout, outputs, len(self._roles))
        if fault is None and blank:
            fault = blank_output_error(self._layout, outputs[0])
        if fault:
            raise AgentError(
                f"{self.model.declared.source} gives {list(outputs[0].shape)}, which is not element_layout = "
                f'"{self._layout}", {SHAPES[self._layout]}: {fault}; the layouts are {", ".join(SHAPES)}'
            )
