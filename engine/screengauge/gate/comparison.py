"""Two runs side by side. Its fields are the keys of ``compare --json``."""

import polars as pl
from msgspec import Struct

from screengauge.errors import NoVerdictError, UsageError
from screengauge.gate.cause import cause_of_drop
from screengauge.gate.headers import Change, header_changes
from screengauge.runs.baseline import Side
from screengauge.runs.rows import by_cluster, in_order
from screengauge.stats.intervals import TAIL, change_interval
from screengauge.stats.paired import Difference, Paired, cell_differences, pair, unit_of
from screengauge.stats.rates import BREAKDOWNS

Differences = dict[str, Difference]
"""By path."""


class Flip(Struct, frozen=True):
    path: str
    target: str
    description: str
    game: str
    before: float
    """The share of its trials that hit."""
    after: float


class Comparison(Struct, frozen=True):
    before: str
    after: str
    paths: Differences
    by_game: dict[str, Differences]
    by_scene_class: dict[str, Differences]
    by_kind: dict[str, Differences]
    cause: dict[str, str]
    """By path: the sort of target that holds most of a clear drop."""
    lost: list[Flip]
    gained: list[Flip]
    only_before: list[str]
    only_after: list[str]
    changes: list[Change]


def paired_rows(before: Side, after: Side) -> pl.DataFrame:
    """Of the paths that both sides have."""
    runs = [side.run for side in (after, before) if side.run]
    if not runs:
        raise UsageError("two baselines cannot be compared, since only a run knows its targets' sessions")
    if unlike := [
        change for change in header_changes(before.header, after.header) if change.meaning == "corpus"
    ]:
        raise NoVerdictError("\n".join(f"the runs cannot be paired: {change}" for change in unlike))
    shared = [path for path in measured(before) if path in measured(after)]
    sides = [
        side.outcomes.filter(pl.col("path").is_in(shared)).with_columns(trials=side.header.trials)
        for side in (before, after)
    ]
    # Every frame has a row for its scene, which names its groups where it has no marks.
    sides_px = pl.col("x2") - pl.col("x1"), pl.col("y2") - pl.col("y1")
    size = pl.when(pl.col("path") == "text").then(sides_px[1]).otherwise(pl.min_horizontal(sides_px))
    rows = unit_of(by_cluster(runs[0].rows)).with_columns(size=size)
    frames = rows.filter(path="scene_class").with_columns(path=pl.lit("precision"), unit="frame")
    columns = "path", "unit", "session", "description", "size", *BREAKDOWNS
    groups = pl.concat([rows.select(columns), frames.select(columns)]).unique(["path", "unit"], keep="last")
    pairs = pair(sides[0], sides[1], groups)
    for side, outcomes, other in zip((before, after), sides, reversed(sides), strict=True):
        targets = (
            pl.concat([outcomes, other]).filter(pl.col("path") != "precision").select("path", "unit").unique()
        )
        counts = targets.join(outcomes.group_by("path", "unit").len(), on=["path", "unit"], how="left")
        if not (odd := counts.filter(pl.col("len").ne_missing(side.header.trials)).sort("unit")).is_empty():
            raise NoVerdictError(
                f"{side.name} is partial: {len(odd)} targets lack rows, such as {odd['unit'][0]!r}"
            )
    return pairs


def measured(side: Side) -> list[str]:
    """Precision counts even where nothing was proposed."""
    present = set(side.outcomes["path"].unique()) | ({"precision"} & set(side.header.paths))
    return in_order(present)


def compare(before: Side, after: Side, pairs: pl.DataFrame, *, corrected: bool = False) -> Comparison:
    """``corrected`` moves each upper end, so that an unchanged agent seldom shows a drop anywhere."""
    by_path = {path: pairs.filter(path=path) for path in in_order(set(pairs["path"].unique()))}
    cell_count = sum(part[by].n_unique() for part in by_path.values() for by in ("game", "scene_class"))
    path_tail, cell_tail = (
        TAIL / max(count, 1) if corrected else TAIL for count in (len(by_path), cell_count)
    )
    paths: Differences = {}
    cells: dict[str, dict[str, Differences]] = {breakdown: {} for breakdown in BREAKDOWNS}
    for path, part in by_path.items():
        whole = Paired.of(part)
        paths[path] = whole.difference(change_interval(whole.changes, upper_tail=path_tail))
        for breakdown in BREAKDOWNS:
            for name, cell in cell_differences(part, breakdown, TAIL if breakdown == "kind" else cell_tail):
                cells[breakdown].setdefault(name, {})[path] = cell
    flips = pairs.filter(pl.col("path") != "precision").select(
        "path", "unit", "description", "game", "right_before", "right_after"
    )
    moved = pl.col("right_after") - pl.col("right_before")
    return Comparison(
        before.name,
        after.name,
        paths,
        by_game=cells["game"],
        by_scene_class=cells["scene_class"],
        by_kind=cells["kind"],
        cause={
            path: cause
            for path, part in by_path.items()
            if paths[path].high < 0 and (cause := cause_of_drop(path, part))
        },
        lost=[Flip(*row) for row in flips.filter(moved < 0).iter_rows()],
        gained=[Flip(*row) for row in flips.filter(moved > 0).iter_rows()],
        only_before=[path for path in measured(before) if path not in measured(after)],
        only_after=[path for path in measured(after) if path not in measured(before)],
        changes=header_changes(before.header, after.header),
    )
