"""Any number of runs in one table: each path's rate, its gap to the best, its time and its cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from screengauge.errors import UsageError
from screengauge.gating.growth import match
from screengauge.gating.sides import error_shares
from screengauge.protocol import PATHS
from screengauge.runs.baseline import Side
from screengauge.runs.call_times import latency_of
from screengauge.runs.cost import cost_of
from screengauge.runs.header import Stop
from screengauge.runs.rows import PAIRED_BY_FRAME, by_cluster, in_order
from screengauge.stats.intervals import TAIL, change_interval, rate_interval
from screengauge.stats.paired import Paired
from screengauge.stats.rates import HIT, MOST_ERRORS
from screengauge.stats.selection import flattery

_SAME_TIME_SHARE, _SAME_TIME_MS = 0.1, 1.0
"""Latencies that are this close count as equal, or noise would put any run on the frontier."""
_ROUNDING = 1e-12


class Standing(Struct, kw_only=True):
    """One path of one run. ``difference`` is its rate minus the reference's, paired, with its interval."""

    n: int
    rate: float
    low: float
    high: float
    difference: float = 0
    difference_low: float = 0
    difference_high: float = 0
    p50_ms: float | None
    p95_ms: float | None
    dollars: float | None
    dollars_per_1000_actions: float | None
    best: bool = False
    reference: bool = False
    """Whether the differences are from it. It is the best, if there is one."""
    frontier: bool = False
    """Whether no other is as good in rate, latency and dollars, and better in one."""


class RunStanding(Struct):
    run: str
    paths: dict[str, Standing]
    stopped: Stop | None
    settings: dict[str, Any] = {}  # msgspec copies an empty default.
    """What a sweep varied."""


class Best(Struct, frozen=True):
    """The winner among entries that answer the same question. With none, it has no run and no rates."""

    run: str | None
    path: str
    rate: float | None
    expected_rate: float | None
    """Its rate, less the luck of having been picked."""
    tied: int
    """How many others are not clearly worse."""
    why_none: str | None = None
    """Which entries were not measured in full and may be the best."""


class Standings(Struct, frozen=True):
    """Runs side by side. Its fields are the keys of ``--json``."""

    runs: list[RunStanding]
    best: list[Best]
    """One for grounding, whose paths compete with each other, and one for each measure of another suite."""
    notes: list[str]


@dataclass(frozen=True)
class Entry:
    """One path of one run."""

    side: Side
    path: str
    counts: pl.DataFrame
    """Each unit's ``right`` and ``total`` for a trial, with its ``frame_number`` and ``session_number``."""

    @property
    def rate(self) -> float:
        return float(self.counts["right"].sum()) / float(self.counts["total"].sum())

    def paired_with(self, other: "Entry") -> pl.DataFrame:
        """Pair it, as the later side, with another."""
        sides = (
            entry.counts.rename({name: f"{name}_{when}" for name in ("right", "total")})
            for entry, when in ((other, "before"), (self, "after"))
        )
        is_whole = not (self.side.header.findings.stopped or other.side.header.findings.stopped)
        on = ["unit", "frame_number", "session_number"]
        return (
            next(sides)
            .join(next(sides), on, how="full" if is_whole else "inner", coalesce=True)
            .with_columns(pl.col("^(right|total)_.*$").fill_null(0))
        )


def standings(sides: Sequence[Side]) -> Standings:
    """Rank every path of every side."""
    runs = {id(side): RunStanding(side.name, {}, side.header.findings.stopped) for side in sides}
    best = []
    notes = [f"{line}. Errors count as misses." for side in sides for line in error_shares(side)]
    for entries in contests(sides):
        ranked = [_standing(entry, sides) for entry in entries]
        cheapest_first = sorted(zip(entries, ranked, strict=True), key=lambda each: _costs(each[1]))
        winner = leader([entry for entry, _ in cheapest_first])
        # Any pair might have come to be the one that is shown, so the intervals hold for all pairs at once.
        tail = TAIL / max(math.comb(len(entries), 2), 1)
        for entry, standing in zip(entries, ranked, strict=True):
            runs[id(entry.side)].paths[entry.path] = standing
            standing.reference = entry is winner
            if not standing.reference:
                changes = Paired.of(entry.paired_with(winner)).changes
                gap = change_interval(changes, tail)
                standing.difference, standing.difference_low, standing.difference_high = gap
        for standing in ranked:
            standing.frontier = not any(_dominates(other, standing) for other in ranked)
        best.append(_best(winner, entries, ranked))
        runs[id(winner.side)].paths[winner.path].best = best[-1].run is not None
    if len({side.header.labels_digest for side in sides}) > 1:
        notes.append("The corpora differ, so the rates are of the targets that all of them share.")
    return Standings(list(runs.values()), best, notes)


def contests(sides: Sequence[Side]) -> list[list[Entry]]:
    """Group the sides' paths by the question that they answer, cut down to the targets that all share."""
    measured = sorted(
        (side for side in sides if side.run), key=lambda side: bool(side.header.findings.stopped)
    )
    if not measured:
        raise UsageError("baselines alone cannot be compared, since only a run knows its targets' sessions")
    reference = measured[0]
    assert reference.run is not None
    places = by_cluster(reference.run.rows).select(
        "target",
        "frame",
        "path",
        frame_number=pl.col("frame").rank("dense"),
        session_number=pl.col("session").rank("dense"),
    )
    numbers = {
        whole: places.select("frame_number", "session_number", unit="frame" if whole else "target").unique(
            "unit"
        )
        for whole in (False, True)
    }
    groups: dict[str, list[Entry]] = {}
    for side in sides:
        outcomes = side.outcomes if side is reference else match(side, reference).before.outcomes
        for path in in_order(set(outcomes["path"].unique())):
            counts = outcomes.filter(path=path).group_by("unit").agg(right=HIT.sum(), total=pl.len())
            counts = counts.with_columns(pl.col("right", "total") / side.header.trials)
            entry = Entry(side, path, counts.join(numbers[path in PAIRED_BY_FRAME], on="unit"))
            groups.setdefault("pointing" if path in PATHS else path, []).append(entry)
    return [_on_shared_targets(entries) for entries in groups.values()]


