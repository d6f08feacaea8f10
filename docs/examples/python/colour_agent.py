"""An agent that finds things by a colour named in the description, and abstains when none is."""

import cv2
import numpy as np

from screengauge import Answer, Declaration, Frame, FrameBox, FramePoint, Mark, Perception

HUES = {"red": 0, "orange": 15, "yellow": 30, "green": 60, "blue": 115, "purple": 140}


class ColourAgent:
    def __init__(self, least_area: int) -> None:
        self.least_area = least_area

    def declare(self) -> Declaration:
        return Declaration(runtime={"opencv": cv2.__version__}, provider="cpu", precision="uint8")

    def perceive(self, frame: Frame) -> Perception:
        """The largest patches of each colour, largest first."""
        hue, saturation, value = cv2.split(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2HSV))
        patches = []
        for name, wanted in HUES.items():
            mask = (
                (np.abs((hue.astype(int) - wanted + 90) % 180 - 90) < 8) & (saturation > 120) & (value > 80)
            )
            for x, y, width, height, area in cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]:
                if area >= self.least_area:
                    patches.append((area, name, FrameBox(x, y, x + width, y + height)))
        largest = enumerate(sorted(patches, reverse=True)[:100], 1)
        return Perception(tuple(Mark(n, box, box.centre, "patch", name) for n, (_, name, box) in largest))

    def marks(self, frame: Frame, perception: Perception, description: str) -> int | None:
        words = description.lower().split()
        return next((mark.number for mark in perception.marks if mark.text in words), None)

    def direct(self, frame: Frame, description: str) -> tuple[float, float] | None:
        point = self._find(Frame(frame.pixels[::2, ::2]), description)
        return None if point is None else (2 * point.x, 2 * point.y)

    def refine(self, frame: Frame, description: str) -> Answer:
        coarse = self.direct(frame, description)
        if coarse is None:
            return Answer(None, "no such colour")
        left, top = (max(int(centre) - 150, 0) for centre in coarse)
        fine = self._find(Frame(frame.pixels[top : top + 300, left : left + 300]), description)
        point = FramePoint(*coarse) if fine is None else FramePoint(left + fine.x, top + fine.y)
        return Answer(point, f"first {coarse}, then {tuple(point)}")

    def _find(self, frame: Frame, description: str) -> FramePoint | None:
        perception = self.perceive(frame)
        number = self.marks(frame, perception, description)
        return None if number is None else perception.marks[number - 1].click
