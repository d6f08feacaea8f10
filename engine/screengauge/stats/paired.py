"""How two runs on one corpus differ, target by target."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec import Struct

from screengauge.stats.intervals import Changes, Interval, change_interval, design_effect
from screengauge.stats.rates import BREAKDOWNS, HIT, UNSPECIFIED

_FEWEST_POOLED_DEGREES = 4


class Difference(Struct, frozen=True):
    """After minus before."""

    n: int
    sessions: int
    before: float
    after: float
    difference: float
    low: float
    high: float


def unit_of(rows: pl.DataFrame) -> pl.DataFrame:
    """Add what is paired. Two runs share no marks, so precision is paired by frame."""
    return rows.with_columns(unit=pl.when(pl.col("path") == "precision").then("frame").otherwise("target"))


def pair(before: pl.DataFrame, after: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """One row for each path and unit, with each side's ``right`` and ``total`` as a mean over its trials.

    The sides have ``path``, ``unit``, ``outcome`` and ``trials``; ``groups`` has each unit's groups.
    """
    sides = [
        rows.group_by("path", "unit").agg(
            (HIT.sum() / pl.col("trials").first()).alias(f"right_{side}"),
            (pl.len() / pl.col("trials").first()).alias(f"total_{side}"),
        )
        for side, rows in (("before", before), ("after", after))
    ]
    both = sides[0].join(sides[1], on=["path", "unit"], how="full", coalesce=True).fill_null(0.0)
    named = both.join(groups, on=["path", "unit"]).with_columns(pl.col(BREAKDOWNS).fill_null(UNSPECIFIED))
    return named.sort("path", "unit")


@dataclass(frozen=True)
class Paired:
    """Some pairs of one path."""

    before: float
    after: float
    changes: Changes

    @classmethod
    def of(cls, pairs: pl.DataFrame) -> "Paired":
        right = pairs.select("right_before", "right_after").to_numpy()
        total = pairs.select("total_before", "total_after").to_numpy()
        sums, weights = np.maximum(total.sum(axis=0), 1e-9), total.mean(axis=1)
        before, after = rates = right.sum(axis=0) / sums
        # Each pair's share in the difference of two ratios. Where totals are 1, it is simply its change.
        influence = (right - rates * total) / sums
        moved = weights.sum() * (influence[:, 1] - influence[:, 0]) + (after - before) * weights
        sessions = pairs["session"].rank("dense").to_numpy().astype(np.int64) - 1
        squares = float(np.minimum(moved**2, np.abs(moved)).sum())
        changes = Changes(np.bincount(sessions, moved), np.bincount(sessions, weights), squares)
        return cls(float(before), float(after), changes)

    def difference(self, interval: Interval) -> Difference:
        sizes = self.changes.sizes
        return Difference(
            round(sizes.sum()), len(sizes), self.before, self.after, self.after - self.before, *interval[1:]
        )

    def more_sessions_to_settle(self, margin: float, upper_tail: float) -> int | None:
        """If they were like these. ``None`` when no number would do."""
        sessions, most = len(self.changes.sizes), 10**7

        def settled(more: int) -> bool:
            _, low, high = change_interval(self.changes, upper_tail=upper_tail, times=1 + more / sessions)
            return high < 0 or low >= -margin

        more = bisect_left(range(most), True, key=settled)
        return None if more == most else more


def cell_differences(
    pairs: pl.DataFrame, breakdown: str, upper_tail: float
) -> Iterator[tuple[str, Difference]]:
    """A game has few sessions, too few to show how they vary. So that is learnt from all cells together."""
    parts = pairs.sort(breakdown).partition_by(breakdown, as_dict=True)
    cells = {str(name): Paired.of(part) for (name,), part in parts.items()}
    sessions = pairs["session"].n_unique()
    effect, degrees = design_effect([cell.changes for cell in cells.values()])
    for name, cell in cells.items():
        pooled = effect, min(degrees, sessions - 1)
        if degrees < _FEWEST_POOLED_DEGREES and len(cells) > 1:
            # About one session a cell: the other cells stand for this one's repeats.
            others = [other.changes for other in cells.values() if other is not cell]
            totals, sizes, squares = zip(*others, strict=True)
            rest = Changes(np.concatenate(totals), np.concatenate(sizes), sum(squares))
            apart = design_effect([cell.changes, rest])
            pooled = apart[0], min(apart[1], sessions - 1)
        yield name, cell.difference(change_interval(cell.changes, upper_tail=upper_tail, pooled=pooled))
