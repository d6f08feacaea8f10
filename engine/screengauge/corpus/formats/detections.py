"""The detection formats. They have classes and no descriptions, so a class's name serves as one."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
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
    ExifRule,
    SourceLabel,
    SourceRecord,
    box_label,
    files_in,
    json_records,
    read_each,
    text_of,
)
from screengauge.corpus.formats.rotation import Rotation
from screengauge.errors import InputError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_NOT_LABELS = r"classes|train|val|valid|test|readme.*|licen[cs]e"
_CORNERS = "write a turned box as its four corners"


class CocoImage(Struct, omit_defaults=True):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    game: str | None = None
    """This and the next two are our own fields, so that an export can be imported whole."""
    session: str | None = None
    scene_class: str | None = None


class _CocoCategory(Struct):
    id: int | str
    name: str


class _CocoAnnotation(Struct):
    image_id: int | str
    category_id: int | str
    bbox: Box
    element: bool = False
    """Our own field: whether it is an element, and not a target."""
    attributes: Any = None
    rotation: Any = None
    angle: Any = None
    segmentation: Any = None


class _Coco(Struct):
    images: list[CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory]
    info: Any = None


def coco(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    for file, whole in json_records(source, _Coco):
        names, records = {each.id: each.name for each in whole.categories}, {}
        # Label Studio gives an image's stored size, although its boxes are for the image as it is shown.
        by_label_studio = isinstance(whole.info, dict) and whole.info.get("contributor") == "Label Studio"
        exif: ExifRule | None = "apply" if by_label_studio else None
        for image in whole.images:
            size = (image.width, image.height) if image.width and image.height else None
            records[image.id] = SourceRecord(
                image.file_name, [], size, image.game, image.session, image.scene_class, exif=exif
            )
        for number, each in enumerate(whole.annotations, 1):
            place = f"{file}: annotation {number}"
            if each.image_id not in records or each.category_id not in names:
                named = f"its image {each.image_id!r} or category {each.category_id!r}"
                raise InputError(f"{place}: {named} is not listed")
            label = box_label(place, names[each.category_id], each.bbox, form or "xywh", element=each.element)
            if not isinstance(each.segmentation, dict):  # A mask's box is round it, however it was turned.
                own = {"rotation": each.rotation, "angle": each.angle}
                fields = _attributes(each.attributes) | {name: value for name, value in own.items() if value}
                label = _with_rotation(label, fields)
            records[each.image_id].labels.append(label)
        yield from records.values()


def _attributes(given: object) -> dict[str, Any]:
    """Read attributes, given as a table or as a list of names and values, with their names in lower case."""
    if isinstance(given, list):
        given = {str(each.get("name")): each.get("value") for each in given if isinstance(each, dict)}
    return {name.lower(): value for name, value in given.items()} if isinstance(given, dict) else {}


def _with_rotation(label: SourceLabel, fields: Mapping[str, Any]) -> SourceLabel:
    """Add the ``rotation`` that CVAT writes beside an unturned box: degrees, about the box's centre."""
    rotation, angle = fields.get("rotation"), fields.get("angle")
    try:
        degrees, unexplained = float(rotation or 0), float(angle or 0)
    except (TypeError, ValueError, OverflowError):
        return replace(label, fault=f"its rotation {rotation or angle!r} is not a number")
    if unexplained and not degrees:
        remedy = "give it as rotation, in degrees about the box's centre"
        return replace(label, fault=f"its angle {angle} could be degrees or radians; {remedy}")
    return replace(label, rotation=Rotation(degrees))


