"""Named arrangements of monitors and a window, as TOML."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import prod
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from screengauge.displays import Geometry, Length, Monitor, Platform, Rectangle, overlap
from screengauge.errors import InputError
from screengauge.toml_file import read_toml_as

SHIPPED = Path(__file__).with_name("configurations.toml")


class Configuration(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    platform: Platform
    monitors: Annotated[tuple[Monitor, ...], Meta(min_length=1, max_length=32)]
    windows: Annotated[tuple[Rectangle, ...], Meta(max_length=32)] = ()
    """Where the client area is, as it moves. The default is the first monitor."""
    capture: tuple[Length, Length] | None = None
    content: Rectangle | None = None
    logical: bool = False

    def __post_init__(self) -> None:
        for a, b in combinations(self.monitors, 2):
            pair = f"at {list(a.origin)} and {list(b.origin)}"
            if overlap(a, b):
                raise ValueError(f"{self.name}: the monitors {pair} overlap")
            if self.platform == "macos" and overlap(_in_points(a), _in_points(b)):
                raise ValueError(f"{self.name}: the displays {pair} overlap in points; set origin_points")
        if self.logical and (self.capture or self.content):
            raise ValueError(
                f"{self.name}: a logical capture has its window's size, so it takes no capture or content"
            )
        for geometry in self.geometries():
            if overlap(geometry.content, Rectangle((0, 0), geometry.capture)) < prod(geometry.content.size):
                raise ValueError(f"{self.name}: content reaches outside the capture")
            if max(geometry.desktop.size) > 32768:
                raise ValueError(f"{self.name}: the desktop is over the limit of 32,768 pixels a side")

    def geometries(self) -> Iterator[Geometry]:
        for window in self.windows or [Rectangle(self.monitors[0].origin, self.monitors[0].size)]:
            monitor = max(self.monitors, key=partial(overlap, window))
            if not overlap(window, monitor):
                raise ValueError(f"{self.name}: the window at {list(window.origin)} is on no monitor")
            capture = self.capture or window.size
            if self.logical:  # A window takes the scale of the monitor that holds most of it.
                width, height = (side / Fraction(str(monitor.scale)) for side in window.size)
                if width % 1 or height % 1:
                    size = f"{list(window.size)} at {monitor.scale}"
                    raise ValueError(f"{self.name}: {size} is no whole logical size")
                capture = int(width), int(height)
            content = self.content or Rectangle((0, 0), capture)
            yield Geometry(self.platform, self.monitors, window, capture, content, self.logical)


class _File(Struct, forbid_unknown_fields=True):
    configuration: Annotated[list[Configuration], Meta(min_length=1)]


def read_configurations(files: list[Path]) -> list[Configuration]:
    found: dict[str, Configuration] = {}
    for file in files:
        for configuration in read_toml_as(file, "configurations file", _File).configuration:
            if found.setdefault(configuration.name, configuration) is not configuration:
                raise InputError(f"{file}: there is already a configuration named {configuration.name!r}")
    return list(found.values())


def _in_points(monitor: Monitor) -> Rectangle:
    (x, y), (width, height) = monitor.origin_points or monitor.origin, monitor.size
    return Rectangle((round(x), round(y)), (int(width / monitor.scale), int(height / monitor.scale)))
