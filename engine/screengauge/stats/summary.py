"""The result of a grounding run. Its fields are the keys of ``--json``."""

from statistics import median

import polars as pl
from msgspec import Struct

from screengauge.contract import PATHS
from screengauge.stats.decisions import Decisions, Paths, decide
from screengauge.stats.rates import Rate, cells, hit_rate

Rates = dict[str, Rate]
"""By path."""


class Summary(Struct, frozen=True):
    frames: int
    targets: int
    sessions: int
    median_marks: float | None
    paths: Rates
    by_game: dict[str, Rates]
    by_scene_class: dict[str, Rates]
    by_kind: dict[str, Rates]
    decisions: Decisions
    first_error: str | None


def summarise(rows: pl.DataFrame, viable_rate: float = 0.5) -> Summary:
    marks = rows.drop_nulls("marks").unique("frame")["marks"].to_list()
    errors = rows.filter(outcome="error").select(pl.format("frame {}: {}", "frame", "reply")).to_series()
    return Summary(
        frames=rows["frame"].n_unique(),
        targets=rows["target"].n_unique(),
        sessions=rows["session"].n_unique(),
        median_marks=median(marks) if marks else None,
        paths=_rates(rows),
        by_game=_breakdown(rows, "game"),
        by_scene_class=_breakdown(rows, "scene_class"),
        by_kind=_breakdown(rows, "kind"),
        decisions=decide(_by_path(rows), viable_rate),
        first_error=errors[0] if len(errors) else None,
    )


def _by_path(rows: pl.DataFrame) -> Paths:
    parts = rows.partition_by("path", as_dict=True)
    return {path: parts[path,] for path in PATHS if (path,) in parts}


def _rates(rows: pl.DataFrame) -> Rates:
    return {path: hit_rate(part) for path, part in _by_path(rows).items()}


def _breakdown(rows: pl.DataFrame, breakdown: str) -> dict[str, Rates]:
    return {name: _rates(cell) for name, cell in cells(rows, breakdown)}
