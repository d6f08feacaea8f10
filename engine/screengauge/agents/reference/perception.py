"""From pixels to marks."""

import math

import numpy as np

from screengauge.agents.reference.edges import Edges
from screengauge.agents.reference.fusion import fuse
from screengauge.agents.reference.inference import Model, Runtime
from screengauge.agents.reference.outlines import pictures, rectangles
from screengauge.agents.reference.salience import salient_patches
from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.agents.reference.text_detection import detect_text
from screengauge.agents.reference.text_recognition import TextRecogniser
from screengauge.agents.reference.weights import Weights
from screengauge.agents.views import reduced
from screengauge.contract import Frame, Perception, TextLine
from screengauge.geometry import FrameBox, Size, box_array

# The detector sees a small frame whole, a larger one at no less than three quarters of its size,
# and never more than a ceiling, above which games draw their text larger too.
_FULL_SCALE_PIXELS, _LEAST_SCALE, _CEILING_PIXELS = 750_000, 0.75, 2_300_000


class Perceiver:
    def __init__(self, settings: ReferenceSettings, weights: Weights, runtime: Runtime) -> None:
        self._settings = settings
        self.detector = Model("text detector", weights.detector, runtime, settings.precision)
        self.recogniser = TextRecogniser(weights, runtime, settings.precision)

    def read(self, frame: Frame, edges: Edges) -> tuple[TextLine, ...]:
        scale = _detector_scale(frame.size) * self._settings.detector_scale
        boxes = detect_text(self.detector, frame, edges, scale).tolist()
        return tuple(line for box in boxes for line in self.recogniser.read(frame, FrameBox(*box)))

    def perceive(self, frame: Frame) -> Perception:
        view = reduced(frame, _CEILING_PIXELS)
        edges = Edges(view.shown.pixels)
        lines = self.read(frame, edges)
        text_boxes = view.rows_from_frame(box_array(line.box for line in lines))
        found = rectangles(edges), pictures(edges, text_boxes), salient_patches(view.shown.pixels, edges)
        for scored in found:
            scored[:, :4] = view.rows_to_frame(np.ascontiguousarray(scored[:, :4]))
        return Perception(fuse(lines, *found, frame.size, self._settings.max_marks), lines)


def _detector_scale(size: Size) -> float:
    pixels = size.width * size.height
    return min(
        1.0, max(math.sqrt(_FULL_SCALE_PIXELS / pixels), _LEAST_SCALE), math.sqrt(_CEILING_PIXELS / pixels)
    )
