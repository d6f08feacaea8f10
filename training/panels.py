"""Drawn panels: forms, lists, tables, charts, prose and grids."""

from collections.abc import Callable
from functools import partial
from itertools import count, pairwise

import cv2
import numpy as np

from training.labelled import Box
from training.layout import flow, join_lines, place, rows
from training.widgets import Widget, Widgets, mixed, random_colour


def _form(theme: Widgets, box: Box) -> None:
    random, (x1, _, x2, _) = theme.random, box
    column, width = x1 + random.uniform(0.25, 0.5) * (x2 - x1), random.uniform(0.2, 0.5) * (x2 - x1)
    colon = random.choice(("", ":"))
    if random.random() < 0.25 and box[3] - box[1] > 6 * theme.height:
        top = box[3] - theme.height * random.uniform(2, 4)
        theme.text_area((random.choice((x1, column)), top, x2, box[3]))
        box = x1, box[1], x2, top
    for y in rows(box, theme.height * random.uniform(1.1, 1.7)):
        match random.choices(range(7), (6, 3, 2, 1.5, 1, 1, 2))[0]:
            case 0:
                place(theme.text(theme.phrases.caption(2) + colon), x1, column - theme.size, y)
                makers = (
                    theme.field,
                    theme.field,
                    theme.field,
                    theme.slider,
                    theme.button,
                    lambda _: theme.checkbox(),
                )
                place(random.choice(makers)(width), column, x2, y)
            case 1:
                flow(
                    theme,
                    lambda: theme.row(theme.checkbox(), theme.text(theme.phrases.caption(4))),
                    x1,
                    x2,
                    y,
                    1.5,
                    random.randint(1, 2),
                )
            case 2:
                flow(theme, theme.button, random.choice((x1, column)), x2, y, random.uniform(0.2, 1), 3)
            case 3:
                place(theme.field(random.uniform(0.5, 1) * (x2 - x1)), x1, x2, y)
            case 4:
                place(theme.text(scale=random.uniform(1, 1.5)), x1, x2, y)
            case 5:
                place(theme.text(theme.phrases.prose(random.randint(3, 8)), theme.faint(), 0.9), x1, x2, y)


def _list(theme: Widgets, box: Box) -> None:
    """Draw a menu, a tree or a side bar."""
    random, (x1, _, x2, _) = theme.random, box
    pitch, width = theme.size * random.uniform(1.35, 2.5), min(x2 - x1, theme.size * random.uniform(10, 22))
    icons, tree, shortcuts, ruled = (random.random() < chance for chance in (0.5, 0.3, 0.25, 0.25))
    middles = rows(box, pitch)[: random.randint(3, 25)]
    if middles and random.random() < 0.4:
        theme.plate((x1 - 1, box[1] - 1, x1 + width + 1, middles[-1] + pitch / 2 + 1), None, theme.border)
    for y in middles:
        chosen, row = random.random() < 0.08, (x1, y - pitch / 2, x1 + width, y + pitch / 2)
        item = theme.text(theme.phrases.caption(), theme.paper if chosen else theme.faint())
        item = theme.row(theme.picture(), item) if icons else item
        item = theme.row(item, theme.badge(), gap=1.2) if random.random() < 0.05 else item
        if tree and random.random() < 0.6:
            item = theme.row(theme.control(theme.arrow(), "icon", 0.2 * theme.size), item, gap=0.25)
        left = x1 + theme.size * (0.5 + tree * random.randint(0, 2))
        if left + item.width < x1 + width:
            theme.plate(row, theme.accent if chosen else None, theme.border if ruled else None)
            item.draw(left, y)
            if shortcuts and left + item.width + theme.size * 1.5 < (start := x1 + width - 4.5 * theme.size):
                place(theme.text("Ctrl+" + theme.phrases.word()[0].upper()), start, x1 + width, y)
            theme.screen.controls.append((row, "item"))


def _table(theme: Widgets, box: Box) -> None:
    random, (x1, y1, x2, _) = theme.random, box
    pitch, columns = (
        theme.size * random.uniform(1.3, 2.6),
        max(1, int((x2 - x1) / theme.size / random.uniform(3.5, 11))),
    )
    makers: dict[Callable[[], Widget], float] = {
        lambda: theme.text(theme.phrases.number()): 3,
        lambda: theme.text(f"{theme.phrases.number()} {theme.phrases.word()[:3].upper()}"): 0.6,
        lambda: theme.text(theme.phrases.short()): 3,
        theme.badge: 0.6,
        theme.text: 3,
        theme.link: 2,
        lambda: theme.link(theme.phrases.short()): 0.6,
        lambda: _link_pair(theme): 1,
        lambda: theme.row(theme.checkbox(), theme.link(), gap=1.2): 0.8,
        theme.checkbox: 0.6,
        lambda: theme.control(theme.picture(), "icon"): 0.6,
    }
    kinds = random.choices(list(makers), list(makers.values()), k=columns)
    edges = np.linspace(x1, x2, columns + 1).tolist()
    striped, ruled, numbered = (random.random() < chance for chance in (0.4, 0.5, 0.35))
    if numbered:
        numbers = count(random.choice((0, 1, 1, 1, 8, 95)))
        kinds.insert(0, lambda: theme.text(str(next(numbers))))
        edges = [x1, *np.linspace(x1 + theme.size * random.uniform(2, 4), x2, columns + 1).tolist()]
    heading = random.choices((lambda: theme.phrases.caption(1), theme.phrases.short), (3, 1))[0]
    alignments = random.choices((0, 0.5, 1), (4, 1, 1), k=len(kinds))
    for i, y in enumerate(rows(box, pitch)[:14]):
        if i == 0 or (striped and i % 2):
            theme.plate(
                (x1, y - pitch / 2, x2, y + pitch / 2), mixed(theme.paper, theme.ink, 0.05 if i else 0.12)
            )
        for make, (left, right), alignment in zip(kinds, pairwise(edges), alignments, strict=True):
            theme.plate((left, y - pitch / 2, right, y + pitch / 2), None, theme.border if ruled else None)
            widget = make() if i else theme.text(heading())
            if (spare := right - left - widget.width - theme.size * (0.6 if ruled else 1.3)) >= 0:
                widget.draw(left + 0.3 * theme.size + alignment * spare, y)
                if ruled and not i:
                    theme.screen.controls.append(((left, y1, right, y + pitch / 2), "item"))


