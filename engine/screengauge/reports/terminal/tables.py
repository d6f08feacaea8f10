"""The one style of table."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from rich import box
from rich.table import Table

from screengauge.stats.rates import UNSPECIFIED

T = TypeVar("T")

_MOST_CELLS = 50


def new_table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(overflow="fold")
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def add_breakdowns(table: Table, add: Callable[[str, T], None], *groups: Mapping[str, T]) -> None:
    """``groups`` are by game, by scene class and by kind."""
    for title, group in zip(("game", "scene class", "kind"), groups, strict=True):
        if set(group) - {UNSPECIFIED}:
            table.add_row(f"by {title}", style="dim")
            for name, cell in list(group.items())[:_MOST_CELLS]:
                add(f"  {name}", cell)
            if len(group) > _MOST_CELLS:
                table.add_row(f"  {len(group) - _MOST_CELLS:,} more in --json", style="dim")


def aligned(rate: float, low: float, high: float) -> str:
    interval = f"({low * 100:.0f}-{high * 100:.0f})"
    return f"{rate * 100:5.1f} {interval:>8}"
