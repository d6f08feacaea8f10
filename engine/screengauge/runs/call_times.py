"""How long an agent's calls took. It is kept in the header, so that equal answers still give equal rows."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import structs

from screengauge.protocol import PATHS
from screengauge.runs.baseline import Side
from screengauge.runs.header import Header
from screengauge.runs.rows import TASKS

PERCEIVE = "perceive"
_PERCENTILES = (50, 95)

Percentiles = tuple[float, float] | tuple[None, None]


def call_time_fields(
    times_ms: Mapping[str, Sequence[float]], earlier: Mapping[str, float | None]
) -> dict[str, float]:
    """Give the fields of a header's ``operation`` for each method's times.

    The ``earlier`` fields of a resumed run stand if they are of more calls, so that a few retries, which
    include a cold start, do not speak for the whole run.
    """
    fields: dict[str, float] = {}
    for method, times in times_ms.items():
        if len(times) >= (earlier.get(f"{method}_calls") or 0):
            fields[f"{method}_calls"] = len(times)
            for percentile in _PERCENTILES:
                fields[f"{method}_p{percentile}_ms"] = round(float(np.percentile(times, percentile)), 2)
    return fields


def with_reported_times(side: Side) -> Header:
    """Give a side's header, with the latencies that its rows report in place of the calls' own times.

    An endpoint reports the time of its requests alone, without the preparing of images.
    """
    if side.run is None:
        return side.header
    reported = side.run.rows.drop_nulls("latency_ms").group_by("path").agg("latency_ms").sort("path")
    fields = call_time_fields(dict(reported.iter_rows()), {})
    return structs.replace(side.header, operation=side.header.operation | fields)


def latency_of(side: Side, path: str, others: Sequence[Side] = ()) -> Percentiles:
    """Give the p50 and p95 of one action on a path, in ms. A path that needs marks waits for them.

    Where those came from the cache, their time is that of any of the ``others`` with the same perception.
    """
    own: Percentiles = (0, 0)
    if path in (*PATHS, TASKS):
        own = _timed(with_reported_times(side), path)
    if path in ("direct", "refine", TASKS) or own[0] is None:
        return own
    alike = [
        other.header
        for other in (side, *others)
        if other is side or _perceives_alike(side.header, other.header)
    ]
    for header in alike:
        if (sight := _timed(header, PERCEIVE))[0] is not None:
            return own[0] + sight[0], own[1] + sight[1]
    return None, None


def _timed(header: Header, method: str) -> Percentiles:
    p50, p95 = (header.operation.get(f"{method}_p{percentile}_ms") for percentile in _PERCENTILES)
    return (None, None) if p50 is None or p95 is None else (p50, p95)


def _perceives_alike(one: Header, other: Header) -> bool:
    if one.host != other.host:
        return False
    if one.perception:
        return (one.perception, one.agent.get("perception")) == (
            other.perception,
            other.agent.get("perception"),
        )
    return one.agent == other.agent and one.models == other.models
