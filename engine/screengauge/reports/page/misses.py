"""Where on the screen a run's misses are, and its rates by the size of the target."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from screengauge.runs.rows import PAIRED_BY_FRAME, in_order
from screengauge.stats.rates import HIT, Estimate, Tallies, hit_estimate

_SIDES = (16, 24, 32, 48, 96)
SIZES = [
    f"under {_SIDES[0]} px",
    *(f"{low}-{high - 1} px" for low, high in pairwise(_SIDES)),
    f"{_SIDES[-1]}+ px",
]
SCREEN_PARTS = [
    *("top left", "top", "top right"),
    *("left", "middle", "right"),
    *("bottom left", "bottom", "bottom right"),
]
_MOST_DOTS = 1500


class ScreenPart(NamedTuple):
    name: str
    missed: int
    n: int


class ScreenMap(NamedTuple):
    """One path's targets by ninth of the screen. ``dots`` are its misses, in thousandths of the frame."""

    path: str
    missed: int
    n: int
    aspect: float
    parts: list[ScreenPart]
    dots: list[tuple[int, int]]


def with_places(rows: pl.DataFrame, sizes: Mapping[str, tuple[int, int]]) -> pl.DataFrame:
    """Add each target's ``target_size``, and its ``screen_part`` if its frame is among ``sizes``.

    Both are null for a row with no box, and for one whose box is the agent's own.
    """
    schema = {"frame": pl.String, "frame_width": pl.Int32, "frame_height": pl.Int32}
    frames = pl.DataFrame([(name, *size) for name, size in sizes.items()], schema, orient="row")
    x1, y1, x2, y2 = (
        pl.when(~pl.col("path").is_in(PAIRED_BY_FRAME)).then(name) for name in ("x1", "y1", "x2", "y2")
    )
    rows = rows.join(frames, on="frame", how="left", maintain_order="left").with_columns(
        across=((x1 + x2) / 2 / pl.col("frame_width")).clip(0, 0.9999),
        down=((y1 + y2) / 2 / pl.col("frame_height")).clip(0, 0.9999),
    )
    side = pl.min_horizontal(x2 - x1, y2 - y1)
    size = pl.sum_horizontal((side >= limit for limit in _SIDES), ignore_nulls=False)
    part = 3 * (3 * pl.col("down")).floor() + (3 * pl.col("across")).floor()
    return rows.with_columns(target_size=_named(size, SIZES), screen_part=_named(part, SCREEN_PARTS))


def screen_maps(rows: pl.DataFrame) -> Iterator[ScreenMap]:
    """Map each path that has places. A target counts once, and as missed if any of its trials missed."""
    placed = rows.select(
        "path",
        "target",
        "screen_part",
        "across",
        "down",
        missed=~HIT,
        aspect=pl.col("frame_width") / pl.col("frame_height"),
    ).drop_nulls("screen_part")
    if rows["trial"].n_unique() > 1:
        placed = placed.sort("missed", descending=True, maintain_order=True)
        placed = placed.unique(["path", "target"], keep="first", maintain_order=True)
    for path, own in _by_path(placed):
        counts = own.group_by("screen_part").agg(pl.col("missed").sum(), pl.len())
        parts = {name: ScreenPart(name, missed, n) for name, missed, n in counts.iter_rows()}
        misses = own.filter("missed").select((pl.col("across", "down") * 1000).cast(pl.Int32))
        yield ScreenMap(
            path,
            len(misses),
            len(own),
            own.select(pl.col("aspect").median().clip(0.4, 3)).item(),
            [parts.get(name, ScreenPart(name, 0, 0)) for name in SCREEN_PARTS],
            misses.sample(min(len(misses), _MOST_DOTS), seed=0).rows(),
        )


def rates_by_size(rows: pl.DataFrame, trials: int) -> dict[str, dict[str, Estimate]]:
    """Estimate each path's rate at each size that it has, the smallest first."""
    sized = rows.select("path", "game", "session", "frame", "trial", "outcome", "view_number", "target_size")
    # Tallies break rows down by any attribute, so the size is handed over as one.
    attributes = {name: f'{{"size": "{name}"}}' for name in SIZES}
    sized = sized.drop_nulls("target_size").with_columns(attributes=pl.col("target_size").replace(attributes))
    rates = {}
    for path, own in _by_path(sized):
        tallies = dict(Tallies(own).cells("size"))
        rates[path] = {name: hit_estimate(tallies[name], trials) for name in SIZES if name in tallies}
    return rates


def _named(number: pl.Expr, names: list[str]) -> pl.Expr:
    return number.cast(pl.Int32).replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)


def _by_path(rows: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    return ((path, rows.filter(path=path)) for path in in_order(set(rows["path"].unique())))
