"""The rows of a grounding run: one for each target and path."""

from typing import Literal, get_args

import polars as pl

Outcome = Literal["hit", "miss", "not_proposed", "bad_reply", "abstained", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

KEY = ["frame", "target", "path"]

ROW = pl.Schema(
    {
        "target": pl.String(),
        "frame": pl.String(),
        "game": pl.String(),
        "session": pl.String(),
        "scene_class": pl.String(),
        "kind": pl.String(),
        "description": pl.String(),
        "absent": pl.Boolean(),
        "path": pl.String(),
        "outcome": pl.String(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "proposed": pl.Boolean(),
        "marks": pl.Int32(),
        "reply": pl.String(),
        "shown_width": pl.Int32(),
        "shown_height": pl.Int32(),
        "prompt_tokens": pl.Int64(),
        "completion_tokens": pl.Int64(),
        "latency_ms": pl.Float64(),
        "server": pl.String(),
    }
)


def as_rows(table: pl.DataFrame) -> pl.DataFrame:
    """Exactly the columns of a row. One that ``table`` lacks is null."""
    return table.select(
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in ROW.items()
    )
