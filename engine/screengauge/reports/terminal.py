"""Sections, laid out for a terminal."""

from collections.abc import Iterable, Iterator

import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from screengauge.reports.plain import printable
from screengauge.reports.sections import Entry, Paragraph, Section, Table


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
            for name, cells, nested, style in rows:
                table.add_row(_plain(f"  {name}" if nested else name), *map(_plain, cells), style=style)
            yield _plain(f"\n{title}" if title else "", "bold")
            if rows:
                yield table
            yield from map(_plain, notes)


def _plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
