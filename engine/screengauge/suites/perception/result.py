"""A finished perception run."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from screengauge.reports.lead import Guide, Lead
from screengauge.reports.rate_tables import RateTables
from screengauge.reports.sections import Paragraph, Section
from screengauge.reports.wording import MEASURE_NAMES, count, listed
from screengauge.results import Result
from screengauge.stats.dimensions import breakdowns, for_each_dimension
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
_GUIDE = Guide(
    noun="item",
    rate="rate",
    overview="Perception is what the agent makes of a frame before it is asked anything: the text that it "
    "reads, and the elements that it marks. An item is one line of text, one element or one frame's class.",
    paths={
        "text": "The share of the labelled lines that it read with no error.",
        "cer": "Wrong characters, as a share of the labelled ones. Lower is better.",
        "text_precision": "The share of the lines that it read which are really there.",
        "elements": "The share of the labelled elements that it gave a mark.",
        "precision": "The share of its marks that are on a real element.",
        "scene_class": "The share of frames whose class, such as a menu, it named rightly.",
    },
    silence="(nothing found)",
    n_counts_trials=False,
)
_FEATS = {
    "text": "read {} of the lines of text with no error",
    "elements": "marked {} of the elements",
    "scene_class": "named the class of {} of the frames",
}


class PerceptionResult(Result):
    summary: PerceptionSummary
    guide = _GUIDE

    def summarise(self) -> PerceptionSummary:
        return summarise_perception(self.rows, self.header.trials, self.selection)

    def overall(self) -> Estimates:
        return self.summary.overall

    def lead(self) -> Lead:
        rates = {
            name: f"{self.summary.overall[name].rate:.1%}" for name in _FEATS if name in self.summary.overall
        }
        if not rates:
            return Lead(
                "Perception", ["The labels have nothing that the agent perceives."], warnings=self.warnings()
            )
        frames = count(self.summary.frames, "screenshot")
        sentences = [
            f"The agent looked at {frames}, and what it found there was compared with their labels.",
            f"It {listed([_FEATS[name].format(rate) for name, rate in rates.items()])}.",
        ]
        headline = ", ".join(f"{MEASURE_NAMES[name]} {rate}" for name, rate in list(rates.items())[:2])
        return Lead(headline.capitalize(), sentences, warnings=self.warnings())

    def json_fields(self) -> dict[str, Any]:
        def named(cells: dict[str, Estimates]) -> dict[str, Any]:
            return {name: as_json_fields(cell) for name, cell in cells.items()}

        summary, groups = self.summary, breakdowns(self.summary)
        fields = structs.asdict(summary)
        fields |= for_each_dimension(lambda dimension: named(groups[dimension]), summary.by_attribute)
        return as_json_fields(fields.pop("overall")) | fields

    def sections(self) -> Iterator[Section]:
        summary = self.summary
        yield from self.heading(
            f"Perception: {count(summary.frames, 'frame')}, {count(summary.sessions, 'session')}"
        )
        tables = RateTables(summary, summary.overall, self.selection)
        title = tables.title
        for group in _TABLES:
            if measures := [measure for measure in group if measure in summary.overall]:
                yield tables.rates(title, measures)
                title = ""
        yield from tables.comparisons()
        yield Paragraph("")
        for name, why in _NEEDS.items():
            if name not in summary.overall:
                yield Paragraph(f"No {MEASURE_NAMES[name]}: {why}.")
        if summary.first_error is not None:
            yield Paragraph(
                f"{count(summary.errors, 'frame')} failed. The first is {summary.first_error}", "red"
            )
