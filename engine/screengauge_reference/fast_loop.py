"""Every tick, with no model: capture the screen, see how it changed, read its sensors."""

from typing import Literal, NamedTuple

import cv2
import mss
import numpy as np
from numpy.typing import NDArray

from screengauge.phases import phase
from screengauge_kernels.change import changed_tiles, thumbnail
from screengauge_reference.sensors import Sensors

Change = Literal["unchanged", "local", "motion", "scene change"]
Grey = NDArray[np.uint8]

_SHRINK, _TILE = 4, 15
"""A tile is 60 screen pixels a side."""
_NOISE = 6
_LOCAL_SHARE = 0.15
_SAME_SCENE_CORRELATION = 0.6
_SIGNATURE = (16, 9)


class Tick(NamedTuple):
    change: Change
    readings: dict[str, float]
    """A bar's fill from 0 to 1; a template's presence as 0 or 1."""


class FastLoop:
    def __init__(self, sensors: Sensors) -> None:
        self._sensors = sensors
        self._screen: mss.MSS | None = None
        self._last: tuple[Grey, NDArray[np.float32]] | None = None

    def tick(self) -> Tick:
        with phase("capture"):
            self._screen = self._screen or mss.MSS()
            shot = self._screen.grab(self._screen.monitors[0])
            screen = np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)
            small = thumbnail(screen, _SHRINK)
        with phase("change"):
            change = self.classify(small)
        with phase("sensors"):
            return Tick(change, self._sensors.read(screen))

    def close(self) -> None:
        if self._screen:
            self._screen.close()

    def classify(self, small: Grey) -> Change:
        signature = np.asarray(
            cv2.resize(small, _SIGNATURE, interpolation=cv2.INTER_AREA), np.float32
        ).ravel()
        last, self._last = self._last, (small, signature)
        if last is None or last[0].shape != small.shape:
            return "scene change"
        share = changed_tiles(last[0], small, _TILE, _NOISE).mean()
        if share <= _LOCAL_SHARE:
            return "local" if share else "unchanged"
        # Things may move all over a scene while its light and dark areas stay about where they were.
        a, b = last[1] - last[1].mean(), signature - signature.mean()
        return "motion" if a @ b > _SAME_SCENE_CORRELATION * np.sqrt((a @ a) * (b @ b)) else "scene change"
