"""A finished perception run."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import structs

from screengauge.reports.sections import Paragraph, Row, Section, Table, breakdown_rows
from screengauge.reports.wording import (
    MEASURE_NAMES,
    aligned_percent,
    count,
)
from screengauge.results import Result
from screengauge.runs.rows import by_cluster
from screengauge.stats.dimensions import breakdowns
from screengauge.suites.perception.summary import (
    Estimates,
    PerceptionSummary,
    as_json_fields,
    summarise_perception,
)

_TABLES = (("text", "cer"), ("text_precision",), ("elements", "precision"), ("scene_class",))
_NEEDS = {
    "text": "no frame has texts",
    "text_precision": "no frame is marked exhaustive and has texts, or nothing was read on those that do",
    "elements": "no frame has targets or elements",
    "precision": "no frame is marked exhaustive, or nothing was proposed on those that are",
    "scene_class": "the agent gives none",
}


class PerceptionResult(Result):
    summary: PerceptionSummary

    def summarise(self) -> PerceptionSummary:
        return summarise_perception(by_cluster(self.rows), self.header.trials)

    def overall(self) -> Estimates:
        return self.summary.overall

    def json_fields(self) -> dict[str, Any]:
        fields = structs.asdict(self.summary)
        for dimension, cells in breakdowns(self.summary).items():
            fields[f"by_{dimension}"] = {name: as_json_fields(cell) for name, cell in cells.items()}
        return as_json_fields(fields.pop("overall")) | fields

    def sections(self) -> Iterator[Section]:
        summary = self.summary
        yield from self.heading(
            f"Perception: {count(summary.frames, 'frame')}, {count(summary.sessions, 'session')}"
        )
        title = "% (95% interval, clustered by session)"
        for group in _TABLES:
            if measures := [measure for measure in group if measure in summary.overall]:
                yield _table(title, summary, measures)
                title = ""
        yield Paragraph("")
        for name, why in _NEEDS.items():
            if name not in summary.overall:
                yield Paragraph(f"No {MEASURE_NAMES[name]}: {why}.")
        if summary.first_error is not None:
            yield Paragraph(
                f"{count(summary.errors, 'frame')} failed. The first is {summary.first_error}", "red"
            )


def _table(title: str, summary: PerceptionSummary, measures: Sequence[str]) -> Table:
    def row(name: str, estimates: Estimates, style: str = "") -> Row:
        found = [estimates.get(measure) for measure in measures]
        cells = (aligned_percent(each) if each else "-" for each in found)
        return Row(name, [f"{found[0].n:,}" if found[0] else "-", *cells], style=style)

    cells = breakdown_rows(breakdowns(summary), row, lambda estimates: set(estimates) & set(measures))
    headings = ["n", *(MEASURE_NAMES[measure] for measure in measures)]
    return Table(title, headings, [row("overall", summary.overall, "bold"), *cells])
