"""The reference agent's three ways of answering."""

from functools import lru_cache

import cv2
import numpy as np

from screengauge.agents.reference.choosing import Chooser
from screengauge.agents.reference.edges import Edges
from screengauge.agents.reference.inference import Runtime
from screengauge.agents.reference.meaning import Encoder
from screengauge.agents.reference.perception import Perceiver
from screengauge.agents.reference.scene import Scene
from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.agents.reference.symbols import SymbolShapes
from screengauge.agents.reference.text_windows import STRIDE
from screengauge.agents.reference.weights import Weights
from screengauge.agents.views import View, cropped, reduced, whole, window_round
from screengauge.contract import Answer, Choice, Declaration, Frame, Mark, Perception
from screengauge.geometry import FrameBox, Size, ViewPoint

_GRID = Size(24, 14)


class ReferenceAgent:
    def __init__(self, settings: ReferenceSettings, weights: Weights) -> None:
        self._settings, self._weights = settings, weights
        self._runtime = Runtime(settings.provider, settings.threads)
        self._perceiver = Perceiver(settings, weights, self._runtime)
        self._encoder = Encoder(weights, self._runtime)
        self._shapes = SymbolShapes(weights.icon_fonts)
        # Targets of one frame are asked in a row, so the latest frame's work is all that is worth keeping.
        self._coarse = lru_cache(maxsize=1)(self._look_coarsely)
        self._marked = lru_cache(maxsize=1)(self._look_at_marks)

    def declare(self) -> Declaration:
        weights, detector = self._weights, self._perceiver.detector.declared
        files = [
            detector,
            self._perceiver.recogniser.model.declared,
            *([weights.characters.declare("characters")] if weights.characters else []),
            self._encoder.model.declared,
            weights.tokenizer.declare("tokenizer"),
            *(font.outlines.declare("icon font") for font in weights.icon_fonts),
        ]
        runtime = {"onnxruntime": self._runtime.library.__version__, "opencv": cv2.__version__}
        return Declaration(runtime, self._runtime.provider, str(detector.precision), tuple(files))

    def perceive(self, frame: Frame) -> Perception:
        self._perceiver.recogniser.forget()  # So that no frame's time depends on those before it.
        return self._perceiver.perceive(frame)

    def direct(self, frame: Frame, description: str) -> Answer:
        view, chooser = self._coarse(frame)
        return _answer(view, chooser.choose(description))

    def marks(self, frame: Frame, perception: Perception, description: str) -> Choice:
        mark = self._marked(frame, perception).choose(description)
        return (
            Choice(None, "no marks")
            if mark is None
            else Choice(mark.number, f"mark {mark.number}: {_name(mark)}")
        )

    def refine(self, frame: Frame, description: str) -> Answer:
        coarse = self.direct(frame, description)
        if coarse.point is None:
            return coarse
        size = Size(*(max(1, round(side * self._settings.crop_share)) for side in frame.size))
        # On the detector's own grid, a line gets the same box in each crop, and is read only once.
        view = cropped(frame, window_round(coarse.point, size, frame.size, STRIDE))
        perception = self._perceiver.perceive(view.shown)
        fine = _answer(view, self._chooser(view, frame, perception).choose(description))
        offered = tuple(view.to_frame(ViewPoint(*mark.click)) for mark in perception.marks)
        return Answer(fine.point or coarse.point, f"{coarse.reply}, then {fine.reply}", offered)

    def _chooser(self, view: View, frame: Frame, perception: Perception) -> Chooser:
        return Chooser(Scene(view, frame.size, perception), self._encoder, self._shapes)

    def _look_at_marks(self, frame: Frame, perception: Perception) -> Chooser:
        return self._chooser(whole(frame), frame, perception)

    def _look_coarsely(self, frame: Frame) -> tuple[View, Chooser]:
        """With no element proposals, the places to point at are the legible text and a grid's cells."""
        view = reduced(frame, self._settings.image_budget)
        edges = Edges(view.shown.pixels)
        lines = self._perceiver.read(view.shown, edges)
        places = [Mark(0, line.box, line.box.centre, "text", line.text) for line in lines]
        detail = cv2.resize(edges.detail.astype(np.float32), _GRID, interpolation=cv2.INTER_AREA)
        width, height = np.divide(view.shown.size, _GRID).tolist()
        for row, column in np.argwhere(detail > 1).tolist():
            box = FrameBox(column * width, row * height, (column + 1) * width, (row + 1) * height)
            places.append(
                Mark(0, box, box.centre, "cell", confidence=float(detail[row, column] / detail.max()))
            )
        return view, self._chooser(view, frame, Perception(tuple(places), lines))


def _answer(view: View, place: Mark | None) -> Answer:
    if place is None:
        return Answer(None, "nothing to point at")
    point = view.to_frame(ViewPoint(*place.click))
    return Answer(point, f"{_name(place)} at ({point.x:.0f}, {point.y:.0f})")


def _name(mark: Mark) -> str:
    return f'{mark.role} "{mark.text}"' if mark.text else mark.role
