"""Read models' replies as points in frame pixels, or as marks."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from screengauge.agents.conventions.candidates import NoValue
from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.conventions.fast_path import read_plain_places
from screengauge.agents.conventions.marks import read_mark
from screengauge.agents.conventions.place import Place
from screengauge.agents.conventions.place_text import read_place
from screengauge.geometry import FramePoint, Size
from screengauge.protocol import Answer, Choice, Usage


def read_places(replies: pl.Series, span: int | None) -> pl.DataFrame:
    """Read each reply as ``first`` and ``second``, whether they were ``named`` x and y, and ``readable``.

    A box gives its centre. A readable reply with no numbers says that the thing is not there.
    ``span`` is the convention's, and chooses where a reply gives its place in two units.
    """
    places = read_plain_places(replies)
    rest = (~places["readable"] & replies.is_not_null()).arg_true()
    if rest.is_empty():
        return places
    # A broken model gives one long reply again and again, and that is read once.
    row_of = lru_cache(1024)(place_row)
    read = pl.DataFrame((row_of(reply, span) for reply in replies.gather(rest)), places.schema, orient="row")
    return pl.DataFrame([column.scatter(rest, read[column.name]) for column in places])


def place_row(reply: str, span: int | None) -> tuple[float | None, float | None, bool, bool]:
    """Read one reply, as a row of ``read_places``."""
    place = read_place(reply, span)
    if isinstance(place, Place):
        return *place.centre, place.named, True
    return None, None, False, place is NoValue.ABSENT


def locate(places: pl.DataFrame, convention: Convention) -> pl.DataFrame:
    """Add ``x`` and ``y`` in frame pixels, which are null for an abstention.

    ``places`` is from ``read_places``, with the frame's ``width`` and ``height`` and the image's
    ``shown_width`` and ``shown_height``.
    """
    numbers = places[["first", "second"]].to_numpy()
    sizes = places[["width", "height"]].to_numpy(), places[["shown_width", "shown_height"]].to_numpy()
    x, y = _to_frame(numbers, places["named"].to_numpy(), *sizes, convention).T
    return places.with_columns(x=pl.Series(x, nan_to_null=True), y=pl.Series(y, nan_to_null=True))


def read_answer(reply: str, convention: Convention, shown: Size, frame: Size, usage: Usage) -> Answer:
    """Read a reply about the whole of a frame, which the model was sent at the size ``shown``."""
    *numbers, named, readable = place_row(reply, convention.span)
    row = np.array([numbers], np.float64), np.array([named]), np.array([frame]), np.array([shown])
    x, y = _to_frame(*row, convention)[0].tolist()
    return Answer(None if math.isnan(x) else FramePoint(x, y), reply, None, not readable, shown, usage)


def read_choice(reply: str, usage: Usage) -> Choice:
    """Read a reply for a mark. Whether the mark exists is for the suite to check."""
    mark = read_mark(reply)
    if isinstance(mark, int):
        return Choice(mark, reply, usage=usage)
    return Choice(None, reply, unreadable=mark is not NoValue.ABSENT, usage=usage)


def _to_frame(
    numbers: NDArray[np.float64],
    named: NDArray[np.bool_],
    frames: NDArray[Any],
    shown: NDArray[Any],
    convention: Convention,
) -> NDArray[np.float64]:
    """Convert a model's numbers to frame pixels, one row a reply. NaN is no point."""
    spans = np.full(frames.shape, convention.span) if convention.span else shown
    if resize := convention.resize:
        sides = np.nan_to_num(shown, nan=1).astype(np.int64)
        _, firsts, which = np.unique(sides[:, 0] << 32 | sides[:, 1], return_index=True, return_inverse=True)
        spans = np.array([resize(Size(*size)) for size in sides[firsts].tolist()]).reshape(-1, 2)[which]
    if convention.y_first:
        numbers = np.where(named[:, None], numbers, numbers[:, ::-1])
    # Exact where nothing is scaled, and for whole numbers, so that a point on an edge stays on it.
    points = np.where(spans == frames, numbers, numbers * frames / spans)
    # Two negative numbers are the field's way to say "not there".
    return np.where((numbers < 0).all(axis=1, keepdims=True), np.nan, points)
