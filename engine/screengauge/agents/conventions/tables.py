"""Read whole columns of replies. Workers read one at a time, and so need not import polars."""

from functools import lru_cache

import polars as pl

from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.conventions.fast_path import read_plain_places
from screengauge.agents.conventions.reading import place_row, to_frame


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


def locate(places: pl.DataFrame, convention: Convention) -> pl.DataFrame:
    """Add ``x`` and ``y`` in frame pixels, which are null for an abstention.

    ``places`` is from ``read_places``, with the frame's ``width`` and ``height`` and the image's
    ``shown_width`` and ``shown_height``.
    """
    numbers = places[["first", "second"]].to_numpy()
    sizes = places[["width", "height"]].to_numpy(), places[["shown_width", "shown_height"]].to_numpy()
    x, y = to_frame(numbers, places["named"].to_numpy(), *sizes, convention).T
    return places.with_columns(x=pl.Series(x, nan_to_null=True), y=pl.Series(y, nan_to_null=True))
