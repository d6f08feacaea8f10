"""Make a corpus from records of any format. Nothing is written until all of it is known to be sound."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from screengauge.corpus.editing import Fields, encoded, name_key, new_folder, safe_file_name
from screengauge.corpus.formats import benchmarks, csv_table, detections
from screengauge.corpus.formats.image_finder import ImageFinder
from screengauge.corpus.formats.records import (
    BoxFormat,
    ExifRule,
    SourceLabel,
    SourceRecord,
    fault_list,
    files_in,
)
from screengauge.corpus.formats.rotation import enclosing_box
from screengauge.corpus.formats.source_images import SourceImage, measure_images
from screengauge.corpus.label_checks import has_area
from screengauge.corpus.labels import read_labels
from screengauge.corpus.near_duplicates import near_duplicates
from screengauge.corpus.regions import EdgeRule
from screengauge.corpus.schema import MOST_COORDINATE, Manifest
from screengauge.errors import ImageError, InputError
from screengauge.geometry import FrameBox, Size


class Format(NamedTuple):
    read: Callable[[Path, BoxFormat | None], Iterator[SourceRecord]]
    suffixes: tuple[str, ...]
    """The suffixes of its label files. With none, it reads the whole source for itself."""
    edges: EdgeRule = "half-open"
    by_class: bool = False
    """Whether a frame's labels with one description are one target."""
    exif: ExifRule | None = None
    """What its tools do with EXIF rotation, where they agree."""


_JSON = (".json", ".jsonl")
FORMATS = {
    "screenspot": Format(benchmarks.screenspot, _JSON, "inclusive"),
    "screenspot-pro": Format(benchmarks.screenspot_pro, _JSON, "inclusive"),
    "osworld-g": Format(benchmarks.osworld_g, _JSON, "inclusive"),
    "mmbench-gui": Format(benchmarks.mmbench_gui, _JSON, "inclusive"),
    "csv": Format(csv_table.table, (".csv", ".tsv")),
    "coco": Format(detections.coco, _JSON, by_class=True, exif="apply"),
    "voc": Format(detections.voc, (".xml",), by_class=True, exif="apply"),
    "yolo": Format(detections.yolo, (), by_class=True, exif="apply"),
    "label-studio": Format(detections.label_studio, _JSON, by_class=True, exif="apply"),
}
_SUSPECT_SHARE = 0.2
_SLIGHT_OVERHANG_PX = 8
_EXIF_NOTES = {
    "apply": "Images turned upright by their EXIF rotation: {:,}. "
    "If the labels are for the stored pixels, give --exif ignore.",
    "ignore": "Images whose EXIF rotation was ignored, as the labels are for the stored pixels: {:,}. "
    "If they are not, give --exif apply.",
}


@dataclass(frozen=True)
class ImportOptions:
    images: Path | None = None
    box_format: BoxFormat | None = None
    size: Size | None = None
    game: str | None = None
    no_images: bool = False
    skip_bad: bool = False
    reviewed: bool = False
    exif: ExifRule | None = None


@dataclass
class _ImportLog:
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clipped: int = 0
    far_outside: int = 0
    boxes: int = 0


