"""A comparison, and the gate's verdict."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from screengauge.gating.comparison import Comparison
from screengauge.gating.judgement import Judgement
from screengauge.reports.plain import plain
from screengauge.reports.terminal.tables import add_breakdowns, new_table
from screengauge.reports.wording import MEANING_NAMES, MEASURE_NAMES, change_cells
from screengauge.stats.paired import Difference

_MOST_FLIPS = 20
_COLOURS = {"pass": "green", "fail": "red", "no verdict": "yellow", "not judged": "dim"}
_MOST_PASSES = 20


def comparison_result(comparison: Comparison) -> RenderableType:
    return Group(
        plain(f"Before: {comparison.before}\nAfter:  {comparison.after}"),
        *_changes(comparison),
        *(part for path in comparison.paths for part in _path(comparison, path)),
        *_flips(comparison),
    )


def gate_result(judgement: Judgement) -> RenderableType:
    parts: list[RenderableType] = [
        Text(f"Gate: {judgement.verdict}", f"bold {_COLOURS[judgement.verdict]}"),
        "",
    ]
    passes = [check for check in judgement.checks if check.verdict == "pass"]
    if len(passes) > _MOST_PASSES:
        parts.append(Text(f"{len(passes)} checks pass."))
    for check in (c for c in judgement.checks if c.verdict != "pass" or len(passes) <= _MOST_PASSES):
        parts.append(Text.assemble(plain(f"{check.name}: "), (check.verdict, _COLOURS[check.verdict])))
        parts.append(Padding.indent(plain(check.reason), 2))
    parts += (plain(f"\n{note}", "yellow") for note in judgement.notes)
    if comparison := judgement.comparison:
        parts += [*_changes(comparison), *_flips(comparison, 5)]
    return Group(*parts)


def _changes(comparison: Comparison) -> Iterator[RenderableType]:
    yield Text("\nWhat differs" if comparison.changes else "\nThe two headers do not differ.", "bold")
    for change in comparison.changes:
        yield Padding.indent(plain(f"{MEANING_NAMES[change.meaning]}: {change}"), 2)
    for side, paths in (("before", comparison.only_before), ("after", comparison.only_after)):
        if paths:
            yield plain(f"Measured only {side}, and so not compared: {', '.join(paths)}")


def _path(comparison: Comparison, path: str) -> Iterator[RenderableType]:
    table = new_table("n", "before", "after", "points", "95% interval")

    def add(name: str, change: Difference, style: str = "") -> None:
        colour = "red" if change.high < 0 else "green" if change.low > 0 else ""
        table.add_row(plain(name), *change_cells(change), style=f"{style} {colour}")

    add("overall", comparison.paths[path], "bold")
    groups = comparison.by_game, comparison.by_scene_class, comparison.by_kind
    add_breakdowns(
        table, add, *({name: cell[path] for name, cell in g.items() if path in cell} for g in groups)
    )
    yield plain(f"\n{MEASURE_NAMES.get(path, path)}, paired and clustered by session", "bold")
    yield table
    if path in comparison.cause:
        yield plain(f"Cause: {comparison.cause[path]}.")


def _flips(comparison: Comparison, most: int = _MOST_FLIPS) -> Iterator[RenderableType]:
    for title, flips in (("Lost", comparison.lost), ("Gained", comparison.gained)):
        yield Text(f"\n{title}: {len(flips):,}", "bold")
        for flip in flips[:most]:
            yield Padding.indent(plain(f"{flip.path} {flip.target}: {flip.description[:100]}"), 2)
        if len(flips) > most:
            yield Text(f"  {len(flips) - most:,} more are in --json and in the report.", "dim")
