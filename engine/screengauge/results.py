"""Finished runs: their figures, their verdicts and their reports. A suite's ``result.py`` extends one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from screengauge.errors import NoVerdictError
from screengauge.gating.judgement import EXIT_STATUS, OUTCOME_OF, Check, Judgement, Verdict, judgement_of
from screengauge.options import DEFAULT_VIABLE, By
from screengauge.reports import verdicts
from screengauge.reports.lead import Guide, Lead
from screengauge.reports.sections import Entry, Paragraph, Section
from screengauge.reports.wording import agent_lines, count, listed, measure_name
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run, is_all_errors
from screengauge.runs.history import HistoryEntry, Series, rates_entry
from screengauge.stats.breakdowns import Selection, select
from screengauge.stats.dimensions import breakdowns, name_of

if TYPE_CHECKING:
    from screengauge.matching.words import Similarity

_VERDICT_WORDS: dict[Verdict, str] = {
    "fail": "failed",
    "no verdict": "had no verdict",
    "pass": "passed",
    "not judged": "did not count",
}


class RunResult(ABC):
    """A finished run, read whole from its folder, which may be gone afterwards."""

    history: Series = ()
    """The agent's runs up to this one, if it was added to a history."""
    similarity: "Similarity | None" = None
    """How a page that blames failures compares words by meaning. A result may not load the model itself."""

    def __init__(self, run: Run, folder: Path) -> None:
        self.header, self.rows = run.header, run.rows
        self._name = str(folder)

    @property
    def run(self) -> Run:
        return Run(self.header, self.rows)

    def to_json(self) -> bytes:
        """Encode it as ``--json`` prints it."""
        return msgspec.json.encode(self.json_fields() | {"header": self.header})

    def exit_status(self) -> int:
        """Give the status of the command that made it. One that measured nothing has no verdict."""
        if is_all_errors(self.rows):
            reply = self.rows["reply"][0]
            raise NoVerdictError(f"nothing was measured: every row is an error, such as: {reply}")
        return 0

    def shown(self) -> Iterable[Section]:
        """Give all that its command prints."""
        return self.sections()

    def history_entry(self) -> tuple[str, HistoryEntry]:
        """Give the name of its file in a history, and its entry there. One that is unfit has no verdict."""
        raise NoVerdictError(f"the {self.header.suite} suite has no history")

    @abstractmethod
    def json_fields(self) -> dict[str, Any]:
        """Give the keys of ``--json``, but for the header."""

    @abstractmethod
    def sections(self) -> Iterable[Section]:
        """Give what the terminal shows."""

    @abstractmethod
    def judge(self, baseline: Path | Side | None, margin: float) -> tuple[Judgement, Side | None]:
        """Give the gate's verdict, and the baseline if it came to a comparison. ``margin`` is a fraction."""

    @abstractmethod
    def page(
        self,
        judgement: Judgement | None,
        before: Side | None,
        inputs: Path | None,
        reviewed_only: bool = False,
    ) -> str:
        """Lay out its report as HTML. ``inputs`` is where its corpus or sessions are, if they have moved.

        With ``reviewed_only``, a frame that has had no privacy review gets no picture.
        """


