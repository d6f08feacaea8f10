"""The reference transform: capture to client to screen to injection."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screengauge.displays import Geometry
from screengauge_kernels import clicks

_PLATFORMS = {"windows": clicks.WINDOWS, "macos": clicks.MACOS, "x11": clicks.X11}


def kernel_arguments(geometry: Geometry) -> tuple[NDArray[np.float64], NDArray[np.float64], int]:
    places = [(*place.origin, *place.size) for place in (geometry.content, geometry.window, geometry.desktop)]
    monitors = [(*m.origin, *m.size, *(m.origin_points or m.origin), m.scale) for m in geometry.monitors]
    return np.array(places, np.float64), np.array(monitors, np.float64), _PLATFORMS[geometry.platform]


def to_injection(geometry: Geometry, points: ArrayLike) -> NDArray[np.float64]:
    """Map ``points`` of the capture to coordinates to inject, or to NaN in a bar or off every monitor.

    ``geometry`` has the monitors, the window and its capture.
    """
    pixels = np.ascontiguousarray(points, np.float64).reshape(-1, 2)
    clicks.map_clicks(pixels, *kernel_arguments(geometry), events := np.empty_like(pixels))
    return events
