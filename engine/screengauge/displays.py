"""Monitors, a window on them, and the image that was captured of it: all that a click's way depends on."""

from typing import Annotated, Literal

from screengauge.structs import Meta, Struct

Platform = Literal["windows", "macos", "x11"]
Offset = Annotated[int, Meta(ge=-100_000, le=100_000)]
Points = Annotated[float, Meta(ge=-100_000, le=100_000)]
Length = Annotated[int, Meta(ge=1, le=16_384)]


class Rectangle(Struct, frozen=True, forbid_unknown_fields=True):
    origin: tuple[Offset, Offset]
    size: tuple[Length, Length]


class Monitor(Rectangle, frozen=True):
    """A monitor, in screen pixels. ``origin_points`` is its origin in macOS's points, where that differs."""

    scale: Annotated[float, Meta(ge=0.5, le=8)] = 1.0
    origin_points: tuple[Points, Points] | None = None


class Geometry(Struct, frozen=True):
    """What a transform is told.

    Attributes:
        platform: The system whose coordinates are injected.
        monitors: Every monitor.
        window: The client area, in screen pixels.
        capture: The captured image's width and height.
        content: The part of that image that shows the client area. The rest is bars.
        logical: Whether the capture's pixels are the window's logical pixels, as its toolkit counts them.
    """

    platform: Platform
    monitors: tuple[Monitor, ...]
    window: Rectangle
    capture: tuple[Length, Length]
    content: Rectangle
    logical: bool

    @property
    def desktop(self) -> Rectangle:
        """The smallest rectangle round all monitors."""
        left, top = (min(monitor.origin[axis] for monitor in self.monitors) for axis in (0, 1))
        right, bottom = (max(m.origin[axis] + m.size[axis] for m in self.monitors) for axis in (0, 1))
        return Rectangle((left, top), (right - left, bottom - top))


def overlap(a: Rectangle, b: Rectangle) -> int:
    """Count the pixels that two rectangles share."""
    across, down = (
        min(a.origin[i] + a.size[i], b.origin[i] + b.size[i]) - max(a.origin[i], b.origin[i]) for i in (0, 1)
    )
    return max(across, 0) * max(down, 0)