def import_corpus(name: str, source: Path, out: Path, options: ImportOptions, threads: int) -> Iterator[str]:
    """Write the labels in ``source`` as a corpus in ``out``, and yield what the user should know."""
    form, log = FORMATS[name], _ImportLog()
    with new_folder(out) as folder, ThreadPoolExecutor(threads) as pool:
        if not (found := _gather_images(form, source, options, log)):
            raise InputError(f"{source} holds no labels in the {name} format")
        frames = measure_images(found, options.exif, form.exif, pool)
        log.faults += [frame.fault for frame in frames if frame.fault]
        if missing := [frame.record.image for frame in frames if not (frame.file or frame.fault)]:
            if options.no_images:
                yield "No image is imported, so the corpus is only for score."
            elif len(missing) == len(frames):
                yield "It has no images, so the corpus is only for score. If there are some, give --images."
            else:
                log.faults += [f"image {image} is missing" for image in missing]
                frames = [frame for frame in frames if frame.file]
        if unsized := [frame.record.image for frame in frames if not (frame.fault or frame.record.size)]:
            cause = "these images are missing; give --images, or --size"
            if options.no_images:
                cause = "--no-images reads none from these images; leave it out, or give --size"
            raise InputError(f"{source} gives no image sizes, and {cause}:\n{fault_list(unsized)}")
        frames = [frame for frame in frames if not frame.fault]
        lines = list(_lines(frames, name, options, log))
        if log.far_outside > _SUSPECT_SHARE * log.boxes > 1 and not options.box_format:
            raise InputError(
                f"{source}: {log.far_outside:,} of {log.boxes:,} boxes are empty or reach far outside "
                f"their images, so they are probably not in {name}'s usual form; give --box-format"
            )
        if log.faults and not (options.skip_bad and lines):
            remedy = "--skip-bad leaves these out" if lines else "mend these first"
            if missing and not options.no_images:
                remedy += ", and --no-images imports all labels for score"
            raise InputError(f"{fault_list(log.faults)}\nNothing was imported; {remedy}.")
        (folder / "frames.jsonl").write_bytes(b"".join(map(encoded, lines)))
        manifest = Manifest(edges=form.edges, notes=(f"Imported from {source.absolute().name}, as {name}.",))
        (folder / "manifest.json").write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        if problems := read_labels(folder).problems:
            faults = [f"{source}: image {lines[line - 1]['id']}: {cause}" for line, cause in problems]
            raise InputError(fault_list(faults))
        list(pool.map(SourceImage.copy_to, frames, [folder / line["image"] for line in lines]))
    yield from dict.fromkeys(log.notes)
    if log.faults:
        yield f"Left out:\n{fault_list(log.faults)}"
    for rule, count in Counter(frame.exif for frame in frames if frame.exif).items():
        yield _EXIF_NOTES[rule].format(count)
    if log.clipped:
        yield f"Boxes clipped to their image: {log.clipped:,}"
    targets = sum(len(line["targets"]) for line in lines)
    yield f"Imported {targets:,} targets on {len(lines):,} frames into {out}."


def _gather_images(form: Format, source: Path, options: ImportOptions, log: _ImportLog) -> list[SourceImage]:
    """Return each image once, with the labels of every record that names it."""
    finder, frames = ImageFinder(source, options.images), dict[object, SourceImage]()
    for labels in files_in(source, *form.suffixes) if form.suffixes else [source]:
        for record in form.read(labels, options.box_format):
            log.notes += record.notes
            if record.fault:
                frames[record.fault] = SourceImage(record, fault=record.fault)
                continue
            frame = SourceImage(replace(record, labels=[]))
            path = Path(record.image.replace("\\", "/").casefold())
            try:
                names = [] if options.no_images else filter(None, (record.likelier_image, record.image))
                frame.file = next(filter(None, (finder.find(name, labels) for name in names)), None)
            except ImageError as error:
                frame.fault = str(error)
            if frame.file is None:
                frame.record = replace(frame.record, size=record.size or options.size)
            # Two detection files may each have their own 1.png. A benchmark's files share one set.
            frame = frames.setdefault(frame.file or (labels if form.by_class else None, path), frame)
            if Path(frame.record.image.replace("\\", "/").casefold()).parent != path.parent:
                frame.fault = f"{frame.file} could be {frame.record.image} or {record.image}"
            frame.record.labels.extend(record.labels)
    return list(frames.values())


