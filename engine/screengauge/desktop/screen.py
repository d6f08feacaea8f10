"""Grab a part of the screen with mss."""

import mss
import numpy as np
from numpy.typing import NDArray

from screengauge.displays import Rectangle
from screengauge.errors import DisplayError


class Screen:
    """``display`` names an X server other than the user's own."""

    def __init__(self, display: str | None = None) -> None:
        try:
            self._grabber = mss.MSS(display=display) if display else mss.MSS()
        except Exception as error:  # Each system's back end has its own.
            raise DisplayError(
                f"cannot open the screen ({error}); on Linux, DISPLAY must name an X server"
            ) from error
        self.whole, *self.monitors = (
            Rectangle((each["left"], each["top"]), (each["width"], each["height"]))
            for each in self._grabber.monitors
        )

    def holds(self, area: Rectangle) -> bool:
        whole = self.whole
        return all(0 <= area.origin[i] - whole.origin[i] <= whole.size[i] - area.size[i] for i in (0, 1))

    def grab(self, area: Rectangle) -> NDArray[np.uint8]:
        """RGB. On a Retina display it has more pixels than the area has points."""
        shot = self._grabber.grab(
            dict(zip(("left", "top", "width", "height"), (*area.origin, *area.size), strict=True))
        )
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)[..., 2::-1].copy()

    def close(self) -> None:
        self._grabber.close()
