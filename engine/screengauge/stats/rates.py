"""Hit rates from rows. Every row stays in the denominator."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from msgspec import Struct

from screengauge.runs.rows import OUTCOMES
from screengauge.stats.dimensions import (
    DIMENSIONS,
    UNSPECIFIED,
)
from screengauge.stats.intervals import Counts, more_sessions_needed, rate_interval

WANTED_HALF_WIDTH = 0.03
MOST_ERRORS = 0.02
"""The share of a path's rows that may be errors, for it to be judged."""

HIT = pl.col("outcome") == "hit"

Tally = dict[str, Counts]
"""For each session of some rows of one path: their number ``n``, each outcome, and the keys of ``_MARKS``."""

_MARKS = {
    "using_marks": pl.col("proposed").is_not_null(),
    "proposed": pl.col("proposed").fill_null(False),
    "proposed_hit": HIT & pl.col("proposed").fill_null(False),
    "present": ~pl.col("absent"),
}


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
    """Only on a path that uses marks, and of the targets that are not absent."""
    rate_when_proposed: float | None
    """For diagnosis only: worse perception can raise it."""
    more_sessions_needed: int | None


def by_session(rows: pl.DataFrame, *conditions: pl.Expr) -> list[Counts]:
    """Count each session's rows that meet each condition, and lastly all its rows."""
    sums = [condition.sum().alias(str(i)) for i, condition in enumerate(conditions)]
    table = rows.group_by("session").agg(*sums, pl.len()).sort("session").drop("session")
    return [column.cast(pl.Int64).to_numpy() for column in table]


class Tallies:
    """One path's rows, counted by session once and then by any breakdown."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self.trials = rows["trial"].n_unique()
        flags = {outcome: pl.col("outcome") == outcome for outcome in OUTCOMES} | _MARKS
        self._rows = rows.select(**DIMENSIONS)
        self._flags = {column.name: np.flatnonzero(column.to_numpy()) for column in rows.select(**flags)}
        self._sessions = _numbered(rows["session"])[1]
        self.overall = self._counted(self._sessions)

    def cells(self, breakdown: str) -> Iterator[tuple[str, Tally]]:
        names, cells = _numbered(self._rows[breakdown].fill_null(UNSPECIFIED))
        sessions = len(self.overall["n"])
        pairs, groups = _numbered(pl.Series(cells * sessions + self._sessions))
        counts = self._counted(groups)
        starts = np.searchsorted(pairs.to_numpy(), np.arange(len(names) + 1) * sessions).tolist()
        for name, start, stop in zip(names, starts, starts[1:], strict=False):
            yield name, {key: values[start:stop] for key, values in counts.items()}

    def _counted(self, groups: Counts) -> Tally:
        sizes = np.bincount(groups)
        return {"n": sizes} | {
            key: np.bincount(groups[met], minlength=len(sizes)) for key, met in self._flags.items()
        }


def _numbered(values: pl.Series) -> tuple[pl.Series, Counts]:
    """Give the distinct values in order, and each value's place among them."""
    runs = values.rle().struct.unnest()  # A frame's rows are together, and share most of their fields.
    distinct = runs["value"].unique().sort()
    places = runs.join(distinct.to_frame().with_row_index(), on="value", maintain_order="left")["index"]
    return distinct, np.repeat(places.cast(pl.Int64).to_numpy(), runs["len"].to_numpy())


def first_error(rows: pl.DataFrame) -> str | None:
    errors = rows.select("outcome", "frame", "reply").filter(outcome="error").head(1)
    return next((f"frame {frame}: {reply}" for _, frame, reply in errors.iter_rows()), None)


def hit_rate(tally: Tally, trials: int) -> Rate:
    """Estimate a hit rate. Counts are of rows, but the interval counts a target's trials as one."""
    hits, sizes, proposed, present = tally["hit"], tally["n"], tally["proposed"], tally["present"]
    share = None
    if tally["using_marks"].any():
        share = Share(
            int(proposed.sum()), *rate_interval(proposed[present > 0] / trials, present[present > 0] / trials)
        )
    return Rate(
        int(sizes.sum()),
        int(hits.sum()),
        *rate_interval(hits / trials, sizes / trials),
        sessions=len(sizes),
        outcomes={outcome: int(tally[outcome].sum()) for outcome in OUTCOMES},
        proposed=share,
        rate_when_proposed=float(tally["proposed_hit"].sum() / proposed.sum()) if proposed.any() else None,
        more_sessions_needed=more_sessions_needed(hits / trials, sizes / trials, WANTED_HALF_WIDTH),
    )
