"""A run's breakdowns, cross tables and views as sections, and which of its intervals each table gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from screengauge.reports.sections import MOST_CELLS, Paragraph, Row, Section, Table, breakdown_rows
from screengauge.reports.wording import count, measure_name
from screengauge.runs.rows import in_order
from screengauge.stats.breakdowns import Selection
from screengauge.stats.dimensions import DIMENSIONS, UNSPECIFIED, breakdowns, noun_of
from screengauge.stats.rates import Bounds, Estimate
from screengauge.stats.tables import Cell, CrossTable
from screengauge.stats.views import ViewChange

_OTHERS = ("these sessions", "other sessions", "other games")
_MOST_ATTRIBUTES, _MOST_SENTENCES = 3, 8
_MOST_ROWS = 200
"""Of a table that was asked for."""
_COLUMNS_WITH_INTERVALS, _MOST_COLUMNS = 3, 6
"""So many fit across a terminal, beside the totals."""


class RateTables:
    """The tables of a summary that has the fields of ``tabulate``, and ``views``."""

    def __init__(self, summary: Any, overall: Cell, selection: Selection) -> None:
        self._summary, self._overall, self._selection = summary, overall, selection
        self._scope, self._groups = summary.intervals, breakdowns(summary)
        self._crossed = {name for names in selection.crosses for name in names}
        self._starred = False

    @property
    def speaks_for(self) -> str:
        return str(self._scope.same_sessions if self._scope.by_frame else self._scope.low_high)

    @property
    def title(self) -> str:
        return f"% (95% interval, for {self.speaks_for})"

    def bounds(self, estimate: Estimate) -> Bounds:
        """Choose the interval that a table gives: that of sessions, unless they are too few to have one."""
        if estimate.same_sessions and (self._scope.by_frame or _is_void(estimate)):
            return estimate.same_sessions
        return Bounds(estimate.low, estimate.high)

    def interval(self, estimate: Estimate) -> str:
        """Write that interval, with a star where it is not of the sort that the title names."""
        starred = bool(estimate.same_sessions and _is_void(estimate) and not self._scope.by_frame)
        self._starred |= starred
        return f"{'*' if starred else ''}{_written(self.bounds(estimate))}"

    def other_intervals(self, estimate: Estimate) -> dict[str, str]:
        """Write a rate's other intervals that differ from it, by a short name for what they speak for."""
        others = {
            "these sessions": estimate.same_sessions,
            "other games": estimate.other_games,
            "other sessions": None if _is_void(estimate) else Bounds(estimate.low, estimate.high),
        }
        written: dict[str, str] = {}
        for name, bounds in others.items():
            if bounds and _written(bounds) not in (_written(self.bounds(estimate)), *written.values()):
                written[name] = _written(bounds)
        return written

    def written_for(self, label: str) -> dict[str, str]:
        """Give one of those other intervals for each overall rate that has it."""
        others = {name: self.other_intervals(estimate) for name, estimate in self._overall.items()}
        return {name: written[label] for name, written in others.items() if label in written}

    def rates(
        self, title: str, measures: Sequence[str], more: Mapping[str, Callable[[Cell], str]] | None = None
    ) -> Table:
        """Tabulate some measures overall and in each breakdown. ``more`` has further columns."""
        columns = dict(more or {})
        others = {label: self.written_for(label) for label in _OTHERS}
        others = {label: written for label, written in others.items() if set(written) & set(measures)}
        if len(measures) == 1 and "other games" in others:  # There is room to give every row's.
            del others["other games"]
            columns["other games"] = lambda cell: _written(cell[measures[0]].other_games)

        def row(name: str, cell: Cell, lacking: str = "-", style: str = "") -> Row:
            rates = (self._percent(cell[each]) if each in cell else lacking for each in measures)
            n = next(cell[each].n for each in measures if each in cell)
            return Row(name, [f"{n:,}", *rates, *(column(cell) for column in columns.values())], style=style)

        rows = [row("overall", self._overall, "lacks it", "bold")]
        for label, written in others.items():
            rows.append(Row(label, ["", *(written.get(name, "") for name in measures)], nested=True))
        groups = {name: self._groups[name] for name in self._shown()}
        most = None if self._selection.asked is None else _MOST_ROWS
        rows += breakdown_rows(groups, row, lambda cell: set(cell) & set(measures), most=most)
        return Table(title, ["n", *(measure_name(name) for name in measures), *columns], rows)

    def star_note(self) -> Iterator[str]:
        """Explain the star, if an interval has been written with one."""
        if self._starred:
            yield f"* From one session, so it speaks only for {self._scope.same_sessions}."

    def notes(self) -> Iterator[str]:
        """Explain the intervals of the tables so far, and name the breakdowns that they left out."""
        yield from self.star_note()
        if self.written_for("other games"):
            yield f"Other games: for games like these, going by how these {self._scope.games:,} differ."
        if self.written_for("these sessions"):
            yield f"These sessions: for {self._scope.same_sessions}."
        shown = self._shown()
        cut = [
            name for name in shown if len(self._groups[name]) > MOST_CELLS and self._selection.asked is None
        ]
        rest = [name for name in self._selection.attributes if name not in {*shown, *self._crossed}]
        if more := cut + [name for name in rest if len(self._groups[name]) > 1]:
            yield f"More with --by: {', '.join(more)}."

    def cross_tables(
        self, most_columns: int = _MOST_COLUMNS, with_intervals: int = _COLUMNS_WITH_INTERVALS
    ) -> Iterator[Table]:
        """Give each cross table for each path, but not a default one whose path has no named column."""
        for table in self._summary.tables:
            for path in table.mean_of_cells:
                if self._selection.asked is not None or _largest(table.column_totals, path, 2) != [
                    UNSPECIFIED
                ]:
                    yield self._cross_table(table, path, most_columns, with_intervals)

    def _cross_table(self, table: CrossTable, path: str, most_columns: int, with_intervals: int) -> Table:
        downs = _largest(table.row_totals, path, _MOST_ROWS)
        # As leaderboards have it, text comes before icons.
        acrosses = sorted(_largest(table.column_totals, path, most_columns), key=lambda name: name != "text")

        def text(cell: Cell | None) -> str:
            if not cell or path not in cell:
                return "-"
            return (
                self._percent(cell[path])
                if len(acrosses) <= with_intervals
                else f"{100 * cell[path].rate:.1f}"
            )

        def row(name: str, cells: Mapping[str, Cell], total: Cell, style: str = "") -> Row:
            return Row(name, [*(text(cells.get(each)) for each in acrosses), text(total)], style=style)

        rows = [row(name, table.cells[name], table.row_totals[name]) for name in downs]
        rows.append(row("all", table.column_totals, self._overall, "bold"))
        notes = [
            f"Totals are over targets. The mean of the cells is {100 * table.mean_of_cells[path]:.1f}, "
            f"and of the columns {100 * table.mean_of_columns[path]:.1f}."
        ]
        for noun, totals, shown in (
            ("row", table.row_totals, downs),
            ("column", table.column_totals, acrosses),
        ):
            if rest := sum(path in cell for cell in totals.values()) - len(shown):
                notes.append(f"--json has {count(rest, f'more {noun}')}.")
        title = f"{measure_name(path)}: {noun_of(table.down)} by {noun_of(table.across)}, %"
        return Table(title, [*acrosses, "all"], rows, notes)

    def view_tables(self) -> Iterator[Table]:
        """Tabulate each view's change against a first view. The notes say what is clear, the worst first."""
        changes: list[ViewChange] = self._summary.views
        for first in dict.fromkeys(change.against for change in changes):
            own = {(each.view, each.path): each for each in changes if each.against == first}
            paths = in_order({path for _, path in own})
            rows = [
                Row(view, [_change(own.get((view, path))) for path in paths])
                for view in dict.fromkeys(view for view, _ in own)
            ]
            clear = [each for each in own.values() if not each.low <= 0 <= each.high]
            told = sorted(clear or own.values(), key=lambda each: each.difference)
            notes = [each.sentence for each in told[: _MOST_SENTENCES if clear else 1]]
            title = f"Against {first}, on the same controls: points (95% interval)"
            yield Table(title, [measure_name(path) for path in paths], rows, notes)

    def comparisons(self) -> Iterator[Section]:
        """Give what follows the tables of rates in a terminal."""
        tables = [*self.cross_tables(), *self.view_tables()]  # First, since they may need the note on stars.
        yield from map(Paragraph, self.notes())
        yield from tables

    def _shown(self) -> list[str]:
        if self._selection.asked is not None:
            return list(self._selection.asked)
        attributes = [name for name in self._selection.telling_attributes if name not in self._crossed]
        return [name for name in self._selection.telling if name in DIMENSIONS] + attributes[
            :_MOST_ATTRIBUTES
        ]

    def _percent(self, estimate: Estimate) -> str:
        return f"{estimate.rate * 100:5.1f} {self.interval(estimate):>8}"


def _is_void(estimate: Estimate) -> bool:
    """Say whether the interval of sessions rules nothing out, as that of one session does."""
    return estimate.low == 0 and estimate.high == 1


def _written(bounds: Bounds | None) -> str:
    return f"({bounds.low * 100:.0f}-{bounds.high * 100:.0f})" if bounds else ""


def _largest(totals: Mapping[str, Cell], path: str, most: int) -> list[str]:
    """Name the cells that have the path, in order. If they are too many, keep those with most targets."""
    names = [name for name, cell in totals.items() if path in cell]
    return sorted(sorted(names, key=lambda name: -totals[name][path].n)[:most])


def _change(change: ViewChange | None) -> str:
    if change is None:
        return "-"
    return f"{100 * change.difference:+.1f} ({100 * change.low:+.0f} to {100 * change.high:+.0f})"
