"""From a model's reply to a point in frame pixels, or to a mark."""

import re

import polars as pl

from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.conventions.syntax import CUT_OFF, answer_part, read_places
from screengauge.contract import Answer, Choice, Usage
from screengauge.geometry import FramePoint, Size

_MARK_PATTERNS = (
    r"""["']mark["']\s*:\s*["']?(-?\d{1,9}|null)["']?\s*[,}]""",
    r"^[\s*`#\[(\"']*(-?\d{1,9}|none|null)[\s*`\])\"'.]*$",
    r"\b(?:mark|number)\W{0,3}(?:is |number )?\W{0,3}(\d{1,9})(?![.,]?\d|\s*[-+*/]\s*\d)",
)


def locate(places: pl.DataFrame, convention: Convention) -> pl.DataFrame:
    """Add ``x`` and ``y`` in frame pixels, which are null for an abstention.

    ``places`` is from ``read_places``, with the frame's ``width`` and ``height`` and the image's
    ``shown_width`` and ``shown_height``.
    """
    shown = ["shown_width", "shown_height"]
    spans = [pl.lit(convention.span)] * 2 if convention.span else [pl.col(name) for name in shown]
    if resize := convention.resize:
        sizes = places.select(shown).drop_nulls().unique()
        seen = [resize(Size(int(width), int(height))) for width, height in sizes.iter_rows()]
        sizes = sizes.hstack(pl.DataFrame(seen, {"across": pl.Int64, "down": pl.Int64}, orient="row"))
        places = places.join(sizes, on=shown, how="left", maintain_order="left")
        spans = [pl.col("across"), pl.col("down")]
    first, second = pl.col("first"), pl.col("second")
    swapped = ~pl.col("named") & convention.y_first
    there = (first >= 0) | (second >= 0)  # Two negative numbers are the field's way to say "not there".
    return places.with_columns(
        x=pl.when(there).then(_scaled(pl.when(swapped).then(second).otherwise(first), "width", spans[0])),
        y=pl.when(there).then(_scaled(pl.when(swapped).then(first).otherwise(second), "height", spans[1])),
    )


def read_answer(reply: str, convention: Convention, shown: Size, frame: Size, usage: Usage) -> Answer:
    """For a reply about the whole of a frame, which the model was sent at the size ``shown``."""
    sizes = dict(zip(("width", "height", "shown_width", "shown_height"), (*frame, *shown), strict=True))
    places = read_places(pl.Series([reply])).with_columns(**sizes)
    x, y, readable = locate(places, convention).select("x", "y", "readable").row(0)
    point = None if x is None else FramePoint(x, y)
    return Answer(point, reply, unreadable=not readable, shown=shown, usage=usage)


def read_choice(reply: str, usage: Usage) -> Choice:
    """A reply that names two marks names none. Whether the mark exists is for the suite to check."""
    text = "" if reply.endswith(CUT_OFF) else pl.select(answer_part(pl.lit(reply))).item()
    for pattern in _MARK_PATTERNS:
        named = set(re.findall(pattern, text.lower(), re.ASCII))
        if len(named) == 1:
            mark = named.pop()
            return Choice(None if mark in ("none", "null") else int(mark), reply, usage=usage)
        if named:
            break
    return Choice(None, reply, unreadable=True, usage=usage)


def _scaled(number: pl.Expr, side: str, span: pl.Expr) -> pl.Expr:
    """Exact where nothing is scaled, and for whole numbers, so that a point on an edge stays on it."""
    return pl.when(span == pl.col(side)).then(number).otherwise(number * pl.col(side) / span)
