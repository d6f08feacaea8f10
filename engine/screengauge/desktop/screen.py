"""Grab a part of the screen with mss."""

import mss
import numpy as np
from numpy.typing import NDArray

from screengauge.displays import Rectangle
from screengauge.errors import DisplayError


class Screen:
    """The user's own screen, or that of the X server named by ``display``."""

    def __init__(self, display: str | None = None) -> None:
        try:
            self._grabber = mss.MSS(display=display) if display else mss.MSS()
        except Exception as error:  # Each system's back end has its own.
            remedy = "on Linux, DISPLAY must name an X server"
            raise DisplayError(f"cannot open the screen ({error}); {remedy}") from error
        self.whole, *self.monitors = (
            Rectangle((each["left"], each["top"]), (each["width"], each["height"]))
            for each in self._grabber.monitors
        )

    def holds(self, area: Rectangle) -> bool:
        whole = self.whole
        return all(0 <= area.origin[i] - whole.origin[i] <= whole.size[i] - area.size[i] for i in (0, 1))

    def grab(self, area: Rectangle) -> NDArray[np.uint8]:
        """Capture an area as RGB. On a Retina display that has more pixels than the area has points."""
        (left, top), (width, height) = area.origin, area.size
        shot = self._grabber.grab({"left": left, "top": top, "width": width, "height": height})
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)[..., 2::-1].copy()

    def close(self) -> None:
        self._grabber.close()
