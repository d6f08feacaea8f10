"""Put drawn widgets in rows."""

from collections.abc import Callable

from training.labelled import Box, Screen
from training.widgets import Widget, Widgets


def rows(box: Box, pitch: float) -> list[float]:
    return [box[1] + (i + 0.5) * pitch for i in range(int((box[3] - box[1]) / pitch))]


def flow(
    theme: Widgets, make: Callable[[], Widget], x: float, end: float, y: float, gap: float, most: int = 30
) -> None:
    """Draw widgets from left to right while they fit. ``gap`` is in font sizes."""
    for _ in range(most):
        if x + (widget := make()).width > end:
            return
        widget.draw(x, y)
        x += widget.width + gap * theme.size


def place(widget: Widget, x: float, end: float, y: float) -> bool:
    if fits := x + widget.width <= end:
        widget.draw(x, y)
    return fits


def join_lines(screen: Screen, first: int) -> None:
    if pieces := screen.lines[first:]:
        box = (*pieces[0][0][:2], *pieces[-1][0][2:])
        screen.lines[first:] = [(box, " ".join(text for _, text in pieces))]
