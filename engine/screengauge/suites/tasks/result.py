"""A finished run of tasks, and a finished proof of their checks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import structs

from screengauge.errors import NoVerdictError
from screengauge.gating.judgement import EXIT_STATUS, Judgement
from screengauge.options import DEFAULT_VIABLE, By
from screengauge.reports.sections import Paragraph, Row, Section, Table, breakdown_rows
from screengauge.reports.wording import count, in_percent
from screengauge.results import Checks, Result
from screengauge.runs.baseline import Side
from screengauge.runs.cost import money, with_probes
from screengauge.runs.folder import Run
from screengauge.runs.rows import TASKS
from screengauge.stats.dimensions import breakdowns
from screengauge.suites.tasks.summary import Summary, TaskFigures, summarise

_MOST_TASKS = 30
_PROOF_WORDS = {"hit": ("ok", ""), "miss": ("NOT SO", "red"), "error": ("ERROR", "red")}
_TASK_COLUMNS = ("succeeded", "errors", "steps", "seconds", "dollars")


class TasksResult(Result):
    summary: Summary

    def __init__(self, run: Run, folder: Path, viable: float = DEFAULT_VIABLE, by: By = None) -> None:
        super().__init__(run, folder, viable, by)
        self._folder = folder

    def summarise(self) -> Summary:
        summary = summarise(self.rows, self.selection)
        return structs.replace(summary, dollars_spent=with_probes(summary.dollars_spent, self.header))

    def overall(self) -> dict[str, Any]:
        return {TASKS: self.summary.tasks} if self.summary.tasks.n else {}

    def json_fields(self) -> dict[str, Any]:
        return structs.asdict(self.summary)

    def exit_status(self) -> int:
        if (
            not self.judgement
            and len(crashes := self._crashes()) == len(self.rows)
            and not crashes["steps"].sum()
        ):
            raise NoVerdictError(f"nothing was measured: in every episode, {crashes['reply'][0]}")
        return super().exit_status()

    def title(self) -> str:
        return f"Tasks: {count(self.summary.tasks.tasks, 'task')}, {count(len(self.rows), 'episode')}"

    def sections(self) -> Iterator[Section]:
        yield from self.heading(self.title())
        yield from self.figures(_MOST_TASKS)

    def figures(self, most_tasks: int) -> Iterator[Section]:
        summary, success = self.summary, self.summary.tasks
        if success.rate is not None:
            yield _rate_table(summary, success.rate)
            yield _task_table(summary.by_task, most_tasks)
            yield from map(Paragraph, _notes(summary))
        if not (crashes := self._crashes()).is_empty():
            first = f"{crashes['target'][0]}: {crashes['reply'][0]}"
            yield Paragraph(
                f"The agent raised or hung in {count(len(crashes), 'episode')}. The first, {first}", "red"
            )
        if success.errors:
            yield Paragraph(
                f"Errors, which are not the agent's failures and are not in n: {success.errors:,}. Resume "
                f"the run to play them again. The first, {summary.first_error}",
                "red",
            )

    def page(
        self,
        judgement: Judgement | None,
        before: Side | None,
        inputs: Path | None,
        reviewed_only: bool = False,
    ) -> str:
        from screengauge.suites.tasks.page import tasks_page

        return tasks_page(self, None if reviewed_only else self._folder, judgement)

    def _crashes(self) -> pl.DataFrame:
        return self.rows.filter(pl.col("outcome") != "error", ended="agent error")


class TaskProofResult(Checks):
    """The tests of tasks' checks. A row's path is its task's name and a colon."""

    def title(self) -> str:
        unproven = self.rows.filter(pl.col("outcome") != "hit")["path"].n_unique()
        tasks = len(self.header.paths)
        return f"Proven: {tasks - unproven:,} of {count(tasks, 'task')}"

    def sections(self) -> Iterator[Section]:
        for task, test, outcome, reason in self.rows.select("path", "target", "outcome", "reply").rows():
            word, style = _PROOF_WORDS[outcome]
            yield Paragraph(f"{word:6} {task} {test}{f' ({reason})' if reason else ''}", style)
        yield Paragraph(self.title(), "bold")

    def exit_status(self) -> int:
        return EXIT_STATUS[self.judgement.verdict]


def _rate_table(summary: Summary, rate: float) -> Table:
    def row(name: str, cell: dict[str, Any]) -> Row:
        return Row(
            name, [f"{cell[TASKS].n:,}", in_percent(cell[TASKS].rate, cell[TASKS].low, cell[TASKS].high)]
        )

    success, several = (
        summary.tasks,
        {by: cells for by, cells in breakdowns(summary).items() if len(cells) > 1},
    )
    rows = [Row("success", [f"{success.n:,}", in_percent(rate, success.low, success.high)], style="bold")]
    if (every := summary.all_of[-1]).k > 1:
        rows.append(Row(f"in all of {every.k} trials", ["", in_percent(every.rate, every.low, every.high)]))
    rows += breakdown_rows({"app" if by == "game" else by: cells for by, cells in several.items()}, row)
    return Table("Success, with its 95% interval clustered by task", ["n", "%"], rows)


def _task_table(by_task: dict[str, TaskFigures], most: int) -> Table:
    """List the tasks with the lowest rates. A column that would be empty is left out."""
    ordered = sorted(by_task.items(), key=lambda item: item[1].successes / (item[1].n or 1))
    cells = {name: _task_cells(figures) for name, figures in ordered[:most]}
    columns = [column for column in _TASK_COLUMNS if any(each[column] for each in cells.values())]
    rows = [
        Row(
            name,
            [cells[name][column] for column in columns],
            style="" if each.successes == each.n > 0 else "red",
        )
        for name, each in ordered[:most]
    ]
    notes = [f"{len(ordered) - most:,} more are in --json."] if len(ordered) > most else []
    return Table("By task, the worst first", columns, rows, notes)


def _task_cells(figures: TaskFigures) -> dict[str, str]:
    return {
        "succeeded": f"{figures.successes} of {figures.n}" if figures.n else "",
        "errors": str(figures.errors or ""),
        "steps": "" if figures.steps is None else f"{figures.steps:.1f}",
        "seconds": "" if figures.seconds is None else f"{figures.seconds:.1f}",
        "dollars": "" if figures.dollars is None else money(figures.dollars),
    }


def _notes(summary: Summary) -> Iterator[str]:
    steps, seconds = summary.steps, summary.seconds
    yield f"An episode took {steps.mean:.1f} steps and {seconds.mean:.1f} s on average."
    yield f"Ended by: {', '.join(f'{why} {n:,}' for why, n in summary.ended.items())}."
    if (cost := summary.usage.get(TASKS)) and (cost.prompt_tokens is not None or cost.dollars is not None):
        yield f"The agent's steps: {cost}"
    if summary.dollars_spent is not None:
        yield f"Spent in all: {money(summary.dollars_spent)}."
