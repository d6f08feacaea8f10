"""Find lines of text, controls and scenery with the marking network, in one pass over the frame.

The network gives maps at a quarter of the frame's size. Lines and controls are shown by their cores, so that
neighbours stay apart: the middle half of a line's height, and a control less a margin on every side.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.agents.views import View, resized
from screengauge.geometry import FrameBox, Size
from screengauge.protocol import Frame
from screengauge_reference.inference import Model

FORMS = ("box", "checkbox", "icon", "item")
"""A framed control, a checkbox or its like, a bare picture, and bare text such as a link or a menu item."""
TEXT, CONTROL, SCENERY, BODY, MARGIN, FORM = slice(0, 2), 2, 3, 4, 5, 6
"""Places among the maps. ``TEXT`` has the upper and the lower half of each cell, and each form has a map from
``FORM`` on. ``BODY`` and ``MARGIN`` are logarithms of lengths, in their units. The rest are log-odds."""
CELL, GRID = 4, 32
"""A map's cell, and what the network's input is a multiple of, in pixels."""
BODY_UNIT, MARGIN_UNIT = 16, 6
LINE_MARGIN_SHARE = 0.2
"""How much room a line is read with, above and below, in shares of its body."""

_MOST_PIXELS = 2560 * 1440
"""A larger frame is reduced, since it mostly draws its text and controls larger too."""
_TEXT_PROBABILITY, _CONTROL_PROBABILITY = 0.3, 0.4
_CHECKBOX_PROBABILITY = 0.25
"""A checkbox's core may fill none of the few cells that it touches. So low a bar would join icons."""
_LEAST_SCENERY_SHARE = 0.01
_END_MARGIN_SHARE, _WIDEST_GAP_SHARE = 0.3, 0.6

Map = NDArray[np.float32]


class Control(NamedTuple):
    box: FrameBox
    form: str
    confidence: float


class Line(NamedTuple):
    box: FrameBox
    """With a margin round the glyphs."""
    confidence: float
    """Its mean probability of being text."""


