"""Send a transform's clicks to a real Qt window, and ask Qt where they landed."""

import importlib.util
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from screengauge.agents.base import Transform
from screengauge.desktop import xvfb
from screengauge.desktop.input import XTestInput
from screengauge.displays import Geometry, Monitor, Rectangle
from screengauge.errors import CallError, DisplayError
from screengauge.geometry import Size
from screengauge.processes.channel import Channel
from screengauge.suites.transforms.exact import Checked

_TIMEOUT_S = 30.0


@dataclass(frozen=True)
class Layout:
    """An arrangement of monitors, on each of which the window is opened in turn."""

    name: str
    monitors: tuple[Monitor, ...]


LAYOUTS = (
    *(
        Layout(f"live-{scale:.0%}".rstrip("%"), (Monitor((0, 0), (1920, 1080), scale),))
        for scale in (1, 1.25, 1.5, 1.75, 2, 3)
    ),
    Layout("live-100-beside-200", (Monitor((0, 0), (1280, 720)), Monitor((1280, 0), (1920, 1080), 2))),
    Layout(
        "live-125-above-portrait-150",
        (Monitor((0, 0), (1600, 900), 1.25), Monitor((300, 900), (900, 1200), 1.5)),
    ),
)


def require_tools() -> None:
    if not (xvfb.available() and shutil.which("xrandr") and importlib.util.find_spec("PySide6")):
        raise DisplayError(
            "--live needs Xvfb, xrandr and the extra screengauge[live]; docs/transforms.md lists the packages"
        )


def check_live(layout: Layout, transform: Transform, log: Path) -> Iterator[Checked]:
    whole = Size(*(max(m.origin[axis] + m.size[axis] for m in layout.monitors) for axis in (0, 1)))
    with xvfb.private_display(whole) as display, closing(XTestInput(display)) as xtest:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("QT_")}
        factors = ";".join(f"m{i}={monitor.scale}" for i, monitor in enumerate(layout.monitors))
        environment |= {"DISPLAY": display.name, "QT_QPA_PLATFORM": "xcb", "QT_SCREEN_SCALE_FACTORS": factors}
        environment["QT_FONT_DPI"] = "96"  # Qt would otherwise multiply in a scale of its own.
        for i, (origin, size) in enumerate((monitor.origin, monitor.size) for monitor in layout.monitors):
            place = f"{size[0]}/{size[0] // 4}x{size[1]}/{size[1] // 4}+{origin[0]}+{origin[1]}"
            command = ["xrandr", "--setmonitor", f"m{i}", place, "none" if i else "screen"]
            subprocess.run(command, env=environment, check=True, capture_output=True)
        for i in range(len(layout.monitors)):
            command = [sys.executable, "-m", "screengauge.desktop.qt_window"]
            window = Channel(command, Path.cwd(), log, environment)
            try:
                yield (checked := _click_on(window, i, layout, transform, xtest))
            finally:
                window.close()
            if checked.wrong:
                return


def _click_on(
    window: Channel, monitor: int, layout: Layout, transform: Transform, xtest: XTestInput
) -> Checked:
    opened = window.ask(f"m{monitor}", dict[str, Any], _TIMEOUT_S)
    if opened["scale"] != (scale := layout.monitors[monitor].scale):
        raise CallError(f"Qt opened its window at a scale of {opened['scale']}, not {scale}")
    place = xtest.server.create_resource_object("window", opened["id"]).get_geometry()
    client = Rectangle((place.x, place.y), (place.width, place.height))
    width, height = opened["size"]
    content = Rectangle((0, 0), (width, height))
    geometry = Geometry("x11", layout.monitors, client, content.size, content, logical=True)
    # Every column and every row, and the four corners.
    points = [(x, x * 7 % height) for x in range(width)]
    points += [(0, height - 1), (width - 1, 0), (width - 1, height - 1)]
    events = transform(geometry, np.array(points, np.float64))
    for count, ((x, y), event) in enumerate(zip(points, events, strict=True), 1):
        landed = None
        if (np.abs(event) < 2**15).all():
            xtest.move(math.floor(event[0]), math.floor(event[1]))
            xtest.click()
            landed = window.ask("next", cast("Any", Any), _TIMEOUT_S)
        if landed is None or [math.floor(axis + 1e-6) for axis in landed] != [x, y]:
            said = "nothing" if landed is None else f"({landed[0]:g}, {landed[1]:g})"
            got = f"got ({event[0]:g}, {event[1]:g}), for which Qt reported {said}"
            why = f"on monitor {monitor + 1}, first wrong pixel ({x}, {y}): expected a click in it, {got}"
            return Checked(count, (x, y), why)
    return Checked(len(points))
