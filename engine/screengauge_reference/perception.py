"""From pixels to marks.

What uses a kernel is imported late, so that our own two models start without numba.
"""

from importlib import metadata
from pathlib import Path

import cv2
import numpy as np

from screengauge.errors import AgentError
from screengauge.geometry import FrameBox
from screengauge.phases import phase
from screengauge.protocol import Declaration, Frame, Perception, TextLine
from screengauge_reference import titles
from screengauge_reference.element_detection import ElementDetector
from screengauge_reference.fusion import fuse, fuse_detected, visible
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.marking import Line, Markings
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.providers import provider_names
from screengauge_reference.reading import LineReader
from screengauge_reference.salience import objects_in_scenery
from screengauge_reference.small_reader import SmallReader
from screengauge_reference.text_lines import ReadLine
from screengauge_reference.text_recognition import TextRecogniser
from screengauge_reference.weights import PerceptionWeights, WeightFile


class Perceiver:
    """The models of perception, and the stages that lead from a frame to its lines and marks."""

    def __init__(
        self, settings: ReferenceOptions, weights: PerceptionWeights, scratch: Path | None = None
    ) -> None:
        self._settings, self._weights = settings, weights
        self.runtime = Runtime(settings, scratch)
        self._models: list[Model] = []
        self._detector = self._load("text detector", weights.detector, settings.converts_to_int8)
        if self._detector:
            from screengauge_reference.text_detection import check_detector

            check_detector(self._detector)
        self.recogniser = TextRecogniser(weights, self.runtime, settings.converts_to_int8)
        self._models.append(self.recogniser.model)
        self._elements = None
        if elements := self._load("element detector", weights.element_detector):
            self._elements = ElementDetector(elements, settings)
        # Our own two models, like the sentence encoder, have one precision whatever the settings.
        self._check_precision()
        self._precision = "+".join(sorted({str(model.declared.precision) for model in self._models}))
        self._marker = self._load("marking network", weights.marker)
        small = self._load("small reader", weights.reader)
        self.reader = LineReader(
            SmallReader(small) if small else None, self.recogniser, settings.reader_certainty
        )
        self.providers = {provider for model in self._models for provider in model.providers}
        self._check_provider()

    def _load(self, role: str, file: WeightFile | None, int8: bool = False) -> Model | None:
        if file is None:
            return None
        self._models.append(model := Model(role, file, self.runtime, int8=int8))
        return model

    def _check_provider(self) -> None:
        for model in self._models:
            if self.runtime.provider not in model.providers:
                raise AgentError(
                    f"provider {self.runtime.provider} started, but left the work of the "
                    f"{model.declared.role} {model.file.source} to {provider_names(model.providers)}; "
                    "change provider, or the file"
                )

    def _check_precision(self) -> None:
        wanted = self._settings.precision
        for model in [model for model in self._models if model.file.own] or self._models:
            if wanted is not None and wanted.lower() != model.declared.precision:
                raise AgentError(
                    f"precision {wanted!r} is not available: the {model.declared.role} "
                    f"{model.file.source} is {model.declared.precision}; change precision, or the file"
                )

    def declare(self) -> Declaration:
        files = [model.declared for model in self._models]
        if self._weights.characters:
            files.append(self._weights.characters.declare("characters"))
        versions = {"opencv": cv2.__version__, "numpy": np.__version__, "numba": metadata.version("numba")}
        runtime = {"onnxruntime": self.runtime.library.__version__}
        return Declaration(
            runtime, provider_names(self.providers), self._precision, tuple(files), libraries=versions
        )

    def perceive_afresh(self, frame: Frame) -> Perception:
        """Perceive with no memory of earlier lines, so that no frame's time depends on those before it."""
        self.reader.forget()
        return self.perceive(frame)

    def read(self, frame: Frame) -> tuple[TextLine, ...]:
        """Find and read the text alone."""
        return tuple(each.line for each in self._read(frame)[0])

    def perceive(self, frame: Frame) -> Perception:
        read, markings = self._read(frame)
        lines, most = tuple(each.line for each in read), self._settings.max_marks
        if self._elements:
            with phase("element_detection"):
                detected = self._elements.detect(frame)
            with phase("fusion"):
                return Perception(fuse_detected(lines, detected, frame.size, most), lines)
        with phase("proposals"):
            markings = markings or self._mark(frame, 1)
            controls, objects = visible(markings.controls(), frame), objects_in_scenery(frame, markings)
        with phase("fusion"):
            # In a game, a whole sentence may take a click and not show it.
            marks = fuse(read, controls, objects, frame.size, most, marks_prose=markings.has_scenery)
            return Perception(marks, lines)

    def _mark(self, frame: Frame, scale: float) -> Markings:
        assert self._marker, "the network is loaded under every setting that uses it"
        return Markings(self._marker, frame, scale)

    def _read(self, frame: Frame) -> tuple[list[ReadLine], Markings | None]:
        """Find and read the lines. Also give the marking network's maps, if it was what found them."""
        scale, threshold, markings = self._settings.detector_scale, self._settings.text_threshold, None
        with phase("text_detection"):
            if self._detector:
                from screengauge_reference.text_detection import detect_text

                boxes = detect_text(self._detector, frame, scale, threshold).tolist()
                found = [Line(FrameBox(*box), 1.0) for box in boxes]
            else:
                markings = self._mark(frame, scale)
                coarse = self._mark(frame, scale / titles.REDUCTION).lines(titles.LEAST_CONFIDENCE)
                found = titles.with_titles(markings.lines(threshold), coarse)
        with phase("text_recognition"):
            lines = [line for box, confidence in found for line in self.reader.read(frame, box, confidence)]
        return lines, markings
