"""How much of each mark has the colours that a phrase names or implies."""

from functools import cached_property

import cv2
import numpy as np

from screengauge_reference.description import Phrase
from screengauge_reference.scene import Evidence, Scene, Scores
from screengauge_reference.vocabulary import table

Range = tuple[int, int]

# Hue in degrees, then saturation and value from 0 to 255. Ranges overlap, as people's use of the names does.
_COLOURS: dict[str, tuple[Range, Range, Range]] = {
    "red": ((340, 14), (130, 255), (70, 255)),
    "orange": ((12, 42), (140, 255), (150, 255)),
    "yellow": ((38, 68), (100, 255), (140, 255)),
    "green": ((68, 170), (70, 255), (45, 255)),
    "blue": ((175, 255), (70, 255), (70, 255)),
    "purple": ((250, 320), (60, 255), (60, 255)),
    "pink": ((300, 10), (40, 170), (160, 255)),
    "brown": ((12, 48), (70, 220), (45, 180)),
    "white": ((0, 360), (0, 45), (190, 255)),
    "grey": ((0, 360), (0, 45), (70, 200)),
    "black": ((0, 360), (0, 255), (0, 45)),
}


class Colours:
    def __init__(self, scene: Scene) -> None:
        self._pixels, boxes = scene.pixels[::2, ::2], scene.outlines
        self._cells = np.hstack([np.floor(boxes[:, :2] / 2), np.ceil(boxes[:, 2:] / 2)]).astype(int)
        self._scores: dict[str, Scores] = {}

    def evidence(self, phrase: Phrase) -> Evidence:
        evidence = {}
        said = set(phrase.words) - set(phrase.literal)
        for source, colours in table("colours").items():
            scores = [
                self._score(colour) for colour, listed in colours.items() if said.intersection(listed.split())
            ]
            evidence[f"{source}_colour"] = np.mean(scores, axis=0) if scores else np.zeros(len(self._cells))
        return evidence

    @cached_property
    def _hsv(self) -> cv2.typing.MatLike:
        return cv2.cvtColor(self._pixels, cv2.COLOR_RGB2HSV)

    def _score(self, colour: str) -> Scores:
        if colour not in self._scores:
            (first, last), saturation, value = _COLOURS[colour]
            hues = [(first, last)] if first < last else [(first, 360), (0, last)]
            bounds = (np.array([(start // 2, stop // 2), saturation, value]).T.copy() for start, stop in hues)
            mask = np.any([cv2.inRange(self._hsv, low, high) for low, high in bounds], axis=0)
            shares = np.array([mask[y1:y2, x1:x2].mean() for x1, y1, x2, y2 in self._cells])
            # A thing is called red when a third of it is, and less so where the whole frame is red.
            self._scores[colour] = np.sqrt(np.minimum(shares / 0.4, 1)) * (1 - mask.mean() / 2)
        return self._scores[colour]