def _link_pair(theme: Widgets) -> Widget:
    """Make two links in one line, with a sign between them."""
    left, right = (theme.link(theme.phrases.caption(1)) for _ in range(2))
    pair = theme.row(left, theme.text(theme.random.choice("|/,·")), right, gap=0.3)

    def draw(x: float, y: float) -> None:
        first = len(theme.screen.lines)
        pair.draw(x, y)
        join_lines(theme.screen, first)

    return Widget(pair.width, draw)


def _chart(theme: Widgets, box: Box) -> None:
    """Draw a chart, in which nothing takes a click."""
    random, (x1, y1, x2, y2) = theme.random, box
    left, bottom = x1 + 3.2 * theme.size, y2 - 1.8 * theme.size
    if min(x2 - left, bottom - y1) < 2 * theme.size:
        return
    step, grid = random.choice((1, 2, 5, 10, 50)), mixed(theme.paper, theme.ink, random.uniform(0, 0.2))
    for i, y in enumerate(reversed(rows((x1, y1, x2, bottom), theme.size * random.uniform(1.8, 4)))):
        theme.plate((left, y, x2, y), None, grid)
        place(theme.text(str(i * step)), x1, left, y)
    flow(theme, lambda: theme.text(theme.phrases.short()), left, x2, y2 - 0.8 * theme.size, 3)
    for colour in (theme.accent, random_colour(random, 0.5, 0.7))[: random.randint(1, 2)]:
        across = np.linspace(left, x2, random.choice((6, 12, 50)))
        walk = np.cumsum([random.gauss(0, 1) for _ in across])
        points = np.column_stack([across, np.interp(walk, (walk.min(), walk.max()), (y1, bottom))])
        if len(points) < 50 and random.random() < 0.5:
            for (x, y), (after, _) in pairwise(points.tolist()):
                theme.plate((x, y, x + 0.6 * (after - x), bottom), colour)
        else:
            cv2.polylines(theme.screen.pixels, [points.astype(np.int32)], False, colour, 2, cv2.LINE_AA)


def _prose(theme: Widgets, box: Box) -> None:
    random, (x1, y1, x2, y2) = theme.random, box
    scale = random.uniform(1.2, 3.4)
    if random.random() < 0.5 and y2 - y1 > (heading := (1.3 * scale + 0.5) * theme.size):
        place(theme.text(scale=scale), x1, x2, y1 + heading / 2)
        y1 += heading
    linked, lines = random.choice((0, 0.15, 0.4)), theme.screen.lines

    def words() -> Widget:
        text = theme.phrases.prose(random.randint(1, 4))
        return theme.link(text) if random.random() < linked else theme.text(text)

    for y in rows((x1, y1, x2, y2), theme.size * random.uniform(1.15, 1.7))[:10]:
        first = len(lines)
        flow(theme, words, x1, x2, y, 0.3, random.choice((0, 1, 3, 8, 8)))
        join_lines(theme.screen, first)


def _code(theme: Widgets, box: Box) -> None:
    first = theme.random.choice((1, 1, 90))
    for i, y in enumerate(rows(box, theme.size * theme.random.uniform(1.15, 1.5))[:14], first):
        place(theme.text(str(i), theme.faint()), box[0], box[2], y)
        colour = theme.random.choice((theme.ink, theme.accent))
        place(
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
    if random.random() < 0.25:
        make, scale = partial(theme.tile, scale), scale + 2.6
    for y in rows(box, max(theme.size * scale + 3, theme.height) + gap * theme.size)[:4]:
        flow(theme, make, box[0], box[2], y, gap, 10)


def _keys(theme: Widgets, box: Box) -> None:
    random = theme.random
    make, gap = partial(theme.key, random.random() < 0.6), random.choice((0, 0.2, 0.6))
    for y in rows(box, theme.height + gap * theme.size)[: random.randint(1, 5)]:
        flow(theme, make, box[0], box[2], y, gap, 8)


def _buttons(theme: Widgets, box: Box) -> None:
    width = (box[2] - box[0]) * theme.random.uniform(0.4, 1)
    for y in rows(box, theme.height * theme.random.uniform(1, 1.6))[:7]:
        place(theme.button(width), box[0], box[2], y)


PANELS = {_form: 5, _list: 4, _table: 4.5, _prose: 3, _code: 1, _grid: 1.5, _keys: 1, _buttons: 1, _chart: 1}
"""What can fill a panel, and how often each does."""
