"""The place that each of many replies names, in the model's own numbers."""

import polars as pl

from screengauge.agents.conventions.candidates import NoValue
from screengauge.agents.conventions.place import Place
from screengauge.agents.conventions.place_text import read_place
from screengauge.agents.conventions.plain_replies import read_plain_places


def read_places(replies: pl.Series) -> pl.DataFrame:
    """Read each reply as ``first`` and ``second``, whether they were ``named`` x and y, and ``readable``.

    A box gives its centre. A readable reply with no numbers says that the thing is not there.
    """
    places = read_plain_places(replies)
    rest = (~places["readable"] & replies.is_not_null()).arg_true()
    if rest.is_empty():
        return places
    read = pl.DataFrame(map(place_row, replies.gather(rest)), places.schema, orient="row")
    return pl.DataFrame([column.scatter(rest, read[column.name]) for column in places])


def place_row(reply: str) -> tuple[float | None, float | None, bool, bool]:
    """Read one reply, as a row of ``read_places``."""
    place = read_place(reply)
    if isinstance(place, Place):
        return *place.centre, place.named, True
    return None, None, False, place is NoValue.ABSENT