def leader(entries: Sequence[Entry]) -> Entry:
    """Give the first contender with the best rate."""
    return max(_contenders(entries), key=lambda entry: entry.rate)


def _best(winner: Entry, entries: Sequence[Entry], ranked: Sequence[Standing]) -> Best:
    """Name the leader as the best, unless an entry that was not measured in full may beat it."""
    rivals = [each for each in zip(entries, ranked, strict=True) if each[0] is not winner]
    tied = sum(standing.difference_high >= 0 for _, standing in rivals)
    doubts = dict.fromkeys(filter(None, (_doubt(*rival, winner) for rival in rivals)))
    if doubts:
        return Best(None, winner.path, None, None, tied, " ".join(doubts))
    return Best(winner.side.name, winner.path, winner.rate, winner.rate - _luck(entries), tied)


def _doubt(entry: Entry, standing: Standing, winner: Entry) -> str | None:
    """Say why an entry may beat the leader once it is measured in full, if it may."""
    name, stop = entry.side.name, entry.side.header.findings.stopped
    if stop:
        # A sweep has shown that what it dropped is behind, and runs that all stopped are cut to one size.
        is_settled = stop.reason == "lost" or winner.side.header.findings.stopped
        if standing.difference > _ROUNDING or (standing.difference_high >= 0 and not is_settled):
            return f"{name} stopped early, and may beat {winner.side.name}; resume it to the end."
    failed = (entry.side.outcomes.filter(path=entry.path)["outcome"] == "error").to_numpy().mean()
    if failed > MOST_ERRORS and standing.difference + failed > _ROUNDING:
        return f"{name} may beat {winner.side.name} but for its errors; mend their cause and resume it."
    return None


def _contenders(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Give the entries that may be named the best. One that stopped early may be only if all did."""
    return [entry for entry in entries if not entry.side.header.findings.stopped] or entries


def _on_shared_targets(entries: list[Entry]) -> list[Entry]:
    if entries[0].path in PAIRED_BY_FRAME:  # A frame on which a run found nothing has no row.
        return entries
    for each in _contenders(entries):
        shared = pl.col("unit").is_in(each.counts["unit"].implode())
        entries = [Entry(entry.side, entry.path, entry.counts.filter(shared)) for entry in entries]
    if any(entry.counts.is_empty() for entry in entries):
        raise UsageError("no target is in all of these runs; compare those of one corpus")
    return entries


def _standing(entry: Entry, sides: Sequence[Side]) -> Standing:
    by_session = entry.counts.group_by("session_number").agg(pl.col("right", "total").sum())
    rate, low, high = rate_interval(by_session["right"].to_numpy(), by_session["total"].to_numpy())
    run = entry.side.run
    cost = cost_of(run.rows.filter(path=entry.path)) if run else None
    p50_ms, p95_ms = latency_of(entry.side, entry.path, sides)
    return Standing(
        n=round(float(by_session["total"].sum())),
        rate=rate,
        low=low,
        high=high,
        p50_ms=p50_ms,
        p95_ms=p95_ms,
        dollars=cost.dollars if cost else None,
        dollars_per_1000_actions=cost.dollars_per_1000_actions if cost else None,
    )


def _costs(standing: Standing) -> list[float]:
    """Give its dollars and its latency, of which one that is unknown counts as the most."""
    costs = standing.dollars_per_1000_actions, standing.p50_ms
    return [math.inf if cost is None else round(cost, 9) for cost in costs]


def _dominates(one: Standing, other: Standing) -> bool:
    """Say whether ``one`` is nowhere worse and somewhere better. It is not if only one has some figure."""
    leads = [one.difference - other.difference]
    for mine, theirs, slack in (
        (one.p50_ms, other.p50_ms, _SAME_TIME_MS + _SAME_TIME_SHARE * (one.p50_ms or 0)),
        (one.dollars_per_1000_actions, other.dollars_per_1000_actions, 1e-9),
    ):
        if (mine is None) != (theirs is None):
            return False
        if mine is not None and theirs is not None and abs(theirs - mine) > slack:
            leads.append(theirs - mine)
    return min(leads) > -_ROUNDING and max(leads) > _ROUNDING


def _luck(entries: Sequence[Entry]) -> float:
    """Estimate how much of the leader's rate comes from its having been picked."""
    if len(contenders := _contenders(entries)) < 2:
        return 0.0
    sessions = max(entry.counts["session_number"].to_numpy().max() for entry in contenders) + 1
    hits, sizes = (
        np.column_stack(
            [
                np.bincount(each.counts["session_number"].to_numpy(), each.counts[name].to_numpy(), sessions)
                for each in contenders
            ]
        ).astype(np.float64)
        for name in ("right", "total")
    )
    present = sizes.any(axis=1)
    return flattery(hits[present], sizes[present])