class Result(RunResult):
    """A run that has rates, and is gated against a baseline.

    Attributes:
        header: What ran.
        rows: A polars table, with one row for each target, path and trial.
        judgement: What the gate said, if it was run with ``baseline`` or ``against``.
    """

    judgement: Judgement | None = None
    guide = Guide()
    """The words with which its page explains its rows."""

    def __init__(self, run: Run, folder: Path, viable: float = DEFAULT_VIABLE, by: By = None) -> None:
        super().__init__(run, folder)
        self.viable, self.by = viable, by

    @cached_property
    def selection(self) -> Selection:
        """Its breakdowns and cross tables."""
        return select(self.rows, self.by)

    @cached_property
    def summary(self) -> Any:
        """Its statistics, whose fields are the keys of ``--json``."""
        return self.summarise()

    @property
    def rates(self) -> pl.DataFrame:
        """One row for each path overall, and in each cell of each breakdown and cross table."""
        groups = {"overall": {"overall": self.overall()}} | breakdowns(self.summary)
        for table in self.summary.tables:
            groups[name_of((table.down, table.across))] = {
                name_of((row, column)): cell
                for row, cells in table.cells.items()
                for column, cell in cells.items()
            }
        rows = [
            (path, by, name, rate.n, round(rate.rate * rate.n), rate.rate, rate.low, rate.high)
            for by, group in groups.items()
            for name, rates in group.items()
            for path, rate in rates.items()
        ]
        return pl.DataFrame(rows, ["path", "by", "name", "n", "hits", "rate", "low", "high"], orient="row")

    @abstractmethod
    def summarise(self) -> Any:
        """Work out a struct: ``frames``, ``sessions``, ``first_error``, ``views``, and ``tabulate``'s."""

    @abstractmethod
    def overall(self) -> dict[str, Any]:
        """Give each path's ``n``, ``rate``, ``low`` and ``high``."""

    def to_json(self) -> bytes:
        verdict = msgspec.structs.asdict(self.judgement) if self.judgement else {}
        fields = self.json_fields() | verdict | {"stopped": self.header.findings.stopped}
        return msgspec.json.encode(fields | {"header": self.header})

    def exit_status(self) -> int:
        if self.judgement:
            return EXIT_STATUS[self.judgement.verdict]
        return super().exit_status() or EXIT_STATUS["no verdict" if self.header.findings.stopped else "pass"]

    def shown(self) -> Iterator[Section]:
        yield from self.sections()
        if self.judgement:
            yield Paragraph("")
            yield from verdicts.judgement_sections(self.judgement)

    def decisions(self) -> list[Entry]:
        """Give the questions that the run answers, with their answers."""
        return []

    def lead(self) -> Lead:
        """Give what its page begins with: what was measured, and how good it is."""
        rates = [f"{measure_name(path)} {cell.rate:.1%}" for path, cell in self.overall().items()]
        measured = f"The agent was measured on {count(self.summary.frames, 'frame')}."
        return Lead(
            rates[0].capitalize(), [measured, f"It scored {listed(rates)}."], warnings=self.warnings()
        )

    def warnings(self) -> list[str]:
        """Say what a reader must know before trusting its rates."""
        first = self.summary.first_error
        return [f"Errors count as misses. The first is on {first}"] if first else []

    def history_entry(self) -> tuple[str, HistoryEntry]:
        from screengauge.gating.sides import error_shares, side_of

        if self.header.shard:
            raise NoVerdictError("it is only a shard. Give --history to merge")
        if self.header.findings.stopped:
            raise NoVerdictError("it stopped early")
        if errors := error_shares(side_of(self._name, self.run)):
            raise NoVerdictError(errors[0])
        return self.header.suite, rates_entry(self.header, self.overall())

    def heading(self, title: str) -> Iterator[Section]:
        """Begin the terminal's summary: a title, the agent, and what was not measured afresh."""
        yield Paragraph(title, "bold")
        yield from map(Paragraph, agent_lines(self.header))
        in_verdict = self.judgement.notes if self.judgement else ()
        yield from (
            Paragraph(note, "yellow") for note in self.header.findings.notes if note not in in_verdict
        )

    def judge(self, baseline: Path | Side | None, margin: float) -> tuple[Judgement, Side | None]:
        from screengauge.gating.rates import judge
        from screengauge.gating.sides import open_side, side_of

        if baseline is None or (isinstance(baseline, Path) and not baseline.exists()):
            file = baseline or "baseline.json"
            raise NoVerdictError(
                f"there is no baseline{f' at {baseline}' if baseline else ''}. Record one from a run that "
                f"you trust, commit it, and name it here:\n  screengauge baseline {self._name} --out {file}\n"
                f"  screengauge gate RUN --baseline {file}"
            )
        before = open_side(baseline) if isinstance(baseline, Path) else baseline
        return judge(before, side_of(self._name, self.run), margin), before

    def page(
        self,
        judgement: Judgement | None,
        before: Side | None,
        inputs: Path | None,
        reviewed_only: bool = False,
    ) -> str:
        from screengauge.reports.page.rates import RateFigures, rates_page

        figures = RateFigures(
            self.summary, self.overall(), self.selection, self.decisions(), self.lead(), self.guide
        )
        return rates_page(self.run, figures, judgement, before, inputs, self.history, reviewed_only)


