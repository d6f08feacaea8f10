"""Hit rates from rows. Every row stays in the denominator."""

from collections.abc import Iterator

import polars as pl
from msgspec import Struct

from screengauge.runs.rows import OUTCOMES
from screengauge.stats.intervals import Counts, more_sessions_needed, rate_interval

BREAKDOWNS = ("game", "scene_class", "kind")
WANTED_HALF_WIDTH = 0.03
UNSPECIFIED = "(none)"

HIT = pl.col("outcome") == "hit"


class Share(Struct, frozen=True):
    count: int
    rate: float
    low: float
    high: float


class Rate(Struct, frozen=True):
    n: int
    hits: int
    rate: float
    low: float
    high: float
    sessions: int
    outcomes: dict[str, int]
    proposed: Share | None
    """Only on a path that uses marks."""
    rate_when_proposed: float | None
    """For diagnosis only: worse perception can raise it."""
    more_sessions_needed: int | None


def by_session(rows: pl.DataFrame, *conditions: pl.Expr) -> list[Counts]:
    """How many rows of each session meet each condition, and lastly how many it has."""
    sums = [condition.sum().alias(str(i)) for i, condition in enumerate(conditions)]
    table = rows.group_by("session").agg(*sums, pl.len()).sort("session").drop("session")
    return [column.cast(pl.Int64).to_numpy() for column in table]


def cells(rows: pl.DataFrame, breakdown: str) -> Iterator[tuple[str, pl.DataFrame]]:
    named = rows.with_columns(pl.col(breakdown).fill_null(UNSPECIFIED)).sort(breakdown)
    for (name,), cell in named.partition_by(breakdown, as_dict=True).items():
        yield str(name), cell


def hit_rate(rows: pl.DataFrame) -> Rate:
    """``rows`` are of one path."""
    hits, proposed, proposed_hits, sizes = by_session(rows, HIT, pl.col("proposed"), HIT & pl.col("proposed"))
    uses_marks = rows["proposed"].is_not_null().any()
    return Rate(
        len(rows),
        int(hits.sum()),
        *rate_interval(hits, sizes),
        sessions=len(sizes),
        outcomes=dict.fromkeys(OUTCOMES, 0) | dict(rows["outcome"].value_counts().iter_rows()),
        proposed=Share(int(proposed.sum()), *rate_interval(proposed, sizes)) if uses_marks else None,
        rate_when_proposed=float(proposed_hits.sum() / proposed.sum()) if proposed.any() else None,
        more_sessions_needed=more_sessions_needed(hits, sizes, WANTED_HALF_WIDTH),
    )