def voc(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    def read(place: str, file: Path) -> SourceRecord:
        try:
            root = ElementTree.parse(file).getroot()
        except ElementTree.ParseError as error:
            raise ValueError(f"not XML: {error}") from error
        if root.tag != "annotation" and root.find("object") is None:
            found = "CVAT's own XML; export as PASCAL VOC or COCO" if root.tag == "annotations" else root.tag
            return SourceRecord(file.stem, fault=f"{place}: not VOC: expected an annotation, found {found}")
        labels = [_voc_label(place, number, each) for number, each in enumerate(root.findall("object"), 1)]
        width, height = (round(float(root.findtext(f"size/{side}") or 0)) for side in ("width", "height"))
        # Files are often renamed after they were labelled, which leaves a stale name within.
        name, size = root.findtext("filename", "").strip(), (width, height) if width and height else None
        return SourceRecord(name or file.stem, labels, size, likelier_image=file.stem)

    return read_each([(str(source), source)], read)


def _voc_label(file: str, number: int, element: ElementTree.Element) -> SourceLabel:
    place, name = f"{file}: object {number}", element.findtext("name", "")
    corners = [element.findtext(f"bndbox/{tag}", "") for tag in ("xmin", "ymin", "xmax", "ymax")]
    turned = [element.findtext(f"robndbox/{tag}", "") for tag in ("cx", "cy", "w", "h", "angle")]
    if all(turned):  # As roLabelImg writes it.
        x, y, width, height, radians = map(float, turned)
        if abs(radians) > math.tau:
            raise ValueError(f"object {number}: expected its robndbox's angle in radians, found {radians:g}")
        box = (x - width / 2, y - height / 2, width, height)
        return box_label(place, name, box, "xywh", rotation=Rotation(math.degrees(radians)))
    if not all(corners):
        raise ValueError(f"object {number} has no whole bndbox")
    x1, y1, x2, y2 = map(float, corners)
    fields = {each.tag: each.text for each in (*element, *element.findall("bndbox/*"))}
    fields |= _attributes(
        [{part.tag: part.text for part in each} for each in element.findall("attributes/*")]
    )
    return _with_rotation(SourceLabel(place, name, (x1 - 1, y1 - 1, x2, y2)), fields)


def yolo(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    """Read YOLO labels. ``source`` is the data set's folder, or its YAML file."""
    root = source.parent if source.is_file() else source
    names, poses = _classes(source)
    notes: set[str] = set()

    def read(place: str, line: str) -> SourceLabel:
        number, *rest = line.split()
        values = list(map(float, rest))
        if number not in names or len(values) < 4 or (len(values) > 5 and len(values) % 2 and not poses):
            raise ValueError(
                f"expected one of {len(names)} class numbers, and then a centre and size, or an outline"
            )
        if len(values) > 5 and not poses:
            xs, ys = values[::2], values[1::2]
            return SourceLabel(place, names[number], (min(xs), min(ys), max(xs), max(ys)), unit=True)
        x, y, width, height = values[:4]
        label = box_label(place, names[number], (x - width / 2, y - height / 2, width, height), "unit-xywh")
        if len(values) == 5 and not poses:
            if not 0 <= values[4] <= 1:
                return replace(label, fault=f"its sixth number, {values[4]:g}, is no confidence; {_CORNERS}")
            notes.add(f"A line's sixth number was taken for a confidence. If it is an angle, {_CORNERS}.")
        return label

    for file in files_in(root, ".txt"):
        among_labels = "labels" in file.parts[-3:-1] and file.stem.lower() != "classes"
        pictured = any(file.with_suffix(suffix).exists() for suffix in IMAGE_SUFFIXES)
        if among_labels or pictured or not re.fullmatch(_NOT_LABELS, file.stem, re.IGNORECASE):
            numbered = enumerate(text_of(file).splitlines(), 1)
            lines = [(f"{file}:{number}", line) for number, line in numbered if line.strip()]
            parts = file.relative_to(root).with_suffix("").parts
            image = "/".join("images" if part == "labels" else part for part in parts)
            yield SourceRecord(image, list(read_each(lines, read)), notes=tuple(notes))


def _classes(source: Path) -> tuple[dict[str, str], bool]:
    """Return the classes' names by number, and whether each box is followed by a pose's points."""
    for file in files_in(source, ".yaml", ".yml", ".names", ".txt"):
        if file.suffix.lower() == ".names" or file.name.lower() == "classes.txt":
            return {str(n): name.strip() for n, name in enumerate(text_of(file).splitlines())}, False
        if file.suffix.lower() != ".txt":
            try:
                names = (settings := yaml.load(text_of(file), yaml.CBaseLoader))["names"]
                pairs = names.items() if isinstance(names, dict) else enumerate(names)
                return {str(n): str(name) for n, name in pairs}, "kpt_shape" in settings
            except (yaml.YAMLError, KeyError, TypeError) as error:
                raise InputError(f"{file}: expected YAML with the classes under names ({error})") from error
    raise InputError(f"{source} names no classes; it needs a data.yaml, classes.txt or .names file")


class _StudioRegion(Struct):
    """A Label Studio region, in percent of the image."""

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    radiusX: float = 0
    radiusY: float = 0
    rotation: float = 0
    points: tuple[tuple[float, float], ...] = ()
    text: tuple[str, ...] = ()


class _StudioResult(Struct):
    value: dict[str, Any] = {}
    id: str = ""
    original_width: int = 0
    original_height: int = 0


class _StudioAnnotation(Struct):
    result: list[_StudioResult]
    was_cancelled: bool = False


class _StudioTask(Struct):
    data: dict[str, Any] = {}
    annotations: list[_StudioAnnotation] = []


def label_studio(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    """Read each task's last annotation. Its predictions are a model's output, and are never read."""

    def read(place: str, task: _StudioTask) -> SourceRecord:
        texts = [value for value in task.data.values() if isinstance(value, str)]
        images = (text for text in texts if text.lower().endswith(IMAGE_SUFFIXES))
        address = task.data.get("image") or next(images, None)
        if not isinstance(address, str):
            raise ValueError("its data names no image; export as JSON, not JSON-MIN")
        done = [each.result for each in task.annotations if not each.was_cancelled]
        regions: dict[str, dict[str, Any]] = {}
        size = None
        for number, result in enumerate(done[-1] if done else ()):
            # A region's box, class and text are results that share its id.
            if {"x", "points", "rle"} & set(result.value):
                regions.setdefault(result.id or str(number), {}).update(result.value)
                size = (result.original_width, result.original_height) if result.original_height else size
        labels = []
        for name, region in regions.items():
            shape = msgspec.convert(region, _StudioRegion)
            classes = [str(each) for key in region if key.endswith("labels") for each in region[key] or ()]
            box, rotation = _region_box(shape)
            fault = None if box[3] > box[1] else "it is not a rectangle, a polygon or an ellipse"
            where, descriptions = f"{place}: region {name}", shape.text[:1] or classes or [""]
            labels += [SourceLabel(where, each, box, True, rotation, fault=fault) for each in descriptions]
        image = address.rpartition("?d=")[2] if "?d=" in address else urlsplit(address).path
        return SourceRecord(unquote(image), labels, size)

    return read_each(json_records(source, _StudioTask), read)


def _region_box(shape: _StudioRegion) -> tuple[Box, Rotation | None]:
    """Return a region's box in shares of the image, and how it is turned.

    A result's ``image_rotation`` turns only the labeller's view, and leaves these numbers as they are.
    """
    x, y, rotation = shape.x, shape.y, None
    if shape.points:
        xs, ys = zip(*shape.points, strict=True)
        x1, y1, x2, y2 = min(xs), min(ys), max(xs), max(ys)
    elif shape.radiusX:
        x1, y1, x2, y2 = x - shape.radiusX, y - shape.radiusY, x + shape.radiusX, y + shape.radiusY
        rotation = Rotation(shape.rotation, ellipse=True)
    else:
        (x1, x2), (y1, y2) = sorted((x, x + shape.width)), sorted((y, y + shape.height))
        rotation = Rotation(shape.rotation, pivot=(shape.width < 0, shape.height < 0))  # About x and y.
    return (x1 / 100, y1 / 100, x2 / 100, y2 / 100), rotation
