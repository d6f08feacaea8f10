"""What every importer yields, and how its files are read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import msgspec

from screengauge import text_file
from screengauge.corpus.formats.rotation import Rotation
from screengauge.errors import MOST_PROBLEMS_SHOWN, InputError

BoxFormat = Literal["xyxy", "xywh", "unit-xyxy", "unit-xywh"]
BOX_FORMATS: tuple[BoxFormat, ...] = get_args(BoxFormat)
ExifRule = Literal["apply", "ignore"]
EXIF_RULES: tuple[ExifRule, ...] = get_args(ExifRule)
Box = tuple[float, float, float, float]


T = TypeVar("T")


@dataclass(frozen=True)
class SourceLabel:
    place: str
    """Where in the source it is, for messages."""
    description: str
    box: Box | None = None
    """Its corners. With neither this nor a polygon, the thing is absent."""
    unit: bool = False
    """Whether the box is in shares of the image."""
    rotation: Rotation | None = None
    """How the box is turned."""
    polygon: Sequence[tuple[float, float]] | None = None
    id: str | None = None
    kind: str | None = None
    element: bool = False
    """Whether it is no target, and its description is its role."""
    fault: str | None = None


@dataclass(frozen=True)
class SourceRecord:
    """Some labels of one image. Several records may name the same image."""

    image: str
    labels: list[SourceLabel] = field(default_factory=list)
    size: tuple[int, int] | None = None
    game: str | None = None
    session: str | None = None
    scene_class: str | None = None
    likelier_image: str | None = None
    exif: ExifRule | None = None
    """What the tool that made the labels does with EXIF rotation, where ``size`` would mislead."""
    fault: str | None = None
    notes: Sequence[str] = ()
    """What the user should know of how it was read. Each is said once, however many records have it."""


def box_label(
    place: str, description: str, numbers: Sequence[float], form: BoxFormat, **fields: Any
) -> SourceLabel:
    x, y, a, b = numbers
    corners = (x, y, x + a, y + b) if form.endswith("xywh") else (x, y, a, b)
    return SourceLabel(place, description, corners, form.startswith("unit"), **fields)


def text_of(file: Path) -> str:
    return text_file.text_of(file, most_mib=2048)


def files_in(source: Path, *suffixes: str) -> list[Path]:
    """Return the file itself, or those under the folder that have one of these suffixes."""
    if source.is_file():
        return [source]
    if not source.exists():
        raise InputError(f"{source} does not exist")
    if not (found := sorted(file for file in source.rglob("*") if file.suffix.lower() in suffixes)):
        raise InputError(f"{source} holds no {' or '.join(suffixes)} file")
    return found


def json_records(file: Path, kind: type[T]) -> list[tuple[str, T]]:
    """Read records with their places, from a JSON list, one object or JSON Lines, whatever the suffix."""
    raw: list[tuple[str, object]] = []
    text = text_of(file)
    lines = enumerate(text.split("\n"), 1) if re.match(r"\s*\{.*\}\s*\n\s*\{", text) else [(0, text)]
    for number, line in ((number, line) for number, line in lines if line.strip()):
        place = f"{file}:{number}" if number else str(file)
        try:
            value = msgspec.json.decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{place}: not JSON: {error}") from error
        if isinstance(value, list):
            raw += [(f"{place}: record {i}", item) for i, item in enumerate(value, 1)]
        else:
            raw.append((place, value))
    return list(read_each(raw, lambda place, value: (place, msgspec.convert(value, kind, strict=False))))


def read_each(items: Iterable[tuple[str, Any]], read: Callable[[str, Any], T]) -> Iterator[T]:
    """Yield what ``read`` makes of each place and item, and raise all faults together at the end."""
    faults = []
    for place, item in items:
        try:
            yield read(place, item)
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            faults.append(f"{place}: {error}")
    if faults:
        raise InputError(fault_list(faults))


def fault_list(lines: Sequence[str]) -> str:
    shown, more = "\n".join(lines[:MOST_PROBLEMS_SHOWN]), len(lines) - MOST_PROBLEMS_SHOWN
    return f"{shown}\n... and {more:,} more" if more > 0 else shown
