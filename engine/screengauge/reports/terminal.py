"""Sections, laid out for a terminal."""

from collections.abc import Iterable, Iterator

import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from screengauge.reports.plain import printable
from screengauge.reports.sections import Entry, Paragraph, Scatter, Section, Table
from screengauge.reports.wording import on_axis

_CHART_WIDTH, _CHART_HEIGHT = 60, 9


def rendered(sections: Iterable[Section]) -> RenderableType:
    return Group(*(part for section in sections for part in _parts(section)))


def _parts(section: Section) -> Iterator[RenderableType]:
    match section:
        case Paragraph(text, style, indented):
            yield Padding.indent(_plain(text, style), 2) if indented else _plain(text, style)
        case Entry(label, answer, evidence, style):
            yield Text.assemble(_plain(f"{label} "), _plain(answer, style))
            yield Padding.indent(_plain(evidence), 2)
        case Table(title, headings, rows, notes):
            table = rich.table.Table(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
            )
            table.add_column(overflow="fold")
            for heading in headings:
                table.add_column(_plain(heading), justify="right", no_wrap=True)
            for name, cells, nested, style, _ in rows:
                table.add_row(_plain(f"  {name}" if nested else name), *map(_plain, cells), style=style)
            yield _plain(f"\n{title}" if title else "", "bold")
            if rows:
                yield table
            yield from map(_plain, notes)
        case Scatter():
            yield _plain(f"\n{section.title}", "bold")
            yield from map(_plain, _plotted(section))


def _plotted(chart: Scatter) -> Iterator[str]:
    """Draw each dot as its label, which moves right until there is room for it."""
    left, right, bottom, top = chart.bounds
    lines = [" " * _CHART_WIDTH] * _CHART_HEIGHT
    for dot in chart.dots:
        row = round((top - dot.y) / (top - bottom) * (_CHART_HEIGHT - 1))
        column = round((dot.x - left) / (right - left) * (_CHART_WIDTH - 1))
        label, line = f"{dot.label}{'*' if dot.marked else ''} ", lines[row]
        while line[max(column - 1, 0) : column + len(label)].strip():
            column += 1
        lines[row] = line[:column].ljust(column) + label + line[column + len(label) :]
    for row, line in enumerate(lines):
        height = f"{top - (top - bottom) * row / (_CHART_HEIGHT - 1):.0f}" if row % 2 == 0 else ""
        yield f"{height:>4} |{line.rstrip()}"
    yield f"     +{'-' * _CHART_WIDTH}"
    yield f"     {on_axis(left)}{on_axis(right):>{_CHART_WIDTH}}"


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
