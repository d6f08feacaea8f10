"""A finished profile."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from screengauge.reports.lead import Lead
from screengauge.reports.sections import Paragraph, Row, Section, Table
from screengauge.reports.wording import (
    MEASURE_NAMES,
    change_cells,
    in_percent,
    listed,
    milliseconds,
)
from screengauge.runs.folder import Run
from screengauge.suites.latency.result import LatencyResult
from screengauge.suites.profile.summary import Profile, read_profile

_MOST_OPERATORS = 8


class ProfileResult(LatencyResult):
    profile: Profile

    def __init__(self, run: Run, folder: Path) -> None:
        super().__init__(run, folder)
        self.profile, self._trace = read_profile(folder), folder / "trace.json"

    def json_fields(self) -> dict[str, Any]:
        return structs.asdict(self.latency) | structs.asdict(self.profile)

    def lead(self) -> Lead:
        lead, changes = super().lead(), self.profile.changes
        rates = [
            f"{MEASURE_NAMES[name]} {each.rate:.1%}"
            + (f" ({100 * changes[name].difference:+.1f} points)" if name in changes else "")
            for name, each in self.profile.accuracy["agent"].items()
            if name in ("text", "elements")
        ]
        return lead._replace(sentences=[*lead.sentences, f"It scored {listed(rates)}."]) if rates else lead

    def figures(self) -> Iterator[Section]:
        yield from super().figures()
        yield from (_accuracy(self.profile), _slowest(self.profile), _operators(self.profile))

    def sections(self) -> Iterator[Section]:
        yield from super().sections()
        yield Paragraph(f"\nOpen {self._trace} in Perfetto to see each call.")


def _accuracy(profile: Profile) -> Table:
    ours, theirs = profile.accuracy["agent"], profile.accuracy.get("against")
    if theirs is None:
        rows = [
            Row(MEASURE_NAMES[m], [f"{e.n:,}", in_percent(e.rate, e.low, e.high)]) for m, e in ours.items()
        ]
        return Table("Accuracy, % (95% interval, clustered by session)", ["n", "agent"], rows)
    rows = []
    for measure in (each for each in MEASURE_NAMES if each in ours or each in theirs):
        n = (ours.get(measure) or theirs[measure]).n
        rates = [f"{side[measure].rate:.1%}" if measure in side else "-" for side in (theirs, ours)]
        change = profile.changes.get(measure)
        rows.append(
            Row(MEASURE_NAMES[measure], change_cells(change) if change else [f"{n:,}", *rates, "", ""])
        )
    notes = [f"{MEASURE_NAMES[measure]}: {cause}." for measure, cause in profile.cause.items()]
    headings = ["n", "against", "agent", "points", "95% interval"]
    return Table("Accuracy, paired and clustered by session", headings, rows, notes)


def _slowest(profile: Profile) -> Table:
    compared, rows = "against" in profile.accuracy, []
    for slow in profile.slowest_frames:
        times = [slow.against_ms or 0, slow.ms] if compared else [slow.ms]
        rows.append(Row(slow.frame, [*map(milliseconds, times), slow.costliest_phase or "-"]))
    return Table("Slowest frames, ms", [*sorted(profile.accuracy), "mostly in"], rows)


def _operators(profile: Profile) -> Table:
    costs = {
        side: {f"{each.model}: {each.name}": each.ms for each in operators}
        for side, operators in sorted(profile.operators.items())
    }
    greatest: Counter[str] = Counter()
    for spent in costs.values():
        greatest |= Counter(spent)
    rows = [
        Row(name, [milliseconds(spent[name]) if name in spent else "-" for spent in costs.values()])
        for name, _ in greatest.most_common(_MOST_OPERATORS)
    ]
    note = (
        "From a few frames under onnxruntime's profiler, which slows them."
        if rows
        else "No ONNX model ran in Python."
    )
    return Table("Costliest ONNX operators, ms a frame", list(costs), rows, [note])
