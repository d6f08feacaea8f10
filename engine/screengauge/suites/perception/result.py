"""A perception result."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from screengauge.reports.plain import plain
from screengauge.reports.terminal.tables import add_breakdowns, aligned, new_table
from screengauge.reports.wording import MEASURE_NAMES, agent_lines, count
from screengauge.runs.header import Header
from screengauge.suites.perception.summary import Estimates, PerceptionSummary

_NEEDS = {
    "text": "no frame has texts",
    "text_precision": "no frame is marked exhaustive and has texts, or nothing was read on those that do",
    "elements": "no frame has targets or elements",
    "precision": "no frame is marked exhaustive, or nothing was proposed on those that are",
    "scene_class": "the agent gives none",
}


def perception_result(header: Header, summary: PerceptionSummary) -> RenderableType:
    parts: list[RenderableType] = [
        plain(f"Perception: {count(summary.frames, 'frame')}, {count(summary.sessions, 'session')}", "bold"),
        *map(plain, agent_lines(header)),
        *(plain(note, "yellow") for note in header.findings.notes),
        "",
        Text("% (95% interval, clustered by session)", "bold"),
    ]
    for group in (("text", "cer"), ("text_precision",), ("elements", "precision"), ("scene_class",)):
        if measures := [measure for measure in group if measure in summary.overall]:
            parts += [_table(summary, measures), ""]
    parts += (
        Text(f"No {MEASURE_NAMES[name]}: {why}.")
        for name, why in _NEEDS.items()
        if name not in summary.overall
    )
    if summary.first_error is not None:
        parts.append(
            plain(
                f"{count(summary.errors, 'frame')} failed. The first is {summary.first_error}",
                "red",
            )
        )
    return Group(*parts)


def _table(summary: PerceptionSummary, measures: Sequence[str]) -> RenderableType:
    table = new_table("n", *(MEASURE_NAMES[measure] for measure in measures))

    def add(name: str, estimates: Estimates, style: str = "") -> None:
        found = [estimates.get(measure) for measure in measures]
        cells = (aligned(each.rate, each.low, each.high) if each else "-" for each in found)
        table.add_row(plain(name), f"{found[0].n:,}" if found[0] else "-", *cells, style=style)

    add("overall", summary.overall, "bold")
    groups = summary.by_game, summary.by_scene_class, summary.by_kind
    add_breakdowns(
        table, add, *({name: cell for name, cell in g.items() if set(cell) & set(measures)} for g in groups)
    )
    return table