class Checks(RunResult):
    """A run whose every row must hit, so that the gate needs no baseline.

    Attributes:
        header: What ran.
        rows: A polars table, with one row for each check.
        latency, timing, profile, replays, scenarios: What its suite adds to the rows, or ``None``.
    """

    latency: Any = None
    timing: Any = None
    profile: Any = None
    replays: Any = None
    scenarios: Any = None

    row_noun = "check"
    """What the title calls a row."""
    purpose = "Every check of this run must pass."
    """The first sentence of its page: what was measured."""
    nothing_to_judge = "the run has nothing to judge"

    @cached_property
    def judgement(self) -> Judgement:
        """What the gate says of it."""
        return self.judge(None, 0)[0]

    def title(self) -> str:
        return f"{self.header.suite.replace('_', ' ').capitalize()}: {count(len(self.rows), self.row_noun)}"

    def subject_lines(self) -> Iterable[str]:
        """Say what was checked, under the title."""
        return agent_lines(self.header) if self.header.agent else ()

    def lead(self) -> Lead:
        """Give what its page begins with: what was measured, and how its checks came out."""
        found = Counter(check.verdict for check in self.judgement.checks)
        parts = [f"{found[verdict]:,} {words}" for verdict, words in _VERDICT_WORDS.items() if found[verdict]]
        return Lead(self.title(), [self.purpose, f"Of {count(found.total(), 'check')}, {listed(parts)}."])

    def check_name(self, path: str, target: str) -> str:
        return f"{path} {target}"

    def figures(self) -> Iterable[Section]:
        """Give what stands between the title and the verdict, in the terminal and in the page."""
        return ()

    def page_figures(self, inputs: Path | None) -> Iterable[Section]:
        """Give the page's figures, for a suite that has more to show there."""
        return self.figures()

    def json_fields(self) -> dict[str, Any]:
        return {"verdict": self.judgement.verdict, "checks": self.judgement.checks}

    def sections(self) -> Iterator[Section]:
        yield Paragraph(self.title(), "bold")
        yield from map(Paragraph, self.subject_lines())
        yield from self.figures()
        if self.header.paths:
            yield Paragraph("")
            yield from verdicts.judgement_sections(self.judgement)

    def judge(self, baseline: Path | Side | None, margin: float) -> tuple[Judgement, None]:
        verdict_of = {outcome: verdict for verdict, outcome in OUTCOME_OF.items()}
        checks = [
            Check(self.check_name(path, target), verdict_of.get(outcome, "fail"), reply)
            for path, target, outcome, reply in self.rows.select("path", "target", "outcome", "reply").rows()
        ]
        missing = set(self.header.paths) - set(self.rows["path"])
        checks += [Check(path, "no verdict", "it was not checked") for path in sorted(missing)]
        checks = checks or [Check("checks", "no verdict", self.nothing_to_judge)]
        return judgement_of(checks, margin, notes=self.header.findings.notes), None

    def page(
        self,
        judgement: Judgement | None,
        before: Side | None,
        inputs: Path | None,
        reviewed_only: bool = False,
    ) -> str:
        from screengauge.reports.page.templates import run_page

        figures = list(self.figures() if reviewed_only else self.page_figures(inputs))
        verdict, lines = self.judgement if self.header.paths else None, list(self.subject_lines())
        return run_page(self.header, verdict, self.title(), self.lead(), lines, figures, self.history)
