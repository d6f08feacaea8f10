"""The detection formats. They have classes and no descriptions, so a class's name serves as one."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import msgspec
import yaml
from msgspec import Struct

from screengauge.corpus.formats.records import (
    Box,
    BoxFormat,
    Label,
    Record,
    boxed,
    each_or_faults,
    files_in,
    json_records,
    text_of,
)
from screengauge.errors import InputError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_NOT_LABELS = r"classes|train|val|valid|test|readme.*|licen[cs]e"


class CocoImage(Struct, omit_defaults=True):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    game: str | None = None
    """This and the next two are ours, so that an export can be imported whole."""
    session: str | None = None
    scene_class: str | None = None


class _CocoCategory(Struct):
    id: int | str
    name: str


class _CocoAnnotation(Struct):
    image_id: int | str
    category_id: int | str
    bbox: Box


class _Coco(Struct):
    images: list[CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory]


def coco(source: Path, form: BoxFormat | None) -> Iterator[Record]:
    for file, whole in json_records(source, _Coco):
        names, records = {each.id: each.name for each in whole.categories}, {}
        for image in whole.images:
            size = (image.width, image.height) if image.width and image.height else None
            records[image.id] = Record(
                image.file_name, [], size, image.game, image.session, image.scene_class
            )
        for number, each in enumerate(whole.annotations, 1):
            place = f"{file}: annotation {number}"
            if each.image_id not in records or each.category_id not in names:
                raise InputError(
                    f"{place}: its image {each.image_id!r} or category {each.category_id!r} is not listed"
                )
            records[each.image_id].labels.append(
                boxed(place, names[each.category_id], each.bbox, form or "xywh")
            )
        yield from records.values()


def voc(source: Path, form: BoxFormat | None) -> Iterator[Record]:
    def read(place: str, file: Path) -> Record:
        try:
            root = ElementTree.parse(file).getroot()
        except ElementTree.ParseError as error:
            raise ValueError(f"not XML: {error}") from error
        labels = []
        for number, each in enumerate(root.findall("object"), 1):
            corners = [each.findtext(f"bndbox/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
            if not all(corners):
                raise ValueError(f"object {number} has no whole bndbox")
            x1, y1, x2, y2 = (float(str(corner)) for corner in corners)
            labels.append(
                Label(f"{place}: object {number}", each.findtext("name", ""), (x1 - 1, y1 - 1, x2, y2))
            )
        width, height = (round(float(root.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
        return Record(
            root.findtext("filename", "").strip() or file.stem,
            labels,
            (width, height) if width and height else None,
        )

    return each_or_faults(((str(file), file) for file in files_in(source, ".xml")), read)


def yolo(source: Path, form: BoxFormat | None) -> Iterator[Record]:
    """``source`` is the data set's folder, or its YAML file."""
    root = source.parent if source.is_file() else source
    names = _class_names(source)

    def read(place: str, line: str) -> Label:
        number, *rest = line.split()
        values = list(map(float, rest))
        if number not in names or len(values) < 4 or (len(values) > 5 and len(values) % 2):
            raise ValueError(
                f"expected one of {len(names)} class numbers, and then a centre and size, or an outline"
            )
        if len(values) > 5:
            xs, ys = values[::2], values[1::2]
            return Label(place, names[number], (min(xs), min(ys), max(xs), max(ys)), unit=True)
        x, y, width, height = values[:4]
        return boxed(place, names[number], (x - width / 2, y - height / 2, width, height), "unit-xywh")

    for file in files_in(root, ".txt"):
        if not re.fullmatch(_NOT_LABELS, file.stem, re.IGNORECASE):
            lines = [
                (f"{file}:{n}", line) for n, line in enumerate(text_of(file).splitlines(), 1) if line.strip()
            ]
            parts = file.relative_to(root).with_suffix("").parts
            image = "/".join("images" if part == "labels" else part for part in parts)
            yield Record(image, list(each_or_faults(lines, read)))


def _class_names(source: Path) -> dict[str, str]:
    for file in files_in(source, ".yaml", ".yml", ".names", ".txt"):
        if file.suffix.lower() == ".names" or file.name.lower() == "classes.txt":
            return {str(n): name.strip() for n, name in enumerate(text_of(file).splitlines())}
        if file.suffix.lower() != ".txt":
            try:
                names = yaml.load(text_of(file), yaml.CBaseLoader)["names"]
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {str(n): str(name) for n, name in pairs}
            except (yaml.YAMLError, KeyError, TypeError) as error:
                raise InputError(f"{file}: expected YAML with the classes under names ({error})") from error
    raise InputError(f"{source} names no classes; it needs a data.yaml, classes.txt or .names file")


class _Rectangle(Struct):
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0
    rectanglelabels: list[str] = []  # msgspec copies an empty default.
    labels: list[str] = []
    text: list[str] = []


class _Result(Struct):
    value: dict[str, Any] = {}
    id: str = ""
    original_width: int = 0
    original_height: int = 0


class _Annotation(Struct):
    result: list[_Result]
    was_cancelled: bool = False


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def label_studio(source: Path, form: BoxFormat | None) -> Iterator[Record]:
    """A task's last annotation. Its predictions are a model's output, and are never read."""

    def read(place: str, task: _Task) -> Record:
        addresses = [value for value in task.data.values() if isinstance(value, str)]
        address = task.data.get("image") or next(
            (a for a in addresses if a.lower().endswith(IMAGE_SUFFIXES)), None
        )
        if not isinstance(address, str):
            raise ValueError("its data names no image")
        done = [each.result for each in task.annotations if not each.was_cancelled]
        regions: dict[str, dict[str, Any]] = {}
        size = None
        for number, result in enumerate(done[-1] if done else ()):
            if "width" in result.value:  # A region's box, class and text are results that share its id.
                regions.setdefault(result.id or str(number), {}).update(result.value)
                size = (result.original_width, result.original_height) if result.original_height else size
        labels = []
        for name, region in regions.items():
            box = msgspec.convert(region, _Rectangle)
            for description in box.text[:1] or box.rectanglelabels or box.labels or [""]:
                labels.append(
                    Label(f"{place}: region {name}", description, _upright(box, size or (1, 1)), unit=True)
                )
        return Record(
            unquote(address.rpartition("?d=")[2] if "?d=" in address else urlsplit(address).path),
            labels,
            size,
        )

    return each_or_faults(json_records(source, _Task), read)


def _upright(box: _Rectangle, size: tuple[int, int]) -> Box:
    """Round a rectangle in percent, which is turned clockwise about its first corner."""
    cos, sin, aspect = (
        math.cos(math.radians(box.rotation)),
        math.sin(math.radians(box.rotation)),
        size[0] / size[1],
    )
    corners = [(w, h) for w in (0, box.width) for h in (0, box.height)]
    xs = [(box.x + w * cos - h * sin / aspect) / 100 for w, h in corners]
    ys = [(box.y + w * sin * aspect + h * cos) / 100 for w, h in corners]
    return min(xs), min(ys), max(xs), max(ys)
