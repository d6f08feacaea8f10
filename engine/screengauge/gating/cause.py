"""Which sort of target holds a clear drop. Every dimension competes, and a tie names nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl
import scipy

from screengauge.runs.rows import PAIRED_BY_FRAME
from screengauge.stats.dimensions import (
    DIMENSIONS,
    UNSPECIFIED,
    noun_of,
)
from screengauge.stats.drops import Drop
from screengauge.stats.paired import Paired

_SIZES_PX = (10, 12, 14, 16, 18, 20, 24, 28, 32, 40, 48, 64, 96, 128)
_WIDTHS_PX = (64, 96, 128, 160, 192, 256, 384)
_MOST_GROUPS = 3
_ODDS_AGAINST_ANOTHER = 20
"""One fault seldom picks out several groups, and some union of them fits almost any loss."""
_LEAST_EVIDENCE = math.log(100)
"""Against a loss that is spread evenly, as the log of a likelihood ratio."""
_LEAST_LEAD = math.log(20)
"""Over any account in another dimension that would hold the drop too."""
_NEARLY_ALL = 0.85
_SECONDARY = ("session", "absence")
"""Where one of these picks out the same targets as a game or a kind does, it is the same account."""

_LOSS = pl.col("right_before") - pl.col("right_after")
_COUNTS = {"lost": _LOSS.clip(0).sum(), "hits": pl.col("right_before").sum()}


@dataclass(frozen=True, eq=False)
class _Candidate:
    dimension: str
    name: str
    chosen: pl.Expr
    lost: float
    hits: float
    alternatives: int
    """How many like it there were to choose from."""


def cause_of_drop(path: str, pairs: pl.DataFrame) -> str | None:
    """Describe the targets that hold the drop, or give ``None`` where no one account stands out."""
    lost, hits = pairs.select(**_COUNTS).row(0)
    if path in PAIRED_BY_FRAME or pairs.select(_LOSS.sum()).item() <= 0:
        return None

    def evidence(candidate: _Candidate, dispersion: float = 1) -> float:
        split = _fit(candidate.lost, candidate.hits) + _fit(lost - candidate.lost, hits - candidate.hits)
        return (split - _fit(lost, hits)) / dispersion - math.log(candidate.alternatives)

    worse = [each for each in _candidates(path, pairs) if each.lost * hits > lost * each.hits]
    ranked = sorted(worse, key=lambda each: -evidence(each))
    best = next((each for each in ranked if _holds_the_drop(each, pairs)), None)
    if best is None:
        return None
    alike = [each for each in ranked if (each.lost, each.hits) == (best.lost, best.hits)]
    best = next((each for each in alike if each.dimension not in _SECONDARY), best)
    dispersion = _dispersion(best, pairs)
    if (own := evidence(best, dispersion)) < _LEAST_EVIDENCE:
        return None
    for rival in ranked:
        if rival.dimension == best.dimension or (rival in alike and rival.dimension in _SECONDARY):
            continue
        lead = own - evidence(rival, dispersion)
        if rival in alike or (lead < 0 and _share(rival, pairs) > 0.5):
            return None
        if lead < _LEAST_LEAD and _holds_the_drop(rival, pairs):
            return None
    inside, outside = Paired.of(pairs.filter(best.chosen)), Paired.of(pairs.filter(~best.chosen))
    return (
        f"{best.name} fell from {inside.before:.0%} to {inside.after:.0%}, and the rest went from "
        f"{outside.before:.0%} to {outside.after:.0%}. That is {min(_share(best, pairs), 1):.0%} of the loss"
    )


def _candidates(path: str, pairs: pl.DataFrame) -> Iterator[_Candidate]:
    counts = pairs.select(lost=_LOSS.clip(0), hits="right_before").to_numpy()

    def of(dimension: str, name: str, chosen: pl.Expr, alternatives: int) -> _Candidate:
        mask = pairs.select(chosen := chosen.fill_null(False)).to_series().to_numpy()
        lost, hits = counts[mask].sum(axis=0).tolist()
        return _Candidate(dimension, name, chosen, lost, hits, alternatives)

    noun, unit = ("text", "px high") if path == "text" else ("targets", "px")
    sizes: list[tuple[str, pl.Expr, int]] = []
    for size in _SIZES_PX:
        sizes.append((f"small {noun} (under {size} {unit})", pl.col("size_px") < size, len(_SIZES_PX)))
        sizes.append((f"large {noun} (from {size} {unit})", pl.col("size_px") >= size, len(_SIZES_PX)))
    for width in _WIDTHS_PX:
        choices = len(_WIDTHS_PX) * _ODDS_AGAINST_ANOTHER
        sizes.append((f"wide {noun} (from {width} px)", pl.col("width_px") >= width, choices))
    present = of("absence", "targets that are on the screen", ~pl.col("absent"), 1)
    for name, chosen, choices in sizes:
        # Absent targets have no size, so a size that leaves out only those says nothing about size.
        if (candidate := of("size in pixels", name, chosen, choices)).hits != present.hits:
            yield candidate
    yield present
    yield of("absence", "absent targets", pl.col("absent"), 1)
    for dimension in (*DIMENSIONS, "session"):
        if (path, dimension) == ("text", "kind"):  # Its kinds are sizes.
            continue
        groups = pairs.group_by(dimension).agg(**_COUNTS).filter(pl.col("hits") > 0)
        excess = pl.col("lost") - pl.col("hits") * pl.col("lost").sum() / pl.col("hits").sum()
        worst = groups.filter(pl.col(dimension) != UNSPECIFIED).sort(-excess, dimension)[dimension]
        for count in range(1, min(_MOST_GROUPS, len(worst)) + 1):
            names = worst.head(count).sort().to_list()
            choices = math.comb(len(groups), count) * _ODDS_AGAINST_ANOTHER ** (count - 1)
            yield of(dimension, _named(noun_of(dimension), names), pl.col(dimension).is_in(names), choices)


def _named(noun: str, names: list[str]) -> str:
    if len(names) == 1:
        return f"the {noun} {names[0]}"
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"the {plural} {', '.join(names[:-1])} and {names[-1]}"


def _fit(lost: float, hits: float) -> float:
    """Give the log likelihood of losing so many of the hits, if each is lost with the same chance."""
    rate = min(max(lost / hits, 0), 1) if hits > 0 else 0
    return float(-hits * (scipy.special.entr(rate) + scipy.special.entr(1 - rate)))


def _share(candidate: _Candidate, pairs: pl.DataFrame) -> float:
    return float(pairs.select(_LOSS.filter(candidate.chosen).sum() / _LOSS.sum()).item())


def _holds_the_drop(candidate: _Candidate, pairs: pl.DataFrame) -> bool:
    """Say whether it has nearly all of the net loss, or most of it while the rest did not clearly drop."""
    if (share := _share(candidate, pairs)) <= 0.5:
        return False
    held = candidate.hits / pairs.select(_COUNTS["hits"]).item()
    if share * (1 - held) < 2 * (1 - share) * held:  # It lost under twice as much of its hits as the rest.
        return False
    return share >= _NEARLY_ALL or not Drop.of(pairs.filter(~candidate.chosen)).is_clear(0.05)


def _dispersion(candidate: _Candidate, pairs: pl.DataFrame) -> float:
    """Give how much more sessions differ, on each side of the split, than independent losses would."""
    cells = pairs.group_by("session", side=candidate.chosen).agg(**_COUNTS).filter(pl.col("hits") > 0)
    rate = (pl.col("lost").sum() / pl.col("hits").sum()).over("side")
    chi_square = (pl.col("lost") - rate * pl.col("hits")) ** 2 / (pl.col("hits") * rate * (1 - rate))
    # A side that lost all or nothing shows nothing of how sessions differ.
    mean = cells.select(chi_square.fill_nan(None).mean()).item()
    return max(float(mean or 1), 1)
