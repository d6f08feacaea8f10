"""A finished grounding run."""

from collections.abc import Iterator
from typing import Any

from msgspec import structs

from screengauge.protocol import PATHS
from screengauge.reports.lead import Guide, Lead, Term
from screengauge.reports.rate_tables import RateTables
from screengauge.reports.sections import Entry, Paragraph, Row, Section, Table
from screengauge.reports.wording import convention_warning, count, listed
from screengauge.results import Result
from screengauge.runs.cost import money, with_probes
from screengauge.stats.rates import WANTED_HALF_WIDTH
from screengauge.suites.grounding.summary import Rates, Summary, summarise

_QUESTIONS = {
    "direct_viable": "Is direct viable?",
    "preferred_path": "Which path should the agent prefer?",
    "refinement_earns_its_call": "Does refinement earn its extra call?",
    "perception_limit": "Where is perception the limit?",
}
_GUIDE = Guide(
    overview="A target is a thing on a screenshot, which the agent is asked for in words. The hit rate is "
    "the share of targets that it pointed inside. A path is one way of asking the agent.",
    paths={
        "direct": "The agent sees the whole frame, and points.",
        "marks": "The agent finds and numbers what is on the frame, then chooses one of these marks.",
        "refine": "The agent answers roughly, and then again on a sharp crop round that answer.",
    },
    outcomes={
        "hit": Term("hit", "It pointed inside the target, or rightly said that the target is absent."),
        "miss": Term("wrong choice", "It pointed somewhere else."),
        "not_proposed": Term(
            "never proposed", "None of its marks was on the target, so it had no right choice."
        ),
        "bad_reply": Term("bad reply", "Its reply could not be read as a point or a mark."),
        "abstained": Term("abstained", "It gave no answer."),
        "error": Term("error", "The call failed. That counts as a miss."),
    },
)


class GroundingResult(Result):
    summary: Summary
    guide = _GUIDE

    def summarise(self) -> Summary:
        summary = summarise(self.rows, self.viable / 100, self.header.lacking, self.selection)
        return structs.replace(summary, dollars_spent=with_probes(summary.dollars_spent, self.header))

    def overall(self) -> Rates:
        return self.summary.paths

    def decisions(self) -> list[Entry]:
        return [
            Entry(_QUESTIONS[name], decision.verdict, decision.evidence.replace("; ", "\n"))
            for name, decision in structs.asdict(self.summary.decisions).items()
        ]

    def lead(self) -> Lead:
        summary, trials = self.summary, self.header.trials
        times = f", {trials} times each" if trials > 1 else ""
        asked = (
            f"The agent was asked to point at {count(summary.targets, 'target')} on "
            f"{count(summary.frames, 'screenshot')}, each from a description in words{times}."
        )
        (path, best), *others = sorted(summary.paths.items(), key=lambda item: -item[1].rate)
        hits = f"It hit the target in {best.hits:,} of {count(best.n, 'answer')}"
        headline, how_good = f"Hit rate {best.rate:.1%}", f"{hits}, a hit rate of {best.rate:.1%}."
        if others:
            rest = listed([f"{rate.rate:.1%} by \u201c{name}\u201d" for name, rate in others])
            headline += f" by the best of {len(summary.paths)} paths"
            how_good = f"{hits} by its best path, \u201c{path}\u201d, against {rest}."
        return Lead(headline, [asked, how_good], warnings=self.warnings())

    def warnings(self) -> list[str]:
        return [*filter(None, [convention_warning(self.header)]), *super().warnings()]

    def json_fields(self) -> dict[str, Any]:
        better = self.header.findings.better_convention
        return structs.asdict(self.summary) | {"better_convention": better, "images": self.header.images}

    def sections(self) -> Iterator[Section]:
        summary = self.summary
        sizes = (
            count(summary.targets, "target"),
            count(summary.frames, "frame"),
            count(summary.sessions, "session"),
        )
        yield from self.heading(f"Grounding: {', '.join(sizes)}")
        if warning := convention_warning(self.header):
            yield Paragraph(warning, "bold yellow")
        tables = RateTables(summary, summary.paths, self.selection)
        yield _rate_table(summary, tables)
        yield from tables.comparisons()
        yield _outcome_table(summary)
        yield from map(Paragraph, self._notes())
        if summary.first_error is not None:
            yield Paragraph(f"Errors count as misses. The first, on {summary.first_error}", "red")
        yield Paragraph("")
        yield from self.decisions()
        yield Paragraph(f"\n{_more_sessions(summary)}")

    def _notes(self) -> Iterator[str]:
        header, summary = self.header, self.summary
        if summary.lacking:
            yield f"Not measured, because the agent lacks it: {', '.join(summary.lacking)}."
        if header.trials > 1:
            yield f"Each target was asked {header.trials} times, and each time counts in n."
        if header.edges == "inclusive":
            yield "All four edges of a box count as hits."
        for path, cost in summary.usage.items():
            yield f"{path}: {cost}"
        if summary.dollars_spent is not None:
            probes = with_probes(0, header)
            before = f", with {money(probes)} on settling what to send" if probes else ""
            yield f"Spent in all: {money(summary.dollars_spent)}{before}."
        if summary.median_marks is not None:
            yield f"The median frame has {summary.median_marks:g} marks."


def _rate_table(summary: Summary, tables: RateTables) -> Table:
    def proposed(rates: Rates) -> str:
        return next((f"{rate.proposed.rate * 100:.0f}" for rate in rates.values() if rate.proposed), "")

    paths = [path for path in PATHS if path in summary.paths or path in summary.lacking]
    more = {} if summary.median_marks is None else {"proposed": proposed}
    return tables.rates(f"Hit rate, {tables.title}", paths, more)


def _outcome_table(summary: Summary) -> Table:
    rows = []
    for path, rate in summary.paths.items():
        counts = {outcome: f"{n:,}" for outcome, n in rate.outcomes.items()}
        if rate.proposed is None:
            counts["not_proposed"] = "-"
        rows.append(Row(path, [counts[outcome] for outcome in _GUIDE.outcomes]))
    return Table("", [term.name for term in _GUIDE.outcomes.values()], rows)


def _more_sessions(summary: Summary) -> str:
    if summary.sessions < 2:
        return "One session gives no interval for other sessions, nor how many more are needed."
    needs = ", ".join(f"{path} {rate.more_sessions_needed:,}" for path, rate in summary.paths.items())
    return f"More sessions needed for ±{WANTED_HALF_WIDTH * 100:g} points: {needs}"
