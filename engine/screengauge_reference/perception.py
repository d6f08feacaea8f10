"""From pixels to marks."""

from pathlib import Path

import cv2
import numba
import numpy as np

from screengauge.agents.views import reduced
from screengauge.errors import AgentError
from screengauge.geometry import FrameBox, box_array
from screengauge.phases import phase
from screengauge.protocol import Declaration, Frame, Perception, TextLine
from screengauge_reference.edges import Edges
from screengauge_reference.element_detection import ElementDetector
from screengauge_reference.fusion import fuse, fuse_detected
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.outlines import pictures, rectangles
from screengauge_reference.providers import provider_names
from screengauge_reference.salience import salient_patches
from screengauge_reference.text_detection import check_detector, detect_text
from screengauge_reference.text_recognition import TextRecogniser
from screengauge_reference.weights import PerceptionWeights

_CEILING_PIXELS = 2_300_000
"""Edges are found on no more, since above it games mostly draw their controls larger too."""


class Perceiver:
    def __init__(
        self, settings: ReferenceOptions, weights: PerceptionWeights, scratch: Path | None = None
    ) -> None:
        self._settings, self._weights = settings, weights
        self.runtime = Runtime(settings, scratch)
        self.detector = Model("text detector", weights.detector, self.runtime, int8=settings.converts_to_int8)
        check_detector(self.detector)
        self.recogniser = TextRecogniser(weights, self.runtime, settings.converts_to_int8)
        self._models = [self.detector, self.recogniser.model]
        self._elements = None
        if weights.element_detector:
            self._models.append(Model("element detector", weights.element_detector, self.runtime))
            self._elements = ElementDetector(self._models[-1], settings)
        self.providers = {provider for model in self._models for provider in model.providers}
        for model in self._models:
            if self.runtime.provider not in model.providers:
                raise AgentError(
                    f"provider {self.runtime.provider} started, but left the work of the "
                    f"{model.declared.role} {model.file.source} to {provider_names(model.providers)}; "
                    "change provider, or the file"
                )
        for model in [model for model in self._models if model.file.own] or self._models:
            if settings.precision is not None and settings.precision.lower() != model.declared.precision:
                raise AgentError(
                    f"precision {settings.precision!r} is not available: the {model.declared.role} "
                    f"{model.file.source} is {model.declared.precision}; change precision, or the file"
                )

    def declare(self) -> Declaration:
        files = [model.declared for model in self._models]
        precision = "+".join(sorted({str(file.precision) for file in files}))
        if self._weights.characters:
            files.append(self._weights.characters.declare("characters"))
        libraries = {"opencv": cv2, "numpy": np, "numba": numba}
        versions = {name: library.__version__ for name, library in libraries.items()}
        runtime = {"onnxruntime": self.runtime.library.__version__}
        return Declaration(
            runtime, provider_names(self.providers), precision, tuple(files), libraries=versions
        )

    def perceive_afresh(self, frame: Frame) -> Perception:
        """Perceive with no memory of earlier lines, so that no frame's time depends on those before it."""
        self.recogniser.forget()
        return self.perceive(frame)

    def read(self, frame: Frame, edges: Edges) -> tuple[TextLine, ...]:
        scale, threshold = self._settings.detector_scale, self._settings.text_threshold
        with phase("text_detection"):
            boxes = detect_text(self.detector, frame, edges, scale, threshold).tolist()
        with phase("text_recognition"):
            return tuple(line for box in boxes for line in self.recogniser.read(frame, FrameBox(*box)))

    def perceive(self, frame: Frame) -> Perception:
        with phase("edges"):
            view = reduced(frame, _CEILING_PIXELS)
            edges = Edges(view.shown.pixels)
        lines = self.read(frame, edges)
        if self._elements:
            with phase("element_detection"):
                detected = self._elements.detect(frame)
            with phase("fusion"):
                return Perception(fuse_detected(lines, detected, frame.size, self._settings.max_marks), lines)
        with phase("proposals"):
            text_boxes = view.rows_from_frame(box_array(line.box for line in lines))
            found = rectangles(edges), pictures(edges, text_boxes), salient_patches(view.shown.pixels, edges)
            for scored in found:
                scored[:, :4] = view.rows_to_frame(np.ascontiguousarray(scored[:, :4]))
        with phase("fusion"):
            return Perception(fuse(lines, *found, frame.size, self._settings.max_marks), lines)
