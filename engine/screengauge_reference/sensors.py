"""Cheap readings of fixed places on the screen: how full a bar is, and whether a picture is there."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge.images import StoredFrame
from screengauge_reference.options import Bar, Template

Screen = NDArray[np.uint8]
"""BGRX."""

_COLOUR_TOLERANCE = 48
_SEARCH_PX = 6
_MOST_DIFFERENCE = 20
"""A root mean square, of 255."""


class Sensors:
    def __init__(self, bars: Mapping[str, Bar], templates: Mapping[str, Template]) -> None:
        self._bars, self._templates = bars, templates
        self._colours = {
            name: np.array(bar.colour[::-1], np.int16) for name, bar in bars.items() if bar.colour
        }
        self._pictures: dict[str, cv2.typing.MatLike] = {
            name: cv2.cvtColor(StoredFrame(Path(template.image)).pixels, cv2.COLOR_RGB2GRAY)
            for name, template in templates.items()
            if template.image
        }

    def read(self, screen: Screen) -> dict[str, float]:
        fills = {name: self._fill(name, _part(screen, bar.box)) for name, bar in self._bars.items()}
        return fills | {
            name: float(self._present(name, screen, t.box)) for name, t in self._templates.items()
        }

    def _fill(self, name: str, bar: Screen) -> float:
        """Measure the share of a bar's length that has its colour, along its middle."""
        line = (bar[len(bar) // 2] if bar.shape[1] >= len(bar) else bar[::-1, bar.shape[1] // 2])[
            :, :3
        ].astype(np.int16)
        colour = self._colours.setdefault(name, line[0])
        return float((np.abs(line - colour).max(axis=1) <= _COLOUR_TOLERANCE).mean())

    def _present(self, name: str, screen: Screen, box: tuple[float, ...]) -> bool:
        if name not in self._pictures:
            self._pictures[name] = cv2.cvtColor(_part(screen, box), cv2.COLOR_BGRA2GRAY)
        picture, area = (
            self._pictures[name],
            cv2.cvtColor(_part(screen, box, _SEARCH_PX), cv2.COLOR_BGRA2GRAY),
        )
        if picture.shape[0] > area.shape[0] or picture.shape[1] > area.shape[1]:
            raise ValueError(f"the image of the template {name!r} is larger than its box")
        return bool(
            cv2.matchTemplate(area, picture, cv2.TM_SQDIFF).min() <= picture.size * _MOST_DIFFERENCE**2
        )


def _part(screen: Screen, box: tuple[float, ...], margin: int = 0) -> Screen:
    height, width = screen.shape[:2]
    x1, y1, x2, y2 = (round(share * side) for share, side in zip(box, (width, height) * 2, strict=True))
    return screen[
        max(y1 - margin, 0) : max(y2, y1 + 1) + margin, max(x1 - margin, 0) : max(x2, x1 + 1) + margin
    ]
