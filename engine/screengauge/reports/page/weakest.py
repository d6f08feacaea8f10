"""The groups of a run whose rates fall furthest below the overall one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from screengauge.reports.lead import MOST_WEAK_GROUPS, WeakGroup
from screengauge.reports.page.templates import gallery_link
from screengauge.reports.wording import LOWER_IS_BETTER, count, measure_name
from screengauge.stats.tables import Cell

_DOUBT = 10
"""A group is ranked as if it had so many more targets at the overall rate, so that a tiny one cannot lead."""
_LEAST_SHORTFALL = 0.01


class Group(NamedTuple):
    """A group that may be among the weakest, with its rate and its number of targets by path."""

    name: str
    filters: dict[str, str] | None
    cells: dict[str, tuple[float, int]]


def weakest(groups: Iterable[Group], overall: Cell, noun: str) -> list[WeakGroup]:
    """Choose the groups that fall furthest below the overall rate, each on its worst path."""
    found = []
    for name, filters, cells in groups:
        shortfalls = {
            path: _shortfall(rate, n, overall[path].rate)
            for path, (rate, n) in cells.items()
            if path not in LOWER_IS_BETTER
        }
        path = max(shortfalls, key=shortfalls.__getitem__)
        (rate, n), usual = cells[path], overall[path].rate
        if shortfalls[path] >= _LEAST_SHORTFALL:
            on_path = f"{measure_name(path)}: " if len(overall) > 1 else ""
            words = f"{on_path}it hit {rate:.0%} of {count(n, noun)}, against {usual:.0%} overall"
            link = gallery_link(filters | {"path": path}) if filters else None
            found.append((shortfalls[path], WeakGroup(name, rate, usual, words, link)))
    found.sort(key=lambda each: -each[0])
    return sorted((group for _, group in found[:MOST_WEAK_GROUPS]), key=lambda each: each.rate - each.overall)


def _shortfall(rate: float, n: int, usual: float) -> float:
    """Weigh how far a rate is below the usual one. Within a standard error, any group might be."""
    if (usual - rate) * math.sqrt(n) <= math.sqrt(usual * (1 - usual)):
        return 0
    return (usual - rate) * n / (n + _DOUBT)
