"""Each phase's history, in the coordinates of its drawing."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from screengauge.reports.wording import count
from screengauge.stats.level_shifts import find_level_shifts
from screengauge.suites.latency.history import Entry
from screengauge.suites.latency.verdict import milliseconds

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 372, 18, 146
_MOST_RUNS = 400


class Dot(NamedTuple):
    x: float
    y: float
    classes: str
    title: str


class StepMark(NamedTuple):
    x: float
    slower: bool
    label: str
    words: str


class Chart(NamedTuple):
    phase: str
    latest: str
    ticks: list[tuple[float, str]]
    dots: list[Dot]
    median: str
    budget: str
    steps: list[StepMark]
    ends: tuple[str, str]
    left_out: str | None


def charts(history: Sequence[Entry]) -> list[Chart]:
    """Chart the phases that the latest run has."""
    latest = history[-1].phases if history else {}
    return [_chart(name, [run for run in history if name in run.phases]) for name in latest]


def _chart(phase: str, history: list[Entry]) -> Chart:
    earlier, runs = history[:-_MOST_RUNS], history[-_MOST_RUNS:]
    points, pitch = [run.phases[phase] for run in runs], (_RIGHT - _LEFT) / len(runs)
    highest = max(1e-3, *(max(point.ms, point.budget_ms or 0) for point in points))
    unit = 10 ** math.floor(math.log10(highest / 4))
    unit *= next(times for times in (1, 2, 2.5, 5, 10) if highest <= 4 * unit * times)
    lines = math.ceil(highest / unit)

    def x(place: float) -> float:
        return round(_LEFT + pitch * place, 1)

    def y(ms: float) -> float:
        return float(round(_BOTTOM - (_BOTTOM - _TOP) * ms / (unit * lines), 1))

    dots, budget = [], []
    for i, (run, point) in enumerate(zip(runs, points, strict=True)):
        over = _over_budget(run, phase)
        tail = f"p{point.percentile:g} {milliseconds(point.ms)} ms"
        title = f"{_name(run)}: {tail}, p50 {milliseconds(point.p50_ms)} ms"
        classes = " ".join(name for name, applies in (("busy", run.busy), ("bad", over)) if applies)
        dots.append(Dot(x(i + 0.5), y(point.ms), classes, title))
        if point.budget_ms is not None:
            joined = i > 0 and points[i - 1].budget_ms is not None
            budget.append(f"{'L' if joined else 'M'}{x(i)},{y(point.budget_ms)}H{x(i + 1)}")
    last = points[-1]
    return Chart(
        phase,
        f"p{last.percentile:g} {milliseconds(last.ms)} ms"
        + (f", budget {last.budget_ms:g}" if last.budget_ms else ""),
        [(y(unit * line), f"{unit * line:g}") for line in range(lines + 1)],
        dots,
        " ".join(f"{x(i + 0.5)},{y(point.p50_ms)}" for i, point in enumerate(points)),
        "".join(budget),
        sorted(_steps(phase, runs, x)),
        (_name(runs[0]), _name(runs[-1]) if len(runs) > 1 else ""),
        _left_out(phase, earlier) if earlier else None,
    )


def _over_budget(run: Entry, phase: str) -> bool:
    point = run.phases[phase]
    return point.budget_ms is not None and point.ms > point.budget_ms


def _left_out(phase: str, runs: list[Entry]) -> str:
    worst, over = (
        max(runs, key=lambda run: run.phases[phase].ms),
        sum(_over_budget(run, phase) for run in runs),
    )
    return (
        f"Left out: {count(len(runs), 'earlier run')}, {over:,} of them over budget. "
        f"The slowest was {milliseconds(worst.phases[phase].ms)} ms, on {_name(worst)}."
    )


def _steps(phase: str, runs: list[Entry], x: Callable[[float], float]) -> Iterator[StepMark]:
    """Mark the steps of the median, and of the tail where the median held."""
    percentile = runs[-1].phases[phase].percentile
    quiet = [i for i, run in enumerate(runs) if not run.busy]
    alike = [i for i in quiet if runs[i].phases[phase].percentile == percentile]
    tails = find_level_shifts([runs[i].phases[phase].ms for i in alike])
    medians = find_level_shifts([runs[i].phases[phase].p50_ms for i in quiet])
    steps = {alike[first]: (ratio, f"p{percentile:g}") for first, ratio in tails}
    steps |= {quiet[first]: (ratio, "The median") for first, ratio in medians}
    for i, (ratio, what) in steps.items():
        label = f"{ratio - 1:+.0%}"
        yield StepMark(x(i), ratio > 1, label, f"{what} stepped by {label} on {_name(runs[i])}.")


def _name(run: Entry) -> str:
    return f"{run.started_at:%Y-%m-%d}" + (f" at {run.commit[:8]}" if run.commit else "")
