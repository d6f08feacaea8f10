"""The rows of a grounding run: one for each target and path."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

import polars as pl

from screengauge.contract import GroundingPath

Outcome = Literal["hit", "miss", "not_proposed", "bad_reply", "abstained", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

KEY = ["frame", "target", "path"]


class Row(NamedTuple):
    target: str
    frame: str
    game: str
    session: str
    scene_class: str
    kind: str | None
    description: str
    path: GroundingPath
    outcome: Outcome
    x: float | None
    y: float | None
    proposed: bool | None
    marks: int | None
    reply: str


def row_table(rows: Iterable[Row]) -> pl.DataFrame:
    types = {"x": pl.Float64, "y": pl.Float64, "proposed": pl.Boolean, "marks": pl.Int32}
    return pl.DataFrame(list(rows), {name: types.get(name, pl.String) for name in Row._fields}, orient="row")
