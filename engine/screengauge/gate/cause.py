"""Which sort of target holds a clear drop: a kind, or those under some size."""

import math
from collections.abc import Iterator

import polars as pl

from screengauge.stats.intervals import change_interval
from screengauge.stats.paired import Paired

_SIZES_PX = (10, 12, 14, 16, 18, 20, 24, 28, 32, 40, 48, 64)
_MOST_KINDS = 20
_LEAST_CONTRAST = 1.4
"""In 95% half-widths. It is over 1 because the best of many candidates is taken."""


def cause_of_drop(path: str, pairs: pl.DataFrame) -> str | None:
    """It must hold over half of the net loss, and have dropped clearly more than the rest."""
    loss = pl.col("right_before") - pl.col("right_after")

    def shares(chosen: pl.Expr) -> tuple[float, float]:
        lost, held = pairs.select(lost=loss.filter(chosen).sum() / loss.sum(), held=chosen.mean()).row(0)
        return lost, held

    found = [(*shares(chosen), name, chosen) for name, chosen in _candidates(path, pairs)]
    found = [each for each in found if each[0] > 0.5 and 0 < each[1] < 1]
    if path == "precision" or not found:
        return None
    lost, _, name, chosen = max(found, key=lambda each: each[0] - each[1])
    inside, outside = Paired.of(pairs.filter(chosen)), Paired.of(pairs.filter(~chosen))
    drop, rest = change_interval(inside.changes), change_interval(outside.changes)
    if rest.estimate - drop.estimate < _LEAST_CONTRAST * math.hypot(
        drop.high - drop.estimate, rest.estimate - rest.low
    ):
        return None
    return (
        f"{name} fell from {inside.before:.0%} to {inside.after:.0%}, and the rest went from "
        f"{outside.before:.0%} to {outside.after:.0%}. That is {min(lost, 1):.0%} of the loss"
    )


def _candidates(path: str, pairs: pl.DataFrame) -> Iterator[tuple[str, pl.Expr]]:
    for size in _SIZES_PX:
        name = f"small text (under {size} px high)" if path == "text" else f"small targets (under {size} px)"
        yield name, (pl.col("size") < size).fill_null(False)
    if path != "text":  # Its kinds are sizes too.
        for kind, _ in pairs["kind"].value_counts().sort("count", "kind").tail(_MOST_KINDS).iter_rows():
            yield f"the kind {kind}", pl.col("kind") == kind
