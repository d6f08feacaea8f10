"""The marks of one view, as parallel arrays."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from screengauge.agents.views import View
from screengauge.geometry import Size, box_array
from screengauge.protocol import Perception

Scores = NDArray[np.float64]
"""One for each mark."""
Evidence = Mapping[str, Scores | NDArray[np.bool_]]
"""By the name under which ``Chooser`` weighs it."""


class Scene:
    """A view's marks. ``whole`` is the frame's size, since "top left" means of the frame."""

    def __init__(self, view: View, whole: Size, perception: Perception) -> None:
        self.marks = marks = perception.marks
        self.pixels = view.shown.pixels
        self.outlines = box_array(mark.box for mark in marks)
        captions = {line.box.centre: line.box for line in perception.texts}
        self.boxes = box_array(captions.get(mark.click, mark.box) for mark in marks)
        """Close round the caption, where there is one."""
        self.centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        self.position = view.rows_to_frame(self.centres) / whole
        """From 0 to 1."""
        self.sides = (
            (self.outlines[:, 2:] - self.outlines[:, :2]) * view.region.height / view.shown.size.height
        )
        self.sides /= whole.height
        """In frame heights."""
        self.aspect = self.sides.max(axis=1) / self.sides.min(axis=1)
        self.captioned = np.array([bool(mark.text) for mark in marks], bool)
        self.wordless = np.array([len(mark.text) <= 1 for mark in marks], bool)
        """An icon is often read as one letter."""

    def has_role(self, *roles: str) -> NDArray[np.bool_]:
        return np.array([mark.role in roles for mark in self.marks], bool)
