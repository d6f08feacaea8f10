"""A corpus's datasheet."""

from collections.abc import Iterator
from typing import get_args

from rich.console import Group, RenderableType
from rich.padding import Padding

from screengauge.corpus.datasheet import Datasheet, Sort
from screengauge.reports.plain import plain
from screengauge.reports.terminal.tables import new_table
from screengauge.reports.wording import count

_MOST_SHOWN = 20


def datasheet_result(sheet: Datasheet) -> RenderableType:
    return Group(*_parts(sheet))


def _parts(sheet: Datasheet) -> Iterator[RenderableType]:
    yield plain(
        ", ".join(map(count, (sheet.frames, sheet.sessions, sheet.targets), ("frame", "session", "target"))),
        "bold",
    )
    yield plain(
        f"{count(sheet.text_lines, 'line')} of text, {count(sheet.exhaustive_frames, 'exhaustive frame')}\n"
    )
    table = new_table("genre", "frames", "sessions", "targets")
    for name, game in sheet.games.items():
        table.add_row(
            plain(name),
            plain(game.genre[:30]),
            *(f"{n:,}" for n in (game.frames, game.sessions, game.targets)),
        )
    yield from (table, "")
    for title, counts in sheet.counts.items():
        named = [f"{name} {n:,}" for name, n in counts.items()]
        yield plain(
            f"{title.capitalize()}: {', '.join(named[:_MOST_SHOWN] + ['...'] * (len(named) > _MOST_SHOWN))}"
        )
    if sheet.blind:
        yield plain(
            "A second, blind labelling lands inside the first box for {} of {} targets.".format(*sheet.blind)
        )
    if sheet.final_runs is not None:
        yield plain(f"It is held out, and has been used {count(sheet.final_runs, 'time')}.")
    yield from map(plain, sheet.notes)
    for sort in get_args(Sort):
        if found := [f"line {each.line}: {each.text}" for each in sheet.findings if each.sort == sort]:
            yield plain(f"\n{sort.capitalize()}: {len(found):,}", "bold yellow")
            more = ["--json has them all."] * (len(found) > _MOST_SHOWN)
            yield Padding.indent(plain("\n".join(found[:_MOST_SHOWN] + more)), 2)
    if not sheet.findings:
        yield plain("\nNo bad boxes, near-duplicates, unreviewed frames or leaks.", "green")