class Markings:
    """What the network finds in one frame, in frame pixels."""

    def __init__(self, model: Model, frame: Frame, scale: float) -> None:
        self._size = frame.size
        self._view = _view(frame, scale)
        width, height = self._view.shown.size
        padded = cv2.copyMakeBorder(
            self._view.shown.pixels, 0, -height % GRID, 0, -width % GRID, cv2.BORDER_REPLICATE
        )
        maps = model.run(padded.reshape(1, len(padded), -1, 3 * CELL))[0][0]
        self._maps: Map = maps[:, : math.ceil(height / CELL), : math.ceil(width / CELL)]

    def lines(self, threshold: float) -> list[Line]:
        """Find the lines whose confidence is at least ``threshold``, from top to bottom."""
        halves = self._maps[TEXT].transpose(1, 0, 2).reshape(-1, self._maps.shape[2])
        cores = _Cores(halves, _TEXT_PROBABILITY)
        bodies = BODY_UNIT * np.exp(cores.mean(self._maps[BODY, cores.rows // 2, cores.columns]))
        middles = (cores.mean(cores.rows) + 0.5) * CELL / 2
        pieces = np.column_stack([cores.boxes[:, ::2] * CELL, middles, bodies, cores.confidence])
        left, right, middles, bodies, confidence = _joined(pieces[cores.confidence >= threshold]).T
        across, down = _END_MARGIN_SHARE * bodies, (0.5 + LINE_MARGIN_SHARE) * bodies
        boxes = self._view.rows_to_frame(
            np.column_stack([left - across, middles - down, right + across, middles + down])
        )
        return [
            Line(FrameBox(*box), each) for box, each in zip(boxes.tolist(), confidence.tolist(), strict=True)
        ]

    def controls(self) -> list[Control]:
        """Find controls, the likeliest first."""
        box, checkbox, icon, item = self._maps[FORM:]
        small = np.maximum(checkbox, icon) > np.maximum(box, item)
        faint_icon = (icon > checkbox) & (self._maps[CONTROL] <= _log_odds(_CONTROL_PROBABILITY))
        # A checkbox or an icon often touches a larger control, so each sort is looked for alone.
        found = [
            *self._controls(small & ~faint_icon, _CHECKBOX_PROBABILITY),
            *self._controls(~small, _CONTROL_PROBABILITY),
        ]
        return sorted((each for each in found if not each.box.empty), key=lambda each: -each.confidence)

    def _controls(self, where: NDArray[np.bool_], least: float) -> Iterator[Control]:
        cores = _Cores(self._maps[CONTROL], least, where)
        values = self._maps[MARGIN:, cores.rows, cores.columns]
        margins = MARGIN_UNIT * np.exp(cores.mean(values[0]))
        forms = np.argmax([cores.mean(scores) for scores in values[1:]], axis=0).tolist()
        boxes = self._view.rows_to_frame(cores.boxes * CELL + np.outer(margins, [-1, -1, 1, 1])).tolist()
        for box, form, confidence in zip(boxes, forms, cores.confidence.tolist(), strict=True):
            yield Control(FrameBox(*box).clipped(self._size), FORMS[form], confidence)

    def probability(self, which: int, boxes: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the probability of ``CONTROL`` or of ``SCENERY`` at the middle of each box."""
        middles = self._view.rows_from_frame((boxes[:, :2] + boxes[:, 2:]) / 2) // CELL
        columns, rows = middles.clip(0, np.array(self._maps.shape[:0:-1]) - 1).astype(int).T
        return _probability(self._maps[which, rows, columns])

    @property
    def has_scenery(self) -> bool:
        """Whether the frame shows a picture or a game's world, and is not all plain interface."""
        return bool((self._maps[SCENERY] > 0).mean() >= _LEAST_SCENERY_SHARE)


def _view(frame: Frame, scale: float) -> View:
    scale *= min(1, math.sqrt(_MOST_PIXELS / (frame.size.width * frame.size.height)))
    return resized(frame, Size(*(max(1, round(side * scale)) for side in frame.size)))


def _probability(log_odds: Map) -> NDArray[np.float64]:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2), np.float64)


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))


class _Cores:
    """The connected parts of a map that are over a probability."""

    def __init__(self, log_odds: Map, least: float, where: NDArray[np.bool_] | bool = True) -> None:
        mask = (log_odds > _log_odds(least)) & where
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
        self.rows, self.columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
        self._labels, self._count = labels[self.rows, self.columns] - 1, count - 1
        self._weights = _probability(log_odds[self.rows, self.columns])
        self._totals = np.bincount(self._labels, self._weights, self._count)
        self.boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]]).astype(np.float64)
        """In cells."""
        self.confidence = self._totals / stats[1:, cv2.CC_STAT_AREA]

    def mean(self, values: NDArray[np.float32] | NDArray[np.intp]) -> NDArray[np.float64]:
        """Average, over each core, values that are given for its ``rows`` and ``columns``."""
        return np.asarray(np.bincount(self._labels, values * self._weights, self._count) / self._totals)


def _joined(pieces: NDArray[np.float64]) -> NDArray[np.float64]:
    """Join a line's pieces, whose margins would overlap. A row is left, right, middle, body, confidence."""
    lines, count = pieces[np.argsort(pieces[:, 0], kind="stable")], 0
    for piece in lines.tolist():
        left, right, middle, body, _ = piece
        _, ends, middles, bodies, _ = lines[:count].T
        level = np.abs(middles - middle) < 0.35 * np.maximum(bodies, body)
        if len(near := np.flatnonzero(level & (left - ends < _WIDEST_GAP_SHARE * np.minimum(bodies, body)))):
            line = lines[near[0]]
            share = (right - left) / (right - left + line[1] - line[0])
            line[1:] = max(line[1], right), *(line[2:] + share * (piece[2:] - line[2:]))
        else:
            lines[count], count = piece, count + 1
    return lines[np.argsort(lines[:count, 2], kind="stable")]
