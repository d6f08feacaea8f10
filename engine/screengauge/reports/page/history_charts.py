"""The chart of each phase's or rate's history, in the coordinates of its drawing."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from screengauge.reports.wording import LOWER_IS_BETTER, count, measure_name, milliseconds
from screengauge.runs.history import HistoryEntry
from screengauge.stats.level_shifts import find_level_shifts, find_rate_shifts

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 372, 18, 146
_MOST_RUNS = 400
_MOST_NOTES = 8
_WORSE, _BETTER = "step bad", "step good"


class Dot(NamedTuple):
    x: float
    y: float
    classes: str
    title: str


class Mark(NamedTuple):
    """A step in the level, or a change of the corpus or the runtime."""

    x: float
    classes: str
    label: str
    words: str


class Chart(NamedTuple):
    title: str
    latest: str
    ticks: list[tuple[float, str]]
    dots: list[Dot]
    lines: list[tuple[str, str]]
    """Each line's class and points."""
    budget: str
    marks: list[Mark]
    ends: tuple[str, str]
    notes: list[str]

    @property
    def setback(self) -> str | None:
        """The words of its latest mark, if that is a step for the worse."""
        return self.marks[-1].words if self.marks and self.marks[-1].classes == _WORSE else None


class _Reading(NamedTuple):
    """What a chart shows of one run, in the unit of its axis."""

    value: float
    beside: tuple[float, ...]
    """The values of the thin lines."""
    budget: float | None
    headline: str
    details: str

    @property
    def is_over_budget(self) -> bool:
        return self.budget is not None and self.value > self.budget


class _Step(NamedTuple):
    before: int
    after: int
    """Places among the runs that were searched."""
    is_worse: bool
    label: str
    subject: str


class _Phase:
    """How a phase's times are charted."""

    from_zero, unit, step_unit = True, "", ""

    def __init__(self, name: str) -> None:
        self.name = self.title = name

    def has(self, run: HistoryEntry) -> bool:
        return self.name in run.phases

    def reading(self, run: HistoryEntry) -> _Reading:
        point = run.phases[self.name]
        tail = f"p{point.percentile:g} {milliseconds(point.ms)} ms"
        return _Reading(
            point.ms, (point.p50_ms,), point.budget_ms, tail, f"p50 {milliseconds(point.p50_ms)} ms"
        )

    def steps(self, runs: Sequence[HistoryEntry]) -> Iterator[_Step]:
        """Find the steps of the median, and of the tail where the median held."""
        points = [run.phases[self.name] for run in runs]
        percentile = points[-1].percentile
        alike = [i for i, point in enumerate(points) if point.percentile == percentile]
        tails = find_level_shifts([points[i].ms for i in alike])
        medians = find_level_shifts([point.p50_ms for point in points])
        steps = {alike[first]: (alike[first - 1], ratio, f"p{percentile:g}") for first, ratio in tails}
        steps |= {first: (first - 1, ratio, "The median") for first, ratio in medians}
        for after, (before, ratio, subject) in steps.items():
            yield _Step(before, after, ratio > 1, f"{ratio - 1:+.0%}", subject)

    def extreme(self, runs: Sequence[HistoryEntry]) -> str:
        """Describe the worst of some runs, after their number."""
        over = sum(self.reading(run).is_over_budget for run in runs)
        worst = max(runs, key=lambda run: run.phases[self.name].ms)
        slowest = milliseconds(worst.phases[self.name].ms)
        return f", {over:,} of them over budget. The slowest was {slowest} ms, on {_name(worst)}."


class _Rate:
    """How a path's rates are charted."""

    from_zero, unit, step_unit = False, "%", " points"

    def __init__(self, name: str) -> None:
        self.name, self.title = name, measure_name(name)
        self._good_sign = -1 if name in LOWER_IS_BETTER else 1

    def has(self, run: HistoryEntry) -> bool:
        return self.name in run.rates

    def reading(self, run: HistoryEntry) -> _Reading:
        point = run.rates[self.name]
        details = f"95% interval {100 * point.low:.0f} to {100 * point.high:.0f}, n = {point.n:,}"
        return _Reading(
            100 * point.rate, (100 * point.low, 100 * point.high), None, f"{point.rate:.1%}", details
        )

    def steps(self, runs: Sequence[HistoryEntry]) -> Iterator[_Step]:
        points = [run.rates[self.name] for run in runs]
        for first, change in find_rate_shifts([point.rate for point in points], points[-1].n):
            yield _Step(first - 1, first, change * self._good_sign < 0, f"{100 * change:+.1f}", "The rate")

    def extreme(self, runs: Sequence[HistoryEntry]) -> str:
        """Describe the worst of some runs, after their number."""
        worst = min(runs, key=lambda run: run.rates[self.name].rate * self._good_sign)
        return f". The worst was {worst.rates[self.name].rate:.1%}, on {_name(worst)}."


class _Axes:
    """The places of runs and of values in the drawing, with a grid of round numbers."""

    def __init__(self, runs: int, lowest: float, highest: float, least_span: float) -> None:
        span = max(highest - lowest, least_span)
        unit = 10.0 ** math.floor(math.log10(span / 4))
        unit *= next(times for times in (1, 2, 2.5, 5, 10) if span <= 4.001 * unit * times)
        last = max(math.ceil(round(highest / unit, 6)), 1)
        first = min(math.floor(round(lowest / unit, 6)), last - 1)
        self.grid = [unit * line for line in range(first, last + 1)]
        self._pitch = (_RIGHT - _LEFT) / runs

    def x(self, place: float) -> float:
        return round(_LEFT + self._pitch * place, 1)

    def y(self, value: float) -> float:
        share = (value - self.grid[0]) / (self.grid[-1] - self.grid[0])
        return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)


