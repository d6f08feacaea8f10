"""A run whose verdicts are absolute."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from screengauge.gating.checks import Checks
from screengauge.reports.plain import plain
from screengauge.reports.terminal.comparison import gate_result
from screengauge.reports.terminal.tables import new_table
from screengauge.reports.wording import checked_lines, checked_title
from screengauge.suites.latency.result import Section, sections


def checks_result(checks: Checks) -> RenderableType:
    return Group(
        plain(checked_title(checks), "bold"),
        *map(plain, checked_lines(checks)),
        *(part for section in sections(checks) for part in _section(section)),
        *(["", gate_result(checks.judgement)] if checks.header.paths else []),
    )


def _section(section: Section) -> Iterator[RenderableType]:
    table = new_table(*section.headings)
    for name, cells, nested in section.rows:
        table.add_row(plain("  " * nested + name), *map(plain, cells))
    yield plain(f"\n{section.title}", "bold")
    if section.rows:
        yield table
    yield from map(plain, section.notes)
