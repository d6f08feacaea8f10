"""A finished run of scenarios, and a proof of their checks."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from screengauge.gating.judgement import EXIT_STATUS
from screengauge.reports.sections import Row, Section, Table, Widget
from screengauge.reports.wording import (
    count,
    in_percent,
)
from screengauge.results import Checks
from screengauge.runs.checks import check_rows
from screengauge.runs.folder import Run
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.scenarios.summary import summarise_trials
from screengauge.suites.scenarios.trials import Trial, read_trials


class _GodotChecks(Checks):
    def subject_lines(self) -> Iterator[str]:
        agent = self.header.agent
        yield f"Worker: {' '.join(agent['worker'] or ['the reference solutions'])}"
        yield f"Godot {self.header.runtime['godot']}, briefing {agent['briefing_sha256'][:12]}"


class ProofResult(_GodotChecks):
    row_noun = "test"
    purpose = "Each scenario's checks were tried on its solution, and on work that they must refuse."

    def exit_status(self) -> int:
        return super().exit_status() or EXIT_STATUS[self.judgement.verdict]


class ScenariosResult(_GodotChecks):
    """A run with the ledger as that now stands, since surprises are found after a run."""

    purpose = "A worker built each scenario in the Godot editor, and checks then graded what it had saved."
    scenarios: list[Trial]

    def __init__(self, run: Run, folder: Path) -> None:
        super().__init__(run, folder)
        self.scenarios = read_trials(folder)
        if (location := Path(self.header.corpus_path)).is_dir():
            known = {trial.scenario: [each.check for each in trial.checks] for trial in self.scenarios}
            others = self.rows.filter(pl.col("path") != "ledger")
            self.rows = pl.concat([others, check_rows([ledger_row(location, known)])])

    def title(self) -> str:
        return f"Scenarios: {count(len(self.scenarios), 'trial')}"

    def json_fields(self) -> dict[str, Any]:
        return super().json_fields() | {
            "scenarios": summarise_trials(self.scenarios),
            "trials": self.scenarios,
        }

    def figures(self) -> Iterator[Section]:
        yield _scores(self.scenarios)

    def page_figures(self, inputs: Path | None) -> Iterable[Section]:
        return *self.figures(), Widget("scenarios/trials.html", self.scenarios)


def _scores(trials: list[Trial]) -> Table:
    rows = [
        Row(
            name,
            [
                f"{each.score * 100:.0f}",
                f"{each.passes.count} of {each.trials}",
                in_percent(each.passes.rate, each.passes.low, each.passes.high),
                f"{each.worker_s:.1f}",
                f"{each.harness_s:.1f}",
            ],
        )
        for name, each in summarise_trials(trials).items()
    ]
    headings = ["checks, %", "trials passed", "pass rate, %", "worker, s", "harness, s"]
    return Table("Scores (95% interval over trials)", headings, rows)
