"""The search for near-duplicates, on the thumbnails of 3,000 frames and of 30,000, in CPU time."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from screengauge.corpus.near_duplicates import near_duplicate_groups, near_duplicates
from screengauge.images import THUMBNAIL_SHAPE
from targets import conclude

Thumbnails = NDArray[np.uint8]
Random = np.random.Generator

SMALL, LARGE = 3_000, 30_000
_LEEWAY = 1.1


def scenes(random: Random, count: int) -> Thumbnails:
    """Draw frames that have little in common, as a game's: coarse patches with a grain."""
    patches = random.integers(0, 200, (count, 9, 16), np.uint8).repeat(6, axis=1).repeat(6, axis=2)
    return np.asarray(patches + random.integers(0, 30, patches.shape, np.uint8))


def screens(random: Random, count: int, apps: int = 1, lines: int = 12) -> Thumbnails:
    """Draw screens that share their app's bars and differ only in some faint lines of text."""
    shells = np.full((apps, *THUMBNAIL_SHAPE), 250, np.uint8)
    shells[:, :6], shells[:, :, :18] = scenes(random, apps)[:, :6], scenes(random, apps)[:, :, :18]
    frames = shells[random.integers(0, apps, count)]
    for row in range(8, 8 + 3 * lines, 3):
        written = np.arange(70) < random.integers(10, 70, (count, 1))
        frames[:, row, 22:92] = np.where(written, random.integers(170, 250, (count, 70), np.uint8), 250)
    return frames


def revisited(random: Random, count: int) -> Thumbnails:
    """Draw one app's screens, each about ten times, with noise and with a patch that may be too large."""
    frames = screens(random, count // 10)[random.integers(0, count // 10, count)]
    frames -= random.integers(0, 2, frames.shape, np.uint8) * np.minimum(frames, 5)
    frames[:, 50, :80][np.arange(80) < random.integers(0, 80, (count, 1))] ^= 128
    return frames


def still(random: Random, count: int) -> Thumbnails:
    """Draw one screen, with a blinking cursor."""
    frames = screens(random, 1).repeat(count, axis=0)
    frames[:, 50, 50] = random.integers(0, 256, count)
    return frames


CASES: dict[str, Callable[[Random, int], Thumbnails]] = {
    "unlike scenes": scenes,
    "one app": screens,
    "one app, three lines differ": partial(screens, lines=3),
    "ten apps, shuffled": partial(screens, apps=10),
    "one app, each screen ten times": revisited,
    "all the same": still,
}


def seconds(search: Callable[[], object]) -> float:
    started = time.process_time()
    search()
    return time.process_time() - started


def main() -> None:
    random, met = np.random.default_rng(0), {}
    warm = {str(i): cells for i, cells in enumerate(scenes(random, 1000))}
    print(f"numba's start takes {seconds(lambda: near_duplicate_groups(warm, {})):.2f} s, and is left out")
    print(f"{'':32}{'originals: s':>14}{'10x, s':>8}{'groups: s':>12}{'10x, s':>8}{'repeats at 10x':>16}")
    for name, draw in CASES.items():
        firsts, groups, repeats = [], [], dict[str, str]()
        for count in (SMALL, LARGE):
            frames = {f"{i:05}": cells for i, cells in enumerate(draw(random, count))}
            repeats.clear()
            firsts.append(seconds(lambda: repeats.update(near_duplicates(frames.items()))))  # noqa: B023
            groups.append(seconds(partial(near_duplicate_groups, frames, {})))
        print(
            f"{name:32}{firsts[0]:14.2f}{firsts[1]:8.2f}{groups[0]:12.2f}{groups[1]:8.2f}{len(repeats):16,}"
        )
        linear = all(large <= _LEEWAY * LARGE / SMALL * small for small, large in (firsts, groups))
        met[f"{name}: it grows no faster than its input"] = linear
    conclude(met)


if __name__ == "__main__":
    main()
