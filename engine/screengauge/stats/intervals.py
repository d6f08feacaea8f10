"""Intervals clustered by session: targets of one frame, and frames of one session, are not independent."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

Counts = NDArray[np.int64]
"""One entry for each session."""

# A few sessions that happen to agree say little about the next one, least of all when the rate is
# near 0 or 1. So some correlation is assumed, fading as sessions' worth of both outcomes accumulate.
_MOST_ASSUMED_CORRELATION = 0.2
_ASSUMED_CORRELATION_SCALE = 0.045
# With two or three sessions, t would stretch any interval from 0 to 1. There the assumed
# correlation, which is then large, stands in for the missing degrees of freedom.
_FEWEST_DEGREES_OF_FREEDOM = 4


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class _Spread(NamedTuple):
    """What a sample shows of how its mean varies."""

    mean: float
    targets: float
    sessions: float
    """Kish's effective number, which is smaller than the count when sessions are unequal."""
    variance: float

    def repeated(self, times: float) -> "_Spread":
        return _Spread(self.mean, self.targets * times, self.sessions * times, self.variance / times)


def rate_interval(hits: Counts, sizes: Counts) -> Interval:
    """95%, after Korn and Graubard (1998): Clopper-Pearson on the effective sample size.

    One session shows nothing of how sessions differ, so its interval is 0 to 1.
    """
    if len(sizes) < 2:
        return Interval(float(hits.sum() / sizes.sum()), 0.0, 1.0)
    return _korn_graubard(_spread(hits, sizes))


def difference_interval(gains: Counts, losses: Counts, sizes: Counts, alpha: float = 0.05) -> Interval:
    """For the paired difference (gains - losses) / targets.

    The variance is at least that of independent pairs with half a pair added to each cell (Agresti and
    Min, 2005), so that a small sample with no disagreement cannot look certain.
    """
    if len(sizes) < 2:
        return Interval(float((gains - losses).sum() / sizes.sum()), -1.0, 1.0)
    spread = _spread(gains - losses, sizes)
    up, down, pairs = gains.sum() + 0.5, losses.sum() + 0.5, spread.targets + 2
    independent = (up + down - (up - down) ** 2 / pairs) / pairs**2
    reach = _t(spread.sessions - 1, alpha) * float(np.sqrt(max(spread.variance, independent)))
    return Interval(spread.mean, max(spread.mean - reach, -1.0), min(spread.mean + reach, 1.0))


def more_sessions_needed(hits: Counts, sizes: Counts, half_width: float) -> int | None:
    """How many more sessions like these narrow the rate's interval that far. One session cannot tell."""
    if len(sizes) < 2:
        return None
    spread = _spread(hits, sizes)

    def narrow_enough(more: int) -> bool:
        interval = _korn_graubard(spread.repeated(1 + more / len(sizes)))
        return interval.high - interval.low <= 2 * half_width

    return bisect_left(range(10**9), True, key=narrow_enough)


def _spread(totals: Counts, sizes: Counts) -> _Spread:
    targets = float(sizes.sum())
    mean, shares = float(totals.sum() / targets), sizes / targets
    # Bell and McCaffrey's (2002) correction: a large session pulls the mean towards itself.
    variance = float(((totals - sizes * mean) ** 2 / (1 - shares)).sum()) / targets**2
    return _Spread(mean, targets, float(1 / (shares**2).sum()), variance)


def _korn_graubard(spread: _Spread) -> Interval:
    rate, targets, sessions, variance = spread
    observed = variance * targets / (rate * (1 - rate)) if 0 < rate < 1 else 1.0
    smoothed = (rate * targets + 0.5) / (targets + 1)
    correlation = _ASSUMED_CORRELATION_SCALE / (sessions * smoothed * (1 - smoothed))
    assumed = 1 + (targets / sessions - 1) * min(correlation, _MOST_ASSUMED_CORRELATION)
    penalty = min(_t(targets - 1) / _t(max(sessions - 1, _FEWEST_DEGREES_OF_FREEDOM)), 1.0) ** 2
    effective = targets / max(observed, assumed) * penalty
    hits, misses = rate * effective, (1 - rate) * effective
    low = float(special.betaincinv(hits, misses + 1, 0.025)) if rate > 0 else 0.0
    high = float(special.betaincinv(hits + 1, misses, 0.975)) if rate < 1 else 1.0
    return Interval(rate, low, high)


def _t(degrees_of_freedom: float, alpha: float = 0.05) -> float:
    return float(special.stdtrit(max(degrees_of_freedom, 1.0), 1 - alpha / 2))
