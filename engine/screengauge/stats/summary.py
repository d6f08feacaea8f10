"""The result of a grounding run. Its fields are the keys of ``--json``."""

from collections.abc import Collection
from statistics import median

import polars as pl
from msgspec import Struct

from screengauge.contract import PATHS
from screengauge.stats.decisions import Decisions, decide
from screengauge.stats.rates import Rate, Tallies, hit_rate

Rates = dict[str, Rate]
"""By path."""


class Cost(Struct, frozen=True):
    """Of one path. Latency is of the answers that were not from the cache, and includes a server's queue."""

    prompt_tokens: int | None
    completion_tokens: int | None
    median_latency_ms: float | None


class Summary(Struct, frozen=True):
    frames: int
    targets: int
    sessions: int
    median_marks: float | None
    paths: Rates
    lacking: tuple[str, ...]
    by_game: dict[str, Rates]
    by_scene_class: dict[str, Rates]
    by_kind: dict[str, Rates]
    usage: dict[str, Cost]
    decisions: Decisions
    first_error: str | None


def summarise(rows: pl.DataFrame, viable_rate: float = 0.5, lacking: Collection[str] = ()) -> Summary:
    paths: dict[str, pl.DataFrame] = {
        path: part for path in PATHS if not (part := rows.filter(path=path)).is_empty()
    }
    tallies = {path: Tallies(part) for path, part in paths.items()}
    rates = {path: hit_rate(tally.overall) for path, tally in tallies.items()}
    marks = rows.select("frame", "marks").drop_nulls().unique("frame")["marks"].to_list()
    errors = rows.select("outcome", "frame", "reply").filter(outcome="error").head(1)
    return Summary(
        frames=rows["frame"].hash().n_unique(),
        targets=max(rate.n for rate in rates.values()),
        sessions=max(rate.sessions for rate in rates.values()),
        median_marks=median(marks) if marks else None,
        paths=rates,
        lacking=tuple(lacking),
        by_game=_breakdown(tallies, "game"),
        by_scene_class=_breakdown(tallies, "scene_class"),
        by_kind=_breakdown(tallies, "kind"),
        usage={path: cost for path, part in paths.items() if (cost := _cost(part))},
        decisions=decide(paths, tallies, viable_rate, lacking),
        first_error=next((f"frame {frame}: {reply}" for _, frame, reply in errors.iter_rows()), None),
    )


def _breakdown(tallies: dict[str, Tallies], breakdown: str) -> dict[str, Rates]:
    cells: dict[str, Rates] = {}
    for path, tally in tallies.items():
        for name, cell in tally.cells(breakdown):
            cells.setdefault(name, {})[path] = hit_rate(cell)
    return cells


def _cost(rows: pl.DataFrame) -> Cost | None:
    tokens = pl.col("prompt_tokens", "completion_tokens")
    figures = rows.select(pl.when(tokens.count() > 0).then(tokens.sum()), pl.col("latency_ms").median()).row(
        0
    )
    return None if figures == (None, None, None) else Cost(*figures)
