"""A finished run of the latency suite."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from screengauge.reports.lead import Lead
from screengauge.reports.sections import Row, Section, Table
from screengauge.reports.wording import (
    count,
    listed,
    milliseconds,
    stack_lines,
)
from screengauge.results import Checks
from screengauge.runs.folder import Run
from screengauge.runs.history import HistoryEntry, entry_of
from screengauge.stats.durations import ENOUGH_PROCESSES
from screengauge.suites.latency.summary import (
    LatencySummary,
    Phase,
    Range,
    points_of,
    summarise_timing,
    why_busy,
)
from screengauge.suites.latency.timing import Conditions, Timing, read_timing

_TWO_INTERVALS = (
    "A check's interval is wider than the 95% interval that a table gives for the same figure. It allows "
    "for the number of checks, and of looks at the data, so that chance alone rarely fails a run."
)


class LatencyResult(Checks):
    nothing_to_judge = (
        "the run has nothing to judge; for a verdict on speed, give run latency --budgets or --against"
    )
    timing: Timing

    def __init__(self, run: Run, folder: Path) -> None:
        super().__init__(run, folder)
        self.timing = read_timing(folder)
        self.history = self.timing.conditions.history

    @cached_property
    def latency(self) -> LatencySummary:
        """Each phase's percentiles, and its ratio to the other agent's."""
        return summarise_timing(self.timing)

    def exit_status(self) -> int:
        return 0  # Its rows are only its checks, and it has samples whatever they say.

    def title(self) -> str:
        frames, conditions = self.timing.samples["frame"].n_unique(), self.timing.conditions
        title = (
            f"{self.header.suite.capitalize()}: {count(frames, 'frame')}, {len(conditions.rounds)} processes"
        )
        if conditions.against:
            title += " a side"
        return f"{title}, {conditions.looks} looks" if conditions.looks > 1 else title

    def lead(self) -> Lead:
        calls = {name: phase for name, phase in self.latency.phases.items() if "." not in name}
        if not calls:
            return super().lead()
        frames = count(self.timing.samples["frame"].n_unique(), "frame")
        other = ", in turns with another agent's" if self.latency.against else ""
        timed = f"The agent's calls to {listed(list(calls))} were timed on {frames}{other}."
        name = max(calls, key=lambda name: calls[name].mean_ms)
        usual, tail = (milliseconds(each.estimate) for each in (calls[name].p50_ms, calls[name].p95_ms))
        headline = f"A call to {name} takes {usual} ms"
        how_fast = f"Half of the calls to {name} take under {usual} ms, and 95% under {tail} ms"
        sentences = [timed, f"{how_fast}{self._costliest_phase(name)}."]
        if ratio := self.latency.ratios.get(name):
            headline += f", {_against_the_other(ratio.typical)}"
            sentences.append(f"A typical call takes {_ratio(ratio.typical)} times as long as the other's.")
        warnings = [f"The machine was busy: {self.latency.busy}."] if self.latency.busy else []
        return Lead(headline, sentences, warnings=warnings, footnote=_TWO_INTERVALS)

    def _costliest_phase(self, call: str) -> str:
        """Name the phase of a call that takes most time, as the end of a sentence."""
        spent = {
            name.partition(".")[2]: phase.mean_ms * phase.n / self.latency.phases[call].n
            for name, phase in self.latency.phases.items()
            if name.startswith(f"{call}.")
        }
        if not spent:
            return ""
        name = max(spent, key=spent.__getitem__)
        return f"; its costliest phase is {name}, at {milliseconds(spent[name])} ms a call"

    def subject_lines(self) -> Iterator[str]:
        conditions = self.timing.conditions
        for side, name in conditions.names.items():
            header = conditions.against if side == "against" and conditions.against else self.header
            yield from stack_lines(f"{side.capitalize()} ({name})", header.agent, header)

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | structs.asdict(self.latency)

    def figures(self) -> Iterator[Section]:
        if not (self.profile and self.latency.against):
            yield _percentiles(self.latency)
        if self.latency.against:
            yield _ratios(self.latency)
        yield _resources(self.latency, self.timing.conditions)

    def history_entry(self) -> tuple[str, HistoryEntry]:
        conditions, commit = self.timing.conditions, self.header.commit or ""
        return str(conditions.machine), entry_of(
            self.header,
            agent=conditions.names["agent"].removesuffix(f" at {commit[:10]}"),
            frames=conditions.frames,
            busy=why_busy(conditions) is not None,
            phases=points_of(self.timing),
        )


def _row(phase: str, *cells: str) -> Row:
    call, _, within = phase.partition(".")
    return Row(within or call, list(cells), bool(within))


def _times(times: Range) -> str:
    ends = f"({milliseconds(times.low)}-{milliseconds(times.high)})"
    return f"{milliseconds(times.estimate)} {ends.replace('0.', '.') if times.high < 1 else ends}"


def _ratio(ratio: Range) -> str:
    return (
        f"{ratio.estimate:.2f} ({ratio.low:.2f}-{ratio.high:.2f})"
        if ratio.high < 1e6
        else f"{ratio.estimate:.2f}"
    )


def _against_the_other(ratio: Range) -> str:
    if ratio.low <= 1 <= ratio.high:
        return "with no clear difference from the other's"
    return f"{ratio.estimate:.2f}x as long as the other's"


def _percentiles(summary: LatencySummary) -> Table:
    rows = [
        _row(
            name if "." in name else f"{name} x{phase.n}",
            *map(_times, (phase.p50_ms, phase.p95_ms, phase.p99_ms)),
        )
        for name, phase in summary.phases.items()
    ]
    notes = []
    if any("?" in row.cells[-1] for row in rows):
        notes.append(
            f"? marks an end that needs more calls, or --processes {ENOUGH_PROCESSES} to meet a slow one."
        )
    notes += [f"{call} was not timed: {why}." for call, why in summary.unmeasured.items()]
    return Table("Time, ms (95% interval, clustered by process)", ["p50", "p95", "p99"], rows, notes)


def _ratios(summary: LatencySummary) -> Table:
    def mean(phase: Phase | None) -> str:
        return milliseconds(phase.mean_ms) if phase else "-"

    calls = [name.partition(".")[0] for name in summary.phases]
    names = sorted(summary.phases | summary.against, key=lambda name: calls.index(name.partition(".")[0]))
    rows = []
    for name in names:
        ratio = summary.ratios.get(name)
        cells = (_ratio(ratio.total), _ratio(ratio.typical)) if ratio else ("-", "-")
        rows.append(_row(name, mean(summary.against.get(name)), mean(summary.phases.get(name)), *cells))
    headings = ["against", "agent", "ratio", "typical call"]
    note = (
        "Ratio is of the mean times, which a rare slow call moves. Typical call is the median ratio of "
        "paired calls, which it does not. A check's interval is wider, to allow for the number of checks."
    )
    return Table(
        "Mean time, ms, and the agent's as a multiple of the other's (95% interval)", headings, rows, [note]
    )


def _resources(summary: LatencySummary, conditions: Conditions) -> Table:
    sides = {"against": summary.against, "agent": summary.phases}
    columns = [name for name in (*sides, "watched") if name in summary.footprints]
    peaks = [summary.footprints[name] for name in columns]
    rows = [
        Row("peak memory, MB", [f"{peak.memory_mb:,.0f}" for peak in peaks]),
        Row("in the median process", [f"{summary.typical_memory_mb[name]:,.0f}" for name in columns], True),
        Row("threads", [str(peak.threads) for peak in peaks]),
    ]
    if summary.gpus:
        rows.append(
            Row("GPU memory, MB", [f"{p.gpu_memory_mb:,.0f}" if p.gpu_memory_mb else "-" for p in peaks])
        )
    for call, whole in summary.phases.items():
        if whole.cpu_ms is not None:
            cpu_ms = {side: phases[call].cpu_ms for side, phases in sides.items() if call in phases}
            found = [(cpu_ms | {"watched": whole.watched_cpu_ms}).get(name) for name in columns]
            rows.append(
                Row(f"CPU ms for each {call}", ["-" if ms is None else milliseconds(ms) for ms in found])
            )
    notes = [f"Watched: {conditions.watched}."] if conditions.watched else []
    for gpu in summary.gpus:
        figures = {"up to {:,.0f} MB in use": gpu.memory_mb, "mean load {:.0f}%": gpu.load_percent}
        said = [form.format(figure) for form, figure in figures.items() if figure is not None]
        throttling = f"throttled by {' and '.join(gpu.throttled)}" if gpu.throttled else "not throttled"
        notes.append(f"{gpu.name}: {', '.join([*said, throttling])}.")
    notes.append(f"Machine: {summary.machine}{'' if summary.gpus else ', no GPU'}.")
    if summary.busy:
        notes.append(f"It was busy: {summary.busy}.")
    return Table("Resources", columns, rows, notes)
