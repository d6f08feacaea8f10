"""The sections that reports are made of. Their text is never read as markup."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from screengauge.stats.dimensions import UNSPECIFIED, noun_of

MOST_CELLS, _CELLS_OF_MANY = 30, 10
"""A breakdown with more than the first is cut to the second."""


class Paragraph(NamedTuple):
    text: str
    style: str = ""
    """Words such as "bold", "dim" and "red"."""
    indented: bool = False


class Entry(NamedTuple):
    """A question or a check, its answer, and the evidence."""

    label: str
    answer: str
    evidence: str
    style: str = "bold"


class Row(NamedTuple):
    name: str
    cells: Sequence[str] = ()
    nested: bool = False
    style: str = ""
    share: tuple[float, float, float] | None = None
    """A rate and the ends of its interval, which a page draws as a bar."""


class Table(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()


class Dot(NamedTuple):
    label: str
    x: float
    y: float
    low: float
    high: float
    marked: bool


class Scatter(NamedTuple):
    """Dots, each with an interval for its height, which is in percent."""

    title: str
    dots: Sequence[Dot]
    across: str
    """What the horizontal axis measures."""

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The left, right, bottom and top of a box that holds them, and whose quarters are round numbers."""
        quarter = 1.05 * max(dot.x for dot in self.dots) / 4 or 1
        unit = 10 ** math.floor(math.log10(quarter)) / 2
        low, high = min(dot.low for dot in self.dots), max(dot.high for dot in self.dots)
        for step in (1, 2, 5, 10, 20, 25):
            bottom = min(low // step * step, 100 - 4 * step)
            if bottom + 4 * step >= high:
                break
        return 0, 4 * unit * math.ceil(quarter / unit), bottom, bottom + 4 * step


class Widget(NamedTuple):
    """A chart, a gallery or a player, which only a page can show."""

    template: str
    """A Jinja file, named from ``reports/page/html`` or from ``suites``. It is given ``data``."""
    data: Any
    scripts: Sequence[str] = ()
    """Files of ``reports/page/scripts``, in the order in which they run."""
    links: Mapping[str, tuple[int, int]] = {}
    """By a check's name, the session and the tick that its reason leads to."""


Section = Paragraph | Entry | Table | Scatter | Widget


def _size(cell: Mapping[str, Any]) -> float:
    return float(max(each.n for each in cell.values()))


def breakdown_rows(
    groups: Mapping[str, Mapping[str, Any]],
    row: Callable[[str, Any], Row],
    keep: Callable[[Any], object] = bool,
    weight: Callable[[Any], float] = _size,
    most: int | None = None,
) -> Iterator[Row]:
    """Give the rows of each dimension's cells that ``keep`` accepts, under the dimension's name.

    Of a great many cells, or of over ``most``, only those of the greatest ``weight`` are given.
    """
    for dimension, group in groups.items():
        names = [name for name, cell in group.items() if keep(cell)]
        if all(name == UNSPECIFIED for name in names):
            continue
        shown = names
        if len(names) > (most or MOST_CELLS):
            weights = {name: weight(group[name]) for name in names}
            shown = sorted(names, key=weights.__getitem__, reverse=True)[: most or _CELLS_OF_MANY]
        yield Row(f"by {noun_of(dimension)}", style="dim")
        yield from (row(name, group[name])._replace(nested=True) for name in shown)
        if rest := len(names) - len(shown):
            yield Row(f"{rest:,} more in --json", nested=True, style="dim")
