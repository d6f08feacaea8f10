"""The sections of a comparison of many runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from screengauge.gating.standings import Best, RunStanding, Standing, Standings
from screengauge.protocol import PATHS
from screengauge.reports.lead import Lead
from screengauge.reports.sections import Dot, Paragraph, Row, Scatter, Section, Table
from screengauge.reports.wording import count, in_percent, listed, measure_name
from screengauge.runs.cost import money

_LEAST_SPREAD = 1.05
"""Costs that are all within this ratio would be drawn on top of each other."""


class _Line(NamedTuple):
    number: int
    run: RunStanding
    path: str
    standing: Standing


def standings_sections(standings: Standings) -> Iterator[Section]:
    yield from (Paragraph(note, "yellow") for note in standings.notes)
    for best in standings.best:
        lines, is_first = _lines(standings, best), best is standings.best[0]
        yield _table(best, lines, with_legend=is_first)
        if is_first:
            yield _chart(lines)


def standings_lead(standings: Standings) -> Lead:
    """Say what was compared and which won, by the first measure."""
    if not standings.best:
        return Lead("Nothing to rank", ["The runs have no rates to compare."])
    lines = _lines(standings, best := standings.best[0])
    name = _name(lines[0], len({line.path for line in lines}) > 1)
    varied = dict.fromkeys(key for run in standings.runs for key in run.settings)
    runs = count(len(standings.runs), "run")
    subject = f"{runs}, each with other values of {listed(list(varied))}," if varied else runs
    measured = f"This ranks {subject} on {_targets(lines)}."
    footnote = "p50 and p95 are the times within which half and 95% of the answers came."
    if best.why_none:
        gap = 'In the table, "points" is the gap to the entry that is marked "base".'
        return Lead("No best yet", [measured, best.why_none], footnote=f"{gap} {footnote}")
    rivals = ", and every other is clearly worse" if len(lines) > 1 else ""
    if best.tied:
        rivals = f", and {best.tied:,} of the other {len(lines) - 1:,} may be as good"
    return Lead(
        f"Best: {name}",
        [measured, f"The best one's {_title(best).lower()} is {best.rate:.1%}{rivals}."],
        footnote='In the table, "points" is the gap to the best: where its interval reaches 0, that run may '
        f"be as good. {footnote}",
    )


def _lines(standings: Standings, best: Best) -> list[_Line]:
    """Rank the entries that compete with a winner."""
    paths = PATHS if best.path in PATHS else (best.path,)
    entries = [
        (run, path, each) for run in standings.runs for path, each in run.paths.items() if path in paths
    ]
    entries.sort(key=lambda entry: (not entry[2].best, -entry[2].difference, not entry[2].reference))
    return [_Line(number, *entry) for number, entry in enumerate(entries, 1)]


def _title(best: Best) -> str:
    return "Hit rate" if best.path in PATHS else measure_name(best.path).capitalize()


def _targets(lines: Sequence[_Line]) -> str:
    return count(next((line for line in lines if line.standing.reference), lines[0]).standing.n, "target")


def _conclusion(best: Best, lines: Sequence[_Line], has_paths: bool) -> str:
    if best.why_none:
        return f"No best yet: {best.why_none}"
    tied = f"Not clearly worse: {count(best.tied, 'other')}" if best.tied else "Every other is clearly worse"
    return (
        f"Best: {_name(lines[0], has_paths)}, at {best.rate:.1%}. Allowing for the luck of being picked from "
        f"{len(lines)}, expect about {best.expected_rate:.1%}. {tied}."
    )


def _table(best: Best, lines: Sequence[_Line], with_legend: bool) -> Table:
    has_paths = len({line.path for line in lines}) > 1
    notes = [_conclusion(best, lines, has_paths)]
    if with_legend:
        notes.append(
            f"Points are paired with the {'base' if best.why_none else 'best'}, and their intervals hold "
            "for all at once. * is on the frontier: nothing else is as accurate, as quick and as cheap."
        )
    if with_legend and any(line.run.stopped for line in lines):
        notes.append("~ stopped early, so its figures are of fewer targets.")
    columns = {
        "hit %": [in_percent(each.rate, each.low, each.high) for *_, each in lines],
        "points": [_gap(each) for *_, each in lines],
        "p50 ms": [_milliseconds(each.p50_ms) for *_, each in lines],
        "p95 ms": [_milliseconds(each.p95_ms) for *_, each in lines],
        "$/1,000": [
            "" if (cost := each.dollars_per_1000_actions) is None else money(cost) for *_, each in lines
        ],
    }
    columns = {heading: cells for heading, cells in columns.items() if any(cells)}
    rows = [
        Row(
            f"{_label(line)} {_name(line, has_paths)}",
            [cell or "-" for cell in cells],
            style="bold" if line.standing.best else "",
            share=(line.standing.rate, line.standing.low, line.standing.high),
        )
        for line, *cells in zip(lines, *columns.values(), strict=True)
    ]
    return Table(f"{_title(best)}, on {_targets(lines)}", list(columns), rows, notes)


def _chart(lines: Sequence[_Line]) -> Scatter:
    """Plot the rate against whichever cost tells more of the entries apart."""
    axes = {
        "dollars for 1,000 actions": [line.standing.dollars_per_1000_actions for line in lines],
        "p50 latency, in ms": [line.standing.p50_ms for line in lines],
    }
    told = {title: values for title, values in axes.items() if _tell_apart(values)}
    ranks: list[float | None] = [float(line.number) for line in lines]
    axis, values = min(told.items(), key=lambda each: each[1].count(None), default=("rank", ranks))
    dots = [
        Dot(str(number), x, 100 * each.rate, 100 * each.low, 100 * each.high, each.frontier)
        for (number, _, _, each), x in zip(lines, values, strict=True)
        if x is not None
    ]
    return Scatter(f"Percent that hit, against {axis}", dots, axis)


def _tell_apart(values: Sequence[float | None]) -> bool:
    known = [value for value in values if value is not None]
    return bool(known) and max(known) > _LEAST_SPREAD * min(known)


def _label(line: _Line) -> str:
    return f"{line.number}{'*' if line.standing.frontier else ''}{'~' if line.run.stopped else ''}"


def _name(line: _Line, with_path: bool) -> str:
    name = " ".join(f"{key}={value}" for key, value in line.run.settings.items()) or line.run.run
    return f"{name} {line.path}" if with_path else name


def _gap(standing: Standing) -> str:
    if standing.reference:
        return "best" if standing.best else "base"
    gap, low, high = (
        100 * x for x in (standing.difference, standing.difference_low, standing.difference_high)
    )
    return f"{gap:+.1f} ({low:+.0f},{high:+.0f})"


def _milliseconds(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"
