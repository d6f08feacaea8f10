"""The result of a perception run. Its fields are the keys of ``--json``."""

import polars as pl
from msgspec import Struct

from screengauge.runs.rows import PERCEPTION_PATHS, scored_rows
from screengauge.stats.dimensions import (
    DIMENSIONS,
    UNSPECIFIED,
    breakdown_fields,
    for_each_dimension,
    with_dimensions,
)
from screengauge.stats.intervals import rate_interval
from screengauge.stats.rates import HIT, by_session, first_error


class Estimate(Struct, frozen=True):
    n: int
    rate: float
    low: float
    high: float


Estimates = dict[str, Estimate]
"""By measure: each of the suite's paths, and ``cer``, where it can be had."""


class PerceptionSummary(breakdown_fields(Estimates)):  # type: ignore[misc]
    frames: int
    sessions: int
    overall: Estimates
    errors: int
    first_error: str | None


def summarise_perception(rows: pl.DataFrame, trials: int) -> PerceptionSummary:
    counted = with_dimensions(scored_rows(rows)).with_columns(pl.col(*DIMENSIONS).fill_null(UNSPECIFIED))

    def cells(dimension: str) -> dict[str, Estimates]:
        parts = counted.sort(dimension).partition_by(dimension, as_dict=True)
        return {str(name): _estimates(cell, trials) for (name,), cell in parts.items()}

    return PerceptionSummary(
        rows["frame"].n_unique(),
        rows["session"].n_unique(),
        _estimates(counted, trials),
        **for_each_dimension(cells),
        errors=rows.filter(outcome="error")["frame"].n_unique(),
        first_error=first_error(rows),
    )


def as_json_fields(estimates: Estimates) -> dict[str, dict[str, float] | None]:
    """Group and name the estimates as users know the measures."""
    names = {
        "text": {"text": "recall", "text_precision": "precision", "cer": "cer"},
        "elements": {"elements": "recall", "precision": "precision"},
    }
    groups: dict[str, dict[str, float] | None] = {}
    for group, measures in (names | {"scene_class": {"scene_class": "accuracy"}}).items():
        fields: dict[str, float] = {}
        for measure, name in measures.items():
            if found := estimates.get(measure):
                prefix = "" if measure == group else f"{name}_"
                fields |= {
                    name: found.rate,
                    f"{prefix}n": found.n,
                    f"{prefix}low": found.low,
                    f"{prefix}high": found.high,
                }
        groups[group] = fields or None
    return groups


def _estimates(rows: pl.DataFrame, trials: int) -> Estimates:
    estimates = {}
    for path in PERCEPTION_PATHS:
        if (part := rows.filter(path=path)).is_empty():
            continue
        hits, sizes = by_session(part, HIT)
        estimates[path] = Estimate(round(len(part) / trials), *rate_interval(hits / trials, sizes / trials))
        if path == "text" and (characters := part["characters"].sum()):
            edits, lengths, _ = by_session(
                part.filter(pl.col("characters") > 0), pl.col("edits"), pl.col("characters")
            )
            # A line is often lost whole, so its characters count as no more evidence than the line does.
            scale = len(part) / trials / float(characters)
            estimates["cer"] = Estimate(
                round(characters / trials), *rate_interval(edits * scale, lengths * scale)
            )
    return estimates
