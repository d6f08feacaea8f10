"""The grounding benchmarks' formats: one row for each described target."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from screengauge.corpus.formats.records import (
    Box,
    BoxFormat,
    SourceLabel,
    SourceRecord,
    box_label,
    json_records,
    read_each,
)
from screengauge.errors import InputError

Size = tuple[int, int]


class _ScreenSpot(Struct):
    img_filename: str
    bbox: Box
    instruction: str
    data_type: str | None = None
    data_source: str | None = None


class ScreenSpotPro(Struct, omit_defaults=True):
    img_filename: str
    bbox: Box
    instruction: str
    id: str | int | None = None
    img_size: Size | None = None
    application: str | None = None
    platform: str | None = None
    ui_type: str | None = None
    group: str | None = None
    session: str | None = None
    """Our own field, so that an export can be imported whole."""


class _OsWorldG(Struct):
    image_path: str
    instruction: str
    box_type: str
    box_coordinates: list[float] = []  # msgspec copies an empty default.
    id: str | int | None = None
    image_size: Size | None = None
    GUI_types: list[str] | str = ""


class _MmBench(Struct):
    image_path: str
    instruction: str
    bbox: Box
    platform: str = ""
    image_size: Size | None = None
    data_type: str | None = None
    app_name: str | None = None
    grounding_type: str | None = None


def screenspot(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    for place, row in json_records(source, _ScreenSpot):
        label = box_label(place, row.instruction, row.bbox, form or "xywh", kind=row.data_type)
        yield SourceRecord(row.img_filename, [label], game=row.data_source)


def screenspot_pro(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    for place, row in json_records(source, ScreenSpotPro):
        name, session = _text(row.id), row.session or row.application
        label = box_label(place, row.instruction, row.bbox, form or "xyxy", id=name, kind=row.ui_type)
        yield SourceRecord(row.img_filename, [label], row.img_size, row.application, session, row.group)


def osworld_g(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    def read(place: str, row: _OsWorldG) -> SourceRecord:
        numbers, shape = row.box_coordinates, row.box_type.lower()
        name = _text(row.id)
        kind = row.GUI_types if isinstance(row.GUI_types, str) else "+".join(sorted(row.GUI_types))
        if shape == "bbox" and len(numbers) == 4:
            label = box_label(place, row.instruction, numbers, form or "xywh", id=name, kind=kind)
        elif shape == "polygon" and len(numbers) >= 6 and len(numbers) % 2 == 0:
            corners = list(zip(numbers[::2], numbers[1::2], strict=True))
            label = SourceLabel(place, row.instruction, polygon=corners, id=name, kind=kind)
        elif shape == "refusal":
            label = SourceLabel(place, row.instruction, id=name, kind=kind or "refusal")
        else:
            found = f"{shape!r} with {len(numbers)} numbers"
            raise ValueError(f"expected a bbox, a polygon or a refusal, found {found}")
        return SourceRecord(row.image_path, [label], row.image_size)

    return read_each(json_records(source, _OsWorldG), read)


def mmbench_gui(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    """Read MMBench-GUI. All its boxes show which scale it has, as a pixel in the corner is no target."""
    rows = json_records(source, _MmBench)
    scales = {max(row.bbox) < 1.5: place for place, row in rows}
    if form is None and len(scales) > 1:
        raise InputError(
            f"{scales[True]}: its box is in shares of the image, but that of {scales[False]} is in pixels; "
            "mend the file, or give --box-format"
        )
    form = form or ("unit-xyxy" if True in scales else "xyxy")
    for place, row in rows:
        label, image = box_label(place, row.instruction, row.bbox, form, kind=row.data_type), row.image_path
        if row.platform and not image.startswith(f"{row.platform}/"):
            image = f"{row.platform}/{image}"
        yield SourceRecord(image, [label], row.image_size, row.app_name, row.app_name, row.platform)


def _text(name: str | int | None) -> str | None:
    return None if name is None else str(name)
