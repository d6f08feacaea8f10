"""Drawn bars: a row of menus, tools, tabs, links or status."""

from collections.abc import Callable

from training.layout import flow, join_lines
from training.widgets import Widget, Widgets, mixed


def _menu_bar(theme: Widgets, x: float, end: float, y: float) -> None:
    pad = theme.size * theme.random.uniform(0.42, 1)
    words = theme.random.choice((1, 1, 2))
    flow(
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
    flow(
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

    flow(theme, tab, x, end, y, 0, random.randint(1, 6))


def _links(theme: Widgets, x: float, end: float, y: float) -> None:
    """Draw links with a sign between them, which make one line."""
    random, first = theme.random, len(theme.screen.lines)
    sign, plain = random.choice("/|›>·,"), random.random() < 0.5

    def link() -> Widget:
        inner = theme.control(theme.text(), "item") if plain else theme.link()
        return theme.row(inner, theme.text(sign), gap=0.3)

    flow(theme, link, x + theme.size, end, y, 0.3, random.randint(2, 5))
    join_lines(theme.screen, first)


def _status_bar(theme: Widgets, x: float, end: float, y: float) -> None:
    random = theme.random
    flow(theme, lambda: theme.text(theme.phrases.line()[:30].strip()), x, end, y, random.uniform(1.2, 6), 5)


BARS = (_menu_bar, _tool_bar, _tool_bar, _tabs, _status_bar, _links)
