"""Intervals clustered by session: targets of one frame, and frames of one session, are not independent."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

Counts = NDArray[Any]
"""One entry for each session, or other cluster. With several trials, it is their mean."""

TAIL = 0.025
ONE_SESSION = 1.5
"""An effective number of sessions under this is one session, with at most some strays."""
FEW_SESSIONS = 4.5
"""With fewer, an interval's width is mostly assumed, and not seen."""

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


class Changes(NamedTuple):
    """How paired targets changed, each by between -1 and 1."""

    totals: Counts
    sizes: Counts
    squares: float
    """The sum of each target's change squared."""


class _Spread(NamedTuple):
    """What a sample shows of how its mean varies."""

    mean: float
    targets: float
    sessions: float
    """Their effective number."""
    variance: float

    def repeated(self, times: float) -> "_Spread":
        return _Spread(self.mean, self.targets * times, self.sessions * times, self.variance / times)


def rate_interval(hits: Counts, sizes: Counts) -> Interval:
    """Give a rate's 95% interval, after Korn and Graubard (1998): Clopper-Pearson on the effective size.

    One session shows nothing of how sessions differ, so its interval is 0 to 1.
    """
    if len(sizes) < 2:
        return Interval(float(hits.sum() / sizes.sum()), 0.0, 1.0)
    return _korn_graubard(_spread(hits, sizes))


def change_interval(
    changes: Changes, tail: float = TAIL, *, pooled: tuple[float, float] | None = None, times: float = 1
) -> Interval:
    """Give the interval for the mean change of paired targets, in ``times`` as many sessions like these.

    ``pooled`` is a design effect and its degrees of freedom, learnt from more sessions than these. With
    neither it nor a second session, the interval is -1 to 1.
    """
    spread = _spread(changes.totals, changes.sizes).repeated(times)
    mean, targets = spread.mean, spread.targets
    effect, degrees = pooled or (1.0, spread.sessions - 1)
    if degrees < 1 if pooled else len(changes.sizes) * times < 2:
        return Interval(mean, -1.0, 1.0)
    # Agresti and Min (2005): at least the variance of independent pairs with half a pair added to each cell.
    pairs = targets + 2
    independent = (changes.squares * times + 1 - (mean * targets) ** 2 / pairs) / pairs**2
    error = math.sqrt(max(spread.variance, effect * independent))
    # Even that lets a few dozen unchanged targets rule out a change that would touch only one or two.
    reach = t_quantile(degrees, tail) * error
    low, high = min(mean - reach, max(mean, 0) - wilson_high(max(-mean, 0), targets, tail)), mean + reach
    if mean > -1e-12:
        high = max(high, wilson_high(max(mean, 0), targets, tail))
    return Interval(mean, max(low, -1.0), min(high, 1.0))


def difference_interval(gains: Counts, losses: Counts, sizes: Counts, alpha: float = 0.05) -> Interval:
    """Give the interval for the paired difference (gains - losses) / targets."""
    return change_interval(Changes(gains - losses, sizes, float(gains.sum() + losses.sum())), alpha / 2)


def design_effect(cells: Sequence[Changes]) -> tuple[float, float]:
    """Give how much more sessions vary within cells than independent targets, and the degrees of freedom."""
    observed = expected = 0.0
    for totals, sizes, squares in cells:
        targets, mean = sizes.sum(), totals.sum() / sizes.sum()
        observed += float(((totals - sizes * mean) ** 2).sum())
        expected += float((squares - targets * mean**2) * (1 - ((sizes / targets) ** 2).sum()))
    effect = max(observed / expected, 1.0) if expected > 1e-9 else 1.0
    return effect, sum(len(cell.sizes) - 1 for cell in cells)


def more_sessions_needed(hits: Counts, sizes: Counts, half_width: float) -> int | None:
    """Count the further sessions like these that narrow a rate's interval so far. One cannot tell."""
    if len(sizes) < 2:
        return None
    spread = _spread(hits, sizes)

    def narrow_enough(more: int) -> bool:
        interval = _korn_graubard(spread.repeated(1 + more / len(sizes)))
        return interval.high - interval.low <= 2 * half_width

    return bisect_left(range(10**9), True, key=narrow_enough)


def effective_clusters(sizes: Counts) -> float:
    """Give Kish's effective number of clusters, which is smaller than the count when they are unequal."""
    return float(1 / ((sizes / sizes.sum()) ** 2).sum())


def _spread(totals: Counts, sizes: Counts) -> _Spread:
    targets = float(sizes.sum())
    mean, shares = float(totals.sum() / targets), sizes / targets
    # Bell and McCaffrey's (2002) correction: a large session pulls the mean towards itself.
    variance = float(((totals - sizes * mean) ** 2 / np.maximum(1 - shares, 1e-9)).sum()) / targets**2
    return _Spread(mean, targets, effective_clusters(sizes), variance)


def _korn_graubard(spread: _Spread) -> Interval:
    rate, targets, sessions, variance = spread
    observed = variance * targets / (rate * (1 - rate)) if 0 < rate < 1 else 1.0
    smoothed = (rate * targets + 0.5) / (targets + 1)
    correlation = _ASSUMED_CORRELATION_SCALE / (sessions * smoothed * (1 - smoothed))
    assumed = 1 + (targets / sessions - 1) * min(correlation, _MOST_ASSUMED_CORRELATION)
    degrees = max(sessions - 1, _FEWEST_DEGREES_OF_FREEDOM)
    penalty = min(t_quantile(targets - 1) / t_quantile(degrees), 1.0) ** 2
    effective = targets / max(observed, assumed) * penalty
    hits, misses = rate * effective, (1 - rate) * effective
    low = float(scipy.special.betaincinv(hits, misses + 1, 0.025)) if rate > 0 else 0.0
    high = float(scipy.special.betaincinv(hits + 1, misses, 0.975)) if rate < 1 else 1.0
    return Interval(rate, low, high)


def wilson_high(rate: float, targets: float, tail: float) -> float:
    """Give the upper end of Wilson's interval for a rate."""
    reach, rate = float(scipy.special.ndtri(tail)) ** 2 / targets, min(rate, 1.0)
    return (rate + reach / 2 + math.sqrt(reach * rate * (1 - rate) + reach**2 / 4)) / (1 + reach)


def t_quantile(degrees_of_freedom: float, tail: float = TAIL) -> float:
    """Give the value that Student's t exceeds ``tail`` of the time."""
    return float(scipy.special.stdtrit(max(degrees_of_freedom, 1.0), 1 - tail))
