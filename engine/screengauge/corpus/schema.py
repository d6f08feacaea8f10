"""One line of ``frames.jsonl`` or of a predictions file, and the manifest. Unknown fields are the user's."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

FORMAT_VERSION = 1
MOST_COORDINATE = 1e6
LONGEST_NAME = 1000
FINAL_LOG, BLIND_LABELS = "final-runs.jsonl", "blind.jsonl"

Name = Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME)]
Description = Annotated[str, Meta(min_length=1, max_length=10_000)]
Coordinate = Annotated[float, Meta(ge=-MOST_COORDINATE, le=MOST_COORDINATE)]
Side = Annotated[int, Meta(gt=0, le=1_000_000)]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Polygon = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=3)]


# Defaults are left out when encoding, so that a new optional field leaves old corpora's digests alone.
class Target(Struct, frozen=True, omit_defaults=True, gc=False):
    id: Name
    description: Description
    box: Box | None = None
    kind: Name | None = None
    polygon: Polygon | None = None
    """An outline. With a ``box`` too, a hit must lie inside both."""
    boxes: tuple[Box, ...] = ()
    """Further boxes. A hit in any of these is right too."""
    absent: bool = False
    """Whether the thing is not in the frame, so that abstaining is right."""
    attributes: dict[str, str] = {}  # msgspec copies an empty default.
    """Further ways to group it, such as a platform. They add to its frame's."""


def target_boxes(target: Target) -> list[Box]:
    return [target.box, *target.boxes] if target.box else list(target.boxes)


class TextLabel(Struct, frozen=True, gc=False):
    text: Description
    box: Box


class ElementLabel(Struct, frozen=True, omit_defaults=True, gc=False):
    box: Box
    role: Name | None = None


class LabelledFrame(Struct, frozen=True, omit_defaults=True, gc=False):
    id: Name
    image: Name
    size: tuple[Side, Side]
    game: Name
    session: Name
    scene_class: Name
    targets: tuple[Target, ...]
    texts: tuple[TextLabel, ...] = ()
    elements: tuple[ElementLabel, ...] = ()
    exhaustive: bool = False
    """Whether its targets and elements are all that could be clicked, so that any other mark is false."""
    duplicate_of: Name | None = None
    """A frame that it nearly repeats. A run that has the images finds those for itself."""
    attributes: dict[str, str] = {}  # msgspec copies an empty default.
    """Further ways to group its targets, such as a view."""


class Provenance(Struct, frozen=True):
    """The fields of a frame's line that say where it came from. They are no part of a corpus's digest."""

    id: Name
    split: Name | None = None
    captured_at: str | None = None
    captured_by: str | None = None
    labelled_by: str | None = None
    licence: str | None = None
    privacy_reviewed: bool = False


class Manifest(Struct, frozen=True):
    format_version: int = FORMAT_VERSION
    edges: Literal["half-open", "inclusive"] = "half-open"
    held_out: bool = False
    genres: dict[str, str] = {}  # msgspec copies an empty default.
    """Each game's genre."""
    notes: tuple[str, ...] = ()


class Prediction(Struct, frozen=True, gc=False):
    target: Name
    point: tuple[float, float] | UnsetType | None = UNSET
    """The answer, or ``null`` to abstain. Left out, it is read from ``reply``."""
    reply: str | UnsetType | None = UNSET