def charts(series: Sequence[HistoryEntry]) -> list[Chart]:
    """Chart the phases and the rates that the latest run has."""
    if not series:
        return []
    measures: list[_Phase | _Rate] = [*map(_Phase, series[-1].phases), *map(_Rate, series[-1].rates)]
    return [_chart(measure, list(filter(measure.has, series))) for measure in measures]


def _chart(measure: _Phase | _Rate, series: list[HistoryEntry]) -> Chart:
    earlier, runs = series[:-_MOST_RUNS], series[-_MOST_RUNS:]
    readings = [measure.reading(run) for run in runs]
    values = [value for each in readings for value in (each.value, *each.beside, each.budget or each.value)]
    if measure.from_zero:
        axes = _Axes(len(runs), 0, max(values), 1e-3)
    else:
        axes = _Axes(len(runs), min(values), max(values), 4)
    setups, lines = _setups(runs), []
    for places in setups:
        for beside in zip(*(readings[i].beside for i in places), strict=True):
            lines.append(("beside", _points(axes, places, beside)))
        lines.append(("level", _points(axes, places, [readings[i].value for i in places])))
    marks = sorted([*_setup_marks(runs, setups, axes), *_step_marks(measure, runs, setups, axes)])
    notes = [mark.words for mark in marks[-_MOST_NOTES:]]
    if len(marks) > len(notes):
        notes.insert(0, f"Point at a mark to read it. These are the latest {len(notes)} of {len(marks):,}.")
    if earlier:
        notes.append(f"Left out: {count(len(earlier), 'earlier run')}{measure.extreme(earlier)}")
    last = readings[-1]
    return Chart(
        measure.title,
        f"{last.headline} in this run" + (f", budget {last.budget:g}" if last.budget else ""),
        [(axes.y(value), f"{value:g}{measure.unit}") for value in axes.grid],
        [_dot(run, readings[i], axes.x(i + 0.5), axes) for i, run in enumerate(runs)],
        lines,
        _budget_path(readings, axes),
        marks,
        (_name(runs[0]), _name(runs[-1]) if len(runs) > 1 else ""),
        notes,
    )


def _setups(runs: Sequence[HistoryEntry]) -> list[list[int]]:
    """Group the runs' places by corpus and runtime. Only within a group is a change the agent's."""
    groups: list[list[int]] = []
    for i, run in enumerate(runs):
        alike = [group for group in groups if not run.setup_changes(runs[group[-1]])]
        if alike:
            max(alike, key=lambda group: group[-1]).append(i)
        else:
            groups.append([i])
    return groups


def _setup_marks(runs: Sequence[HistoryEntry], setups: list[list[int]], axes: _Axes) -> Iterator[Mark]:
    """Mark the first run of each new corpus or runtime."""
    for first, *_ in setups[1:]:
        changes = runs[first].setup_changes(runs[first - 1])
        label = "corpus" if runs[first].frames != runs[first - 1].frames else "runtime"
        yield Mark(axes.x(first), "setup", label, f"On {_name(runs[first])}, {' and '.join(changes)}.")


def _step_marks(
    measure: _Phase | _Rate, runs: Sequence[HistoryEntry], setups: list[list[int]], axes: _Axes
) -> Iterator[Mark]:
    for places in setups:
        if not (quiet := [i for i in places if not runs[i].busy]):
            continue
        for step in measure.steps([runs[i] for i in quiet]):
            before, after = quiet[step.before], quiet[step.after]
            when = f"between {_name(runs[before])} and {_name(runs[after])}"
            words = f"{step.subject} stepped by {step.label}{measure.step_unit} {when}."
            yield Mark(axes.x(after), _WORSE if step.is_worse else _BETTER, step.label, words)


def _dot(run: HistoryEntry, reading: _Reading, x: float, axes: _Axes) -> Dot:
    classes = [name for name, applies in (("busy", run.busy), ("bad", reading.is_over_budget)) if applies]
    title = f"{_name(run)}: {reading.headline}, {reading.details}"
    return Dot(x, axes.y(reading.value), " ".join(classes), title)


def _points(axes: _Axes, places: Sequence[int], values: Sequence[float]) -> str:
    return " ".join(f"{axes.x(i + 0.5)},{axes.y(value)}" for i, value in zip(places, values, strict=True))


def _budget_path(readings: Sequence[_Reading], axes: _Axes) -> str:
    budgets = pairwise([None, *(reading.budget for reading in readings)])
    return "".join(
        f"{'M' if previous is None else 'L'}{axes.x(i)},{axes.y(budget)}H{axes.x(i + 1)}"
        for i, (previous, budget) in enumerate(budgets)
        if budget is not None
    )


def _name(run: HistoryEntry) -> str:
    if run.commit:
        return f"{run.started_at:%Y-%m-%d} at {run.commit[:8]}"
    return f"{run.started_at:%Y-%m-%d %H:%M}"
