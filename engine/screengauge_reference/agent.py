"""The reference agent, with the methods of any Python agent."""

from functools import lru_cache
from importlib import metadata

import cv2
import numpy as np
from msgspec import structs

from screengauge.agents.base import Perceive
from screengauge.agents.views import View, crop_round, reduced, whole
from screengauge.geometry import FrameBox, Size, ViewPoint
from screengauge.protocol import Answer, Choice, Declaration, Frame, Mark, Perception
from screengauge_reference.chooser import Chooser
from screengauge_reference.edges import Edges
from screengauge_reference.embeddings import Encoder
from screengauge_reference.fast_loop import FastLoop
from screengauge_reference.marking import GRID
from screengauge_reference.options import ReferenceOptions
from screengauge_reference.perception import Perceiver
from screengauge_reference.player import Player
from screengauge_reference.providers import provider_names
from screengauge_reference.scene import Scene, Scores
from screengauge_reference.sensors import Sensors
from screengauge_reference.symbols import SymbolShapes
from screengauge_reference.weights import EmbeddingWeights

_CELLS = Size(24, 14)


class ReferenceAgent:
    """An agent with every method of the public protocol.

    ``perceive_crop`` is another agent's perception, for ``refine`` to use in place of its own.
    """

    def __init__(
        self,
        settings: ReferenceOptions,
        perceiver: Perceiver,
        weights: EmbeddingWeights,
        perceive_crop: Perceive | None = None,
    ) -> None:
        self._settings, self._perceiver, self._weights = settings, perceiver, weights
        self._perceive_crop = perceive_crop or perceiver.perceive
        self._encoder = Encoder(weights, perceiver.runtime)
        self._shapes = SymbolShapes(weights.icon_fonts)
        # Targets of one frame are asked in a row, so the latest frame's work is all that is worth keeping.
        self._on_new_frame = lru_cache(maxsize=1)(lambda frame: perceiver.reader.forget())
        self._coarse = lru_cache(maxsize=1)(self._coarse_chooser)
        self._marked = lru_cache(maxsize=1)(self._marks_chooser)
        loop = FastLoop(Sensors(settings.bars, settings.templates))
        self.tick, self.close = loop.tick, loop.close
        player = Player(self.scores, settings.temperature)
        self.begin, self.act = player.begin, player.act

    def declare(self) -> Declaration:
        declared, weights = self._perceiver.declare(), self._weights
        fonts = (font.outlines.declare("icon font") for font in weights.icon_fonts)
        models = (
            *declared.models,
            self._encoder.model.declared,
            weights.tokenizer.declare("tokenizer"),
            *fonts,
        )
        versions = {name: metadata.version(name) for name in ("tokenizers", "rapidfuzz", "pillow")}
        provider = provider_names(self._perceiver.providers | self._encoder.model.providers)
        return structs.replace(
            declared, provider=provider, libraries=declared.libraries | versions, models=models
        )

    def perceive(self, frame: Frame) -> Perception:
        self._on_new_frame(frame)
        return self._perceiver.perceive(frame)

    def direct(self, frame: Frame, description: str) -> Answer:
        view, chooser = self._coarse(frame)
        return _answer(view, chooser.choose(description))

    def marks(self, frame: Frame, perception: Perception, description: str) -> Choice:
        mark = self._marked(frame, perception).choose(description)
        if mark is None:
            return Choice(None, "no marks")
        return Choice(mark.number, f"mark {mark.number}: {_name(mark)}")

    def scores(self, frame: Frame, perception: Perception, description: str) -> Scores:
        """Score each mark against the description, in log-odds."""
        return self._marked(frame, perception).scores(description)

    def refine(self, frame: Frame, description: str) -> Answer:
        coarse = self.direct(frame, description)
        if coarse.point is None:
            return structs.replace(coarse, offered=())
        # On the detector's own grid, a line gets the same box in each crop, and is read only once.
        view = crop_round(frame, coarse.point, self._settings.crop_share, GRID)
        perception = self._perceive_crop(view.shown)
        fine = _answer(view, self._chooser(view, frame, perception).choose(description))
        offered = tuple(view.to_frame(ViewPoint(*mark.click)) for mark in perception.marks)
        return Answer(fine.point or coarse.point, f"{coarse.reply}, then {fine.reply}", offered)

    def _chooser(self, view: View, frame: Frame, perception: Perception) -> Chooser:
        return Chooser(Scene(view, frame.size, perception), self._encoder, self._shapes)

    def _marks_chooser(self, frame: Frame, perception: Perception) -> Chooser:
        return self._chooser(whole(frame), frame, perception)

    def _coarse_chooser(self, frame: Frame) -> tuple[View, Chooser]:
        """Make a chooser over the reduced frame, whose places are the legible text and a grid's cells."""
        self._on_new_frame(frame)
        view = reduced(frame, self._settings.image_budget)
        edges = Edges(view.shown.pixels)
        lines = self._perceiver.read(view.shown)
        places = [Mark(0, line.box, line.box.centre, "text", line.text) for line in lines]
        detail = cv2.resize(edges.detail.astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)
        width, height = np.divide(view.shown.size, _CELLS).tolist()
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
