"""The transform kernels against vectorised numpy, and the sweep of every shipped configuration."""

import timeit
from collections.abc import Callable
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from screengauge import Geometry, to_injection
from screengauge.suites.transforms.configurations import SHIPPED, read_configurations
from targets import conclude
from timing import screengauge

Points = NDArray[np.float64]


def in_numpy(geometry: Geometry, points: Points) -> Points:
    """The same chain, an axis at a time, which is numpy's fastest way."""
    content, window, desktop = geometry.content, geometry.window, geometry.desktop
    shown, screen = np.ones(len(points), bool), []
    for axis in (0, 1):
        inside, length, captured = (
            points[:, axis] - content.origin[axis],
            window.size[axis],
            content.size[axis],
        )
        shown &= (inside >= 0) & (inside < captured)
        first, last = np.ceil(inside * length / captured), np.ceil((inside + 1) * length / captured) - 1
        screen.append(np.floor((first + last) / 2) + window.origin[axis])
    events = np.full((2, len(points)), np.nan)
    for monitor in geometry.monitors:
        on = shown.copy()
        for axis, pixels in enumerate(screen):
            on &= (pixels >= monitor.origin[axis]) & (pixels < monitor.origin[axis] + monitor.size[axis])
        for axis, pixels in enumerate(screen):
            if geometry.platform == "windows":
                pixels = np.floor((2 * (pixels - desktop.origin[axis]) + 1) * 32768 / desktop.size[axis])
            elif geometry.platform == "macos":
                origin = (monitor.origin_points or monitor.origin)[axis]
                pixels = origin + (pixels - monitor.origin[axis]) / monitor.scale
            np.copyto(events[axis], pixels, where=on)
    return events.T


def seconds(transform: Callable[[Geometry, Points], Points], geometry: Geometry, points: Points) -> float:
    return min(timeit.repeat(lambda: transform(geometry, points), number=1, repeat=5))


def main() -> None:
    rng, ratios = np.random.default_rng(0), {}
    geometries = [geometry for each in read_configurations([SHIPPED]) for geometry in each.geometries()]
    for count in (100, 65_536, 1_000_000):
        ours = theirs = 0.0
        for geometry in geometries:
            points = rng.integers(0, geometry.capture, (count, 2)).astype(np.float64)
            np.testing.assert_array_equal(to_injection(geometry, points), in_numpy(geometry, points))
            ours += seconds(to_injection, geometry, points)
            theirs += seconds(in_numpy, geometry, points)
        millions, ratios[count] = count * len(geometries) / 1e6, theirs / ours
        print(
            f"{count:9,} points a call: {millions / ours:.0f} million a second, "
            f"numpy {millions / theirs:.1f}: {theirs / ours:.1f}x"
        )
    with TemporaryDirectory() as out:
        sweep_s = median(screengauge("run", "transforms", "--out", out).wall_s for _ in range(5))
    print(f"The sweep, as a whole command: {sweep_s:.1f} s")
    conclude(
        {"at least 5x numpy at every size": min(ratios.values()) >= 5, "the sweep under 5 s": sweep_s < 5}
    )


if __name__ == "__main__":
    main()
