"""Intervals for timings, clustered by process: the calls of one process share its luck."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from screengauge.stats.intervals import TAIL, Interval, t_quantile

Times = Sequence[NDArray[np.float64]]
"""Each process's values."""

SLOW_PROCESSES = 0.1
"""The share of processes that may be slow throughout, as when memory or a device is badly placed."""
ENOUGH_PROCESSES = math.ceil(math.log(TAIL) / math.log(1 - SLOW_PROCESSES))
"""The number of processes among which a slow one would nearly always be seen."""

_FEW_PROCESSES = 5
_SHORTEST_MS = 1e-6


def percentile_interval(processes: Times, percentile: float, tail: float = TAIL) -> Interval:
    """Estimate a percentile. With too few calls or too few processes, the upper end is infinite.

    A few processes may all have been lucky, and nothing in their times would show it. So until there are
    enough, the upper end allows for unseen slow ones, which leaves p90 and above with none.
    """
    interval = interval_of_like_processes(processes, percentile, tail)
    if len(processes) >= ENOUGH_PROCESSES:
        return interval
    share = percentile / 100 / (1 - SLOW_PROCESSES)
    high = math.inf if share >= 1 else float(np.quantile(np.concatenate(processes), share))
    return interval._replace(high=max(interval.high, high))


def interval_of_like_processes(processes: Times, percentile: float, tail: float = TAIL) -> Interval:
    """Estimate a percentile, after Woodruff (1952), if all processes are much like those that were seen."""
    pooled, share = np.concatenate(processes), percentile / 100

    def quantile(at: float) -> float:
        return float(np.quantile(pooled, at, method="inverted_cdf"))

    estimate, count = quantile(share), len(processes)
    if count < 2:
        return Interval(estimate, 0.0, math.inf)
    sizes = np.array([len(each) for each in processes])

    def observed(ms: float) -> float:
        """Give the standard error, between processes, of the share of calls that take at most so long."""
        under = np.array([(each <= ms).sum() for each in processes])
        return (
            float(np.std(under - sizes * under.sum() / len(pooled), ddof=1)) * math.sqrt(count) / len(pooled)
        )

    independent, t = math.sqrt(share * (1 - share) / len(pooled)), t_quantile(count - 1, tail)
    # A few processes seldom show how the far tail varies among them. How all their calls vary does.
    implied = independent * math.sqrt(1 + (sizes.mean() - 1) * _tail_correlation(processes, share))
    reach = t * max(observed(estimate), implied)
    # Where a few processes hold the tail, they differ from the rest far more below the estimate than at it.
    # With very few in all, t is wide enough to allow for that.
    down = max(reach, t * observed(quantile(max(share - reach, 0)))) if count >= _FEW_PROCESSES else reach
    low = quantile(share - down) if down < share else 0.0
    if share + reach < 1:
        return Interval(estimate, low, quantile(share + reach))
    if share + t * independent >= 1:
        return Interval(estimate, low, math.inf)
    # There are enough calls, but the slowest are all in a few processes. What bounds the same percentile
    # of the processes' slowest calls, taken as log-normal, bounds that of all calls.
    slowest = np.log([max(each.max(), _SHORTEST_MS) for each in processes])
    factor = scipy.special.nctdtrit(
        count - 1, scipy.special.ndtri(share) * math.sqrt(count), 1 - tail
    ) / math.sqrt(count)
    bound = math.exp(min(slowest.mean() + factor * slowest.std(ddof=1), 700))
    return Interval(estimate, low, max(bound, float(pooled.max())))


def _tail_correlation(processes: Times, share: float) -> float:
    """Estimate the correlation, within a process, of being over that quantile.

    It takes the calls' normal scores to have a normal effect for each process.
    """
    pooled = np.concatenate(processes)
    _, places, ties = np.unique(pooled, return_inverse=True, return_counts=True)
    scores = scipy.special.ndtri((np.cumsum(ties) - ties / 2) / len(pooled))[places]
    parts = np.split(scores, np.cumsum([len(each) for each in processes])[:-1])
    within = sum(each.var() * len(each) for each in parts) / max(len(pooled) - len(parts), 1)
    between = max(np.var([each.mean() for each in parts], ddof=1) - within * len(parts) / len(pooled), 0)
    slope = math.sqrt((within + 1e-12) / (within + 2 * between + 1e-12))
    apart = scipy.special.owens_t(float(scipy.special.ndtri(share)), slope)
    return max(float(1 - 2 * apart / (share * (1 - share))), 0.0)


def typical_ratio(after: Times, before: Times, tail: float = TAIL) -> Interval:
    """Estimate the ratio of paired calls from each process's median, which a stray slow call cannot move."""
    logs = np.array([np.median(_log(a) - _log(b)) for a, b in zip(after, before, strict=True)])
    return _ratio_interval(float(logs.mean()), logs, tail)


def total_ratio(after: Times, before: Times, tail: float = TAIL) -> Interval:
    """Estimate the ratio of all the time spent, which does see a slow call now and then."""
    a, b = (np.array([max(each.sum(), _SHORTEST_MS) for each in side]) for side in (after, before))
    return _ratio_interval(math.log(a.sum() / b.sum()), a / a.mean() - b / b.mean(), tail)


def slow_call_excess(after: Times, before: Times, factor: float, tail: float = TAIL) -> Interval:
    """Estimate the share of calls that take over ``factor`` times their pair, less the share the other way.

    Stalls of the machine fall on both sides alike, and cancel. A call must also be that much slower than
    is usual in its process, so a process that is slow throughout does not count.
    """
    counts, limit = [], math.log(factor)
    for a, b in zip(after, before, strict=True):
        logs = _log(a) - _log(b)
        usual = float(np.median(logs))
        counts.append(((logs > max(usual, 0) + limit).sum(), (logs < min(usual, 0) - limit).sum(), len(logs)))
    slower, faster, sizes = np.array(counts).T
    calls, count = int(sizes.sum()), len(sizes)
    excess = float((slower - faster).sum() / calls)
    if count < 2:
        return Interval(excess, -1.0, 1.0)
    observed = float(np.std(slower - faster - excess * sizes, ddof=1)) * math.sqrt(count) / calls
    # Processes that happen to agree show no spread, so it is at least that of independent calls. Two more
    # each way keep it open where none was seen.
    independent = math.sqrt(slower.sum() + faster.sum() + 4) / calls
    reach = max(t_quantile(count - 1, tail) * observed, -float(scipy.special.ndtri(tail)) * independent)
    return Interval(excess, max(excess - reach, -1.0), min(excess + reach, 1.0))


def _ratio_interval(log_ratio: float, influences: NDArray[np.float64], tail: float) -> Interval:
    if (count := len(influences)) < 2:
        return Interval(math.exp(log_ratio), 0.0, math.inf)
    reach = min(t_quantile(count - 1, tail) * float(influences.std(ddof=1)) / math.sqrt(count), 100)
    return Interval(math.exp(log_ratio), math.exp(log_ratio - reach), math.exp(log_ratio + reach))


def _log(times: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(np.maximum(times, _SHORTEST_MS))