def _lines(frames: list[SourceImage], name: str, options: ImportOptions, log: _ImportLog) -> Iterator[Fields]:
    spellings: dict[tuple[str, str], str] = {}

    def spelt(noun: str, text: str) -> str:
        return spellings.setdefault((noun, name_key(text)), text.strip())

    ids = _distinct(safe_file_name(_stem(frame.record.image)) for frame in frames)
    named = dict(zip(ids, frames, strict=True))
    duplicates = near_duplicates((id_, each.cells) for id_, each in named.items() if each.cells is not None)
    for id_, frame in named.items():
        record = frame.record
        targets, elements = _labels(id_, record, FORMATS[name], log)
        for target in targets:
            if "kind" in target:
                target["kind"] = spelt("kind", target["kind"])
        yield {
            "id": id_,
            "image": f"images/{id_}{frame.suffix}",
            "size": record.size,
            "game": spelt("game", options.game or record.game or name),
            "session": spelt("session", record.session or id_),
            "scene_class": spelt("class", record.scene_class or "screen"),
            **({"duplicate_of": duplicates[id_]} if id_ in duplicates else {}),
            **({"elements": elements} if elements else {}),
            "source_image": record.image,
            "labelled_by": f"whoever made the imported {name} labels",
            "privacy_reviewed": options.reviewed,
            "targets": targets,
        }


def _labels(
    frame: str, record: SourceRecord, form: Format, log: _ImportLog
) -> tuple[list[Fields], list[Fields]]:
    elements: list[Fields] = []
    targets: dict[object, Fields] = {}
    for number, label in enumerate(record.labels):
        assert record.size is not None
        try:
            shape = _shape(label, Size(*record.size), log)
        except ValueError as error:
            log.faults.append(f"{label.place}: {error}")
            continue
        description = label.description.strip()
        key = description if form.by_class else number
        if label.element:
            elements.append(shape | {"role": label.description})
        elif key in targets:
            targets[key].setdefault("boxes", []).append(shape["box"])
        else:
            named = {"id": label.id or f"{frame}-{len(targets) + 1}", "description": description}
            targets[key] = named | shape | ({"kind": label.kind} if (label.kind or "").strip() else {})
    return list(targets.values()), elements


def _shape(label: SourceLabel, size: Size, log: _ImportLog) -> Fields:
    if label.fault or not label.description.strip():
        raise ValueError(label.fault or "it has no description or class")
    if not all(abs(value) <= MOST_COORDINATE for corner in label.polygon or () for value in corner):
        raise ValueError(f"its polygon has a corner beyond {MOST_COORDINATE:,.0f} pixels")
    if label.polygon and not has_area(label.polygon, (0, 0, *size)):
        raise ValueError(f"its polygon has no area inside the {size} image")
    if label.box is None:
        return {"polygon": label.polygon} if label.polygon else {"absent": True}
    scales = size * 2 if label.unit else (1,) * 4
    box = FrameBox(*(value * scale for value, scale in zip(label.box, scales, strict=True)))
    if label.rotation and label.rotation.degrees and not box.empty:
        box = enclosing_box(box, label.rotation)
    box = FrameBox(*(round(value, 4) for value in box))
    clipped = box.clipped(size)
    # A box within the first pixel is in shares of the image, and was taken for pixels.
    bad = clipped.empty or not all(map(math.isfinite, box)) or max(box) < 1.5
    slack = clipped.widened(_SLIGHT_OVERHANG_PX)
    log.boxes += 1
    log.far_outside += bad or box.joined(slack) != slack
    if bad:
        shown = list(map(_int_if_whole, box))
        raise ValueError(f"its box {shown} is empty, or outside the {size} image; is --box-format right?")
    log.clipped += clipped != box
    return {"box": list(map(_int_if_whole, clipped))}


def _int_if_whole(value: float) -> float:
    return int(value) if float(value).is_integer() else value


def _stem(image: str) -> str:
    path = Path(image.replace("\\", "/"))
    return path.stem if path.suffix.lower() in detections.IMAGE_SUFFIXES else path.name


def _distinct(names: Iterator[str]) -> Iterator[str]:
    """Number the names that repeat, in any case. A safe name has no dot, so a numbered one is new."""
    counts: Counter[str] = Counter()
    for name in names:
        counts[name.casefold()] += 1
        yield name if counts[name.casefold()] == 1 else f"{name}.{counts[name.casefold()]}"
