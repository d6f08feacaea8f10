"""Drawn screens: bars and panels of widgets, as programs, web pages and games lay them out."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from training.icons import Icons
from training.labelled import Box, Screen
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
            random.choice((_menu_bar, _tool_bar, _tool_bar, _tabs, _status_bar, _links))(
                theme, x1 + 3, x2, y1 + height / 2
            )
            y1 += height
        share = random.uniform(0.28, 0.72)
        if depth < 2 and random.random() < 0.8 - 0.3 * depth and y2 - y1 > 8 * theme.size:
            across = x2 - x1 > 1.3 * (y2 - y1)
            x, y = (round(x1 + share * (x2 - x1)), y2) if across else (x2, round(y1 + share * (y2 - y1)))
            self._fill(theme, (x1, y1, x, y), depth + 1)
            self._fill(theme, (x, y1, x2, y2) if across else (x1, y, x2, y2), depth + 1)
        else:
            pad = random.uniform(2, 1.5 * theme.size)
            panel = random.choices(
                (_form, _list, _table, _prose, _code, _grid, _keys, _buttons), (5, 4, 3, 3, 1, 1.5, 1, 1)
            )[0]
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
        for y in _rows(box, 2.8 * theme.size):
            _flow(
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


def _rows(box: Box, pitch: float) -> list[float]:
    return [box[1] + (i + 0.5) * pitch for i in range(int((box[3] - box[1]) / pitch))]


def _flow(
    theme: Widgets, make: Callable[[], Widget], x: float, end: float, y: float, gap: float, most: int = 30
) -> None:
    """Draw widgets from left to right while they fit. ``gap`` is in font sizes."""
    for _ in range(most):
        if x + (widget := make()).width > end:
            return
        widget.draw(x, y)
        x += widget.width + gap * theme.size


def _place(widget: Widget, x: float, end: float, y: float) -> bool:
    if fits := x + widget.width <= end:
        widget.draw(x, y)
    return fits


def _menu_bar(theme: Widgets, x: float, end: float, y: float) -> None:
    pad = theme.size * theme.random.uniform(0.42, 1)
    words = theme.random.choice((1, 1, 2))
    _flow(
        theme,
        lambda: theme.control(theme.text(theme.phrases.caption(words)), "item", pad, theme.height),
        x,
        end,
        y,
        0,
        theme.random.randint(3, 10),
    )


def _tool_bar(theme: Widgets, x: float, end: float, y: float) -> None:
    random = theme.random
    scale, framed = random.uniform(1, theme.height / theme.size * 0.85), random.random() < 0.2
    separator = Widget(
        6,
        lambda x, y: theme.plate((x + 3, y - theme.size / 2, x + 3, y + theme.size / 2), None, theme.border),
    )
    makers: list[Callable[[], Widget]] = [
        lambda: theme.icon_button(scale, framed),
        lambda: separator,
        lambda: theme.control(theme.row(theme.picture(scale), theme.text()), "item", 5, theme.height),
        lambda: theme.field(theme.size * random.uniform(4, 14)),
        lambda: theme.control(theme.arrow(), "icon", 4, theme.height),
        theme.button,
    ]
    _flow(
        theme,
        lambda: random.choices(makers, (14, 2, 1.5, 1, 1, 1))[0](),
        x,
        end,
        y,
        random.choice((0, 0.1, 0.5)),
        random.randint(4, 30),
    )


def _tabs(theme: Widgets, x: float, end: float, y: float) -> None:
    random = theme.random
    closable, framed = random.random() < 0.4, random.random() < 0.7

    def tab() -> Widget:
        inner = theme.text()
        if closable:
            inner = theme.row(inner, theme.control(theme.picture(0.9), "icon", 2), gap=0.9)
        if framed or random.random() < 0.25:
            fill = mixed(theme.paper, theme.ink, random.choice((0, 0.1)))
            return theme.framed(inner, fill, inner.width + 1.6 * theme.size, theme.height)
        return theme.control(inner, "item", 0.8 * theme.size, theme.height)

    _flow(theme, tab, x, end, y, 0, random.randint(1, 6))


def _links(theme: Widgets, x: float, end: float, y: float) -> None:
    """Draw links with a sign between them, which make one line."""
    random, first = theme.random, len(theme.screen.lines)
    sign, plain = random.choice("/|›>·,"), random.random() < 0.5

    def link() -> Widget:
        inner = theme.control(theme.text(), "item") if plain else theme.link()
        return theme.row(inner, theme.text(sign), gap=0.3)

    _flow(theme, link, x + theme.size, end, y, 0.3, random.randint(2, 5))
    _join_lines(theme.screen, first)


def _join_lines(screen: Screen, first: int) -> None:
    if pieces := screen.lines[first:]:
        box = (*pieces[0][0][:2], *pieces[-1][0][2:])
        screen.lines[first:] = [(box, " ".join(text for _, text in pieces))]


def _status_bar(theme: Widgets, x: float, end: float, y: float) -> None:
    random = theme.random
    _flow(theme, lambda: theme.text(theme.phrases.line()[:30].strip()), x, end, y, random.uniform(1.2, 6), 5)


def _form(theme: Widgets, box: Box) -> None:
    random, (x1, _, x2, _) = theme.random, box
    column, width = x1 + random.uniform(0.25, 0.5) * (x2 - x1), random.uniform(0.2, 0.5) * (x2 - x1)
    colon = random.choice(("", ":"))
    for y in _rows(box, theme.height * random.uniform(1.1, 1.7)):
        match random.choices(range(7), (6, 3, 2, 1.5, 1, 1, 2))[0]:
            case 0:
                _place(theme.text(theme.phrases.caption(2) + colon), x1, column - theme.size, y)
                makers = (
                    theme.field,
                    theme.field,
                    theme.field,
                    theme.slider,
                    theme.button,
                    lambda _: theme.checkbox(),
                )
                _place(random.choice(makers)(width), column, x2, y)
            case 1:
                _flow(
                    theme,
                    lambda: theme.row(theme.checkbox(), theme.text(theme.phrases.caption(4))),
                    x1,
                    x2,
                    y,
                    1.5,
                    random.randint(1, 2),
                )
            case 2:
                _flow(theme, theme.button, random.choice((x1, column)), x2, y, random.uniform(0.2, 1), 3)
            case 3:
                _place(theme.field(random.uniform(0.5, 1) * (x2 - x1)), x1, x2, y)
            case 4:
                _place(theme.text(scale=random.uniform(1, 1.5)), x1, x2, y)
            case 5:
                _place(theme.text(theme.phrases.prose(random.randint(3, 8)), theme.faint(), 0.9), x1, x2, y)


def _list(theme: Widgets, box: Box) -> None:
    """Draw a menu, a tree or a side bar."""
    random, (x1, _, x2, _) = theme.random, box
    pitch, width = theme.size * random.uniform(1.35, 2.5), min(x2 - x1, theme.size * random.uniform(10, 22))
    icons, tree, shortcuts, ruled = (random.random() < chance for chance in (0.5, 0.3, 0.25, 0.25))
    rows = _rows(box, pitch)[: random.randint(3, 25)]
    if rows and random.random() < 0.4:
        theme.plate((x1 - 1, box[1] - 1, x1 + width + 1, rows[-1] + pitch / 2 + 1), None, theme.border)
    for y in rows:
        chosen, place = random.random() < 0.08, (x1, y - pitch / 2, x1 + width, y + pitch / 2)
        item = theme.text(theme.phrases.caption(), theme.paper if chosen else theme.faint())
        item = theme.row(theme.picture(), item) if icons else item
        item = theme.row(item, theme.badge(), gap=1.2) if random.random() < 0.05 else item
        item = theme.row(theme.arrow(), item) if tree and random.random() < 0.5 else item
        left = x1 + theme.size * (0.5 + tree * random.randint(0, 2))
        if left + item.width < x1 + width:
            theme.plate(place, theme.accent if chosen else None, theme.border if ruled else None)
            item.draw(left, y)
            if shortcuts and left + item.width + theme.size * 1.5 < (start := x1 + width - 4.5 * theme.size):
                _place(theme.text("Ctrl+" + theme.phrases.word()[0].upper()), start, x1 + width, y)
            theme.screen.controls.append((place, "item"))


def _table(theme: Widgets, box: Box) -> None:
    random, (x1, y1, x2, _) = theme.random, box
    pitch, columns = (
        theme.size * random.uniform(1.3, 2.6),
        max(1, int((x2 - x1) / theme.size / random.uniform(3.5, 11))),
    )
    makers: list[Callable[[], Widget]] = [
        lambda: theme.text(theme.phrases.number()),
        lambda: theme.text(theme.phrases.short()),
        theme.badge,
        theme.text,
        theme.link,
        lambda: theme.row(theme.checkbox(), theme.link(), gap=1.2),
        theme.checkbox,
        lambda: theme.control(theme.picture(), "icon"),
    ]
    kinds, width = random.choices(makers, (3, 3, 0.6, 3, 2, 0.8, 0.6, 0.6), k=columns), (x2 - x1) / columns
    striped, ruled = random.random() < 0.4, random.random() < 0.5
    for i, y in enumerate(_rows(box, pitch)[:12]):
        if i == 0 or (striped and i % 2):
            theme.plate(
                (x1, y - pitch / 2, x2, y + pitch / 2), mixed(theme.paper, theme.ink, 0.05 if i else 0.12)
            )
        for j, make in enumerate(kinds):
            cell = x1 + j * width, y - pitch / 2, x1 + (j + 1) * width, y + pitch / 2
            theme.plate(cell, None, theme.border if ruled else None)
            if (
                _place(
                    make() if i else theme.text(theme.phrases.caption(1)),
                    cell[0] + 4,
                    cell[2] - theme.size,
                    y,
                )
                and not i
            ):
                theme.screen.controls.append(((cell[0], y1, *cell[2:]), "item"))


def _prose(theme: Widgets, box: Box) -> None:
    random, (x1, y1, x2, y2) = theme.random, box
    scale = random.uniform(1.2, 3.4)
    if random.random() < 0.5 and y2 - y1 > (heading := (1.3 * scale + 0.5) * theme.size):
        _place(theme.text(scale=scale), x1, x2, y1 + heading / 2)
        y1 += heading
    linked, lines = random.choice((0, 0.15, 0.4)), theme.screen.lines

    def words() -> Widget:
        text = theme.phrases.prose(random.randint(1, 4))
        return theme.link(text) if random.random() < linked else theme.text(text)

    for y in _rows((x1, y1, x2, y2), theme.size * random.uniform(1.15, 1.7))[:10]:
        first = len(lines)
        _flow(theme, words, x1, x2, y, 0.3, random.choice((0, 1, 3, 8, 8)))
        _join_lines(theme.screen, first)


def _code(theme: Widgets, box: Box) -> None:
    first = theme.random.choice((1, 1, 90))
    for i, y in enumerate(_rows(box, theme.size * theme.random.uniform(1.15, 1.5))[:14], first):
        _place(theme.text(str(i), theme.faint()), box[0], box[2], y)
        colour = theme.random.choice((theme.ink, theme.accent))
        _place(
            theme.text(theme.phrases.code()[:40].strip(), colour),
            box[0] + theme.size * theme.random.choice((3, 5)),
            box[2],
            y,
        )


def _grid(theme: Widgets, box: Box) -> None:
    random = theme.random
    scale, framed, gap = random.uniform(1.2, 4.5), random.random() < 0.5, random.choice((0, 0.3, 1.5))
    counted = theme.game and scale > 2.4 and random.random() < 0.6
    make = partial(theme.slot, scale) if counted else partial(theme.icon_button, scale, framed)
    for y in _rows(box, max(theme.size * scale + 3, theme.height) + gap * theme.size)[:4]:
        _flow(theme, make, box[0], box[2], y, gap, 10)


def _keys(theme: Widgets, box: Box) -> None:
    random = theme.random
    make, gap = partial(theme.key, random.random() < 0.6), random.choice((0, 0.2, 0.6))
    for y in _rows(box, theme.height + gap * theme.size)[: random.randint(1, 5)]:
        _flow(theme, make, box[0], box[2], y, gap, 8)


def _buttons(theme: Widgets, box: Box) -> None:
    width = (box[2] - box[0]) * theme.random.uniform(0.4, 1)
    for y in _rows(box, theme.height * theme.random.uniform(1, 1.6))[:7]:
        _place(theme.button(width), box[0], box[2], y)
