"""One line of ``frames.jsonl``, and the optional manifest. Unknown fields are the user's own."""

from typing import Annotated

from msgspec import Meta, Struct

FORMAT_VERSION = 1

Name = Annotated[str, Meta(min_length=1, max_length=1000, pattern=r"\S")]
Description = Annotated[str, Meta(min_length=1, max_length=10_000, pattern=r"\S")]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Side = Annotated[int, Meta(gt=0, le=1_000_000)]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Polygon = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=3)]


# Defaults are left out when encoding, so that a new optional field leaves old corpora's digests alone.
class Target(Struct, frozen=True, omit_defaults=True):
    id: Name
    description: Description
    box: Box
    kind: Name | None = None
    polygon: Polygon | None = None
    """Where given, a hit must lie inside it as well as inside the box."""


class TextLabel(Struct, frozen=True):
    text: str
    box: Box


class LabelledFrame(Struct, frozen=True, omit_defaults=True):
    id: Name
    image: Name
    size: tuple[Side, Side]
    game: Name
    session: Name
    scene_class: Name
    targets: tuple[Target, ...]
    texts: tuple[TextLabel, ...] = ()


class Manifest(Struct, frozen=True):
    format_version: int = FORMAT_VERSION
