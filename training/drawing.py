"""Drawn screens: bars and panels of widgets, as programs, web pages and games lay them out."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from training.bars import BARS
from training.icons import Icons
from training.labelled import Box, Screen
from training.layout import flow, rows
from training.panels import PANELS
from training.phrases import Phrases
from training.typefaces import Typefaces
from training.widgets import Supplies, Widget, Widgets, mixed

_WIDTH, _HEIGHT, _BACKDROP = 704, 448, 160


class Drawer:
    def __init__(self, art: Path, screens: list[Screen], random: Random) -> None:
        self._random = random
        self._supplies = Supplies(random, Phrases(art, random), Typefaces(art, random), Icons(art, random))
        self._backdrops = [patch for screen in screens for patch in _backdrops(screen)]

    def screen(self) -> Screen:
        random = self._random
        screen = Screen(
            np.zeros((_HEIGHT, _WIDTH, 3), np.uint8), scenery=np.zeros((_HEIGHT, _WIDTH), np.uint8)
        )
        size = round(
            random.uniform(10.5, 16) * random.choices((0.75, 1, 1.25, 1.5, 2, 3), (1, 8, 2, 1.5, 2, 1))[0]
        )
        theme = Widgets(screen, self._supplies, size, game=random.random() < 0.35)
        self._fill(theme, (0, 0, _WIDTH, _HEIGHT), 0)
        return screen

    def _fill(self, theme: Widgets, box: Box, depth: int) -> None:
        """Take bars off the top of a box, then split it or make it one panel."""
        random, (x1, y1, x2, y2) = self._random, box
        if random.random() < 0.3:
            theme = Widgets(theme.screen, self._supplies, theme.size, theme.game)
        theme.plate(box, theme.paper, theme.border if random.random() < 0.6 else None)
        if theme.game and random.random() < 0.45:
            self._world(
                Widgets(
                    theme.screen, self._supplies, random.choice((theme.size, random.randint(12, 44))), True
                ),
                box,
            )
            return
        while random.random() < (0.65, 0.4, 0.25)[depth] and y2 - y1 > 2 * theme.height:
            height = theme.height * random.uniform(1, 1.4)
            if random.random() < 0.5:
                theme.plate(
                    (x1, y1, x2, y1 + height),
                    mixed(theme.paper, theme.ink, random.uniform(0, 0.1)),
                    theme.border,
                )
            random.choice(BARS)(theme, x1 + 3, x2, y1 + height / 2)
            y1 += height
        share = random.uniform(0.28, 0.72)
        if depth < 2 and random.random() < 0.8 - 0.3 * depth and y2 - y1 > 8 * theme.size:
            across = x2 - x1 > 1.3 * (y2 - y1)
            x, y = (round(x1 + share * (x2 - x1)), y2) if across else (x2, round(y1 + share * (y2 - y1)))
            self._fill(theme, (x1, y1, x, y), depth + 1)
            self._fill(theme, (x, y1, x2, y2) if across else (x1, y, x2, y2), depth + 1)
        else:
            pad = random.uniform(2, 1.5 * theme.size)
            panel = random.choices(list(PANELS), list(PANELS.values()))[0]
            panel(theme, (x1 + pad, y1 + pad, x2 - pad, y2 - pad))

    def _world(self, theme: Widgets, box: Box) -> None:
        random, (x1, y1, x2, y2) = self._random, map(round, box)
        patch = random.choice(self._backdrops)[:, :: random.choice((1, -1))]
        patch = cv2.resize(patch, None, fx=(zoom := random.uniform(0.7, 2.2)), fy=zoom)
        patch = cv2.copyMakeBorder(patch, 0, y2 - y1, 0, x2 - x1, cv2.BORDER_REFLECT)
        theme.screen.pixels[y1:y2, x1:x2] = patch[: y2 - y1, : x2 - x1]
        if theme.screen.scenery is not None:
            theme.screen.scenery[y1:y2, x1:x2] = 1
        if abs(patch.mean() - sum(theme.ink) / 3) < 70:
            theme.ink, theme.paper = (
                ((20,) * 3, (230,) * 3) if patch.mean() > 150 else ((250,) * 3, (30,) * 3)
            )
        makers: list[Callable[[], Widget]] = [
            lambda: theme.text(theme.phrases.number()),
            lambda: theme.text(theme.phrases.short()),
            lambda: theme.text(theme.phrases.line()[:30].strip()),
            lambda: theme.text(theme.phrases.caption(1), scale=random.uniform(1.5, 3)),
            lambda: theme.row(
                theme.control(theme.picture(1.5), "icon", height=1.5 * theme.size),
                theme.text(theme.phrases.number()),
            ),
            lambda: theme.icon_button(random.uniform(1.2, 2.2), framed=True),
            theme.button,
        ]
        for y in rows(box, 2.8 * theme.size):
            flow(
                theme,
                lambda: random.choice(makers)(),
                x1 + random.random() * (x2 - x1),
                x2,
                y,
                random.uniform(1, 12),
            )


def _backdrops(screen: Screen) -> Iterator[NDArray[np.uint8]]:
    """Cut out the world round each of a game's objects, where no label says that there is text."""
    for x1, y1, x2, y2 in screen.objects:
        left, top = (max(round((a + b - _BACKDROP) / 2), 0) for a, b in ((x1, x2), (y1, y2)))
        boxes = (box for box, _ in screen.lines + screen.controls)
        if not any(
            left - c < 0 < left + _BACKDROP - a and top - d < 0 < top + _BACKDROP - b for a, b, c, d in boxes
        ):
            yield screen.pixels[top : top + _BACKDROP, left : left + _BACKDROP]
