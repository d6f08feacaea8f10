"""Records of any format in, a corpus out. Nothing is written until all of it is known to be sound."""

import math
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from screengauge.corpus.editing import Fields, encoded, new_folder, plain_name
from screengauge.corpus.formats import benchmarks, detections
from screengauge.corpus.formats.finding import Finder
from screengauge.corpus.formats.records import BoxFormat, Label, Record, files_in, listed
from screengauge.corpus.label_checks import has_area
from screengauge.corpus.labels import read_labels
from screengauge.corpus.likeness import Miniature, miniature, near_duplicates
from screengauge.corpus.regions import EdgeRule
from screengauge.corpus.schema import MOST_COORDINATE, Manifest
from screengauge.errors import ImageError, InputError
from screengauge.geometry import FrameBox, Size
from screengauge.images import StoredFrame


class Format(NamedTuple):
    read: Callable[[Path, BoxFormat | None], Iterator[Record]]
    suffixes: tuple[str, ...]
    """Of its label files. With none, it reads the whole source for itself."""
    edges: EdgeRule = "half-open"
    by_class: bool = False
    """Whether a frame's labels with one description are one target."""


_JSON = (".json", ".jsonl")
FORMATS = {
    "screenspot": Format(benchmarks.screenspot, _JSON, "inclusive"),
    "screenspot-pro": Format(benchmarks.screenspot_pro, _JSON, "inclusive"),
    "osworld-g": Format(benchmarks.osworld_g, _JSON, "inclusive"),
    "mmbench-gui": Format(benchmarks.mmbench_gui, _JSON, "inclusive"),
    "csv": Format(benchmarks.table, (".csv", ".tsv")),
    "coco": Format(detections.coco, _JSON, by_class=True),
    "voc": Format(detections.voc, (".xml",), by_class=True),
    "yolo": Format(detections.yolo, (), by_class=True),
    "label-studio": Format(detections.label_studio, _JSON, by_class=True),
}
_SUSPECT_SHARE = 0.2
_SLIGHT_PX = 8


@dataclass(frozen=True)
class Options:
    images: Path | None = None
    box_format: BoxFormat | None = None
    size: Size | None = None
    game: str | None = None
    no_images: bool = False
    skip_bad: bool = False
    reviewed: bool = False


@dataclass
class _Frame:
    record: Record
    file: Path | None = None
    cells: Miniature | None = None
    fault: str | None = None


@dataclass
class _Tally:
    faults: list[str] = field(default_factory=list)
    clipped: int = 0
    far_outside: int = 0
    boxes: int = 0


def import_corpus(name: str, source: Path, out: Path, options: Options, threads: int) -> Iterator[str]:
    """Yields what the user should know."""
    form = FORMATS[name]
    with new_folder(out) as folder:
        if not (found := _gathered(form, source, options)):
            raise InputError(f"{source} holds no labels in the {name} format")
        with ThreadPoolExecutor(threads) as pool:
            frames = list(pool.map(lambda frame: _measured(frame, options), found))
        tally = _Tally([frame.fault for frame in frames if frame.fault])
        if missing := [frame.record.image for frame in frames if not (frame.file or frame.fault)]:
            if len(missing) == len(frames):
                yield "It has no images, so the corpus is only for score. If there are some, give --images."
            else:
                tally.faults += [f"image {image} is missing" for image in missing]
                frames = [frame for frame in frames if frame.file]
        if unsized := [frame.record.image for frame in frames if not (frame.fault or frame.record.size)]:
            raise InputError(
                f"{source} gives no image sizes, and these images are missing; "
                f"give --images, or --size:\n{listed(unsized)}"
            )
        lines = list(_lines([frame for frame in frames if not frame.fault], name, options, tally, folder))
        if tally.far_outside > _SUSPECT_SHARE * tally.boxes > 1 and not options.box_format:
            raise InputError(
                f"{source}: {tally.far_outside:,} of {tally.boxes:,} boxes are empty or reach far outside "
                f"their images, so they are probably not in {name}'s usual form; give --box-format"
            )
        if tally.faults and not (options.skip_bad and lines):
            remedy = "--skip-bad leaves these out" + ", and --no-images imports all labels for score" * bool(
                missing
            )
            raise InputError(f"{listed(tally.faults)}\nNothing was imported; {remedy}.")
        (folder / "frames.jsonl").write_bytes(b"".join(map(encoded, lines)))
        manifest = Manifest(edges=form.edges, notes=(f"Imported from {source.absolute().name}, as {name}.",))
        (folder / "manifest.json").write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        if problems := read_labels(folder).problems:
            raise InputError(
                listed([f"{source}: image {lines[line - 1]['id']}: {cause}" for line, cause in problems])
            )
    yield from [f"Left out:\n{listed(tally.faults)}"] * bool(tally.faults)
    yield from [f"Boxes clipped to their image: {tally.clipped:,}"] * bool(tally.clipped)
    targets = sum(len(line["targets"]) for line in lines)
    yield f"Imported {targets:,} targets on {len(lines):,} frames into {out}."


def _gathered(form: Format, source: Path, options: Options) -> list[_Frame]:
    """One for each image, with the labels of every record that names it."""
    finder, frames = Finder(source, options.images), dict[object, _Frame]()
    for labels in files_in(source, *form.suffixes) if form.suffixes else [source]:
        for record in form.read(labels, options.box_format):
            frame, path = _Frame(replace(record, labels=[])), Path(record.image.replace("\\", "/").casefold())
            try:
                names = [] if options.no_images else filter(None, (record.likelier_image, record.image))
                frame.file = next(filter(None, (finder.find(name, labels) for name in names)), None)
            except ImageError as error:
                frame.fault = str(error)
            # Two detection files may each have their own 1.png. A benchmark's files share one set.
            frame = frames.setdefault(frame.file or (labels if form.by_class else None, path), frame)
            if Path(frame.record.image.replace("\\", "/").casefold()).parent != path.parent:
                frame.fault = f"{frame.file} could be {frame.record.image} or {record.image}"
            frame.record.labels.extend(record.labels)
    return list(frames.values())


def _measured(frame: _Frame, options: Options) -> _Frame:
    record = frame.record
    if frame.file is None or frame.fault:
        return replace(frame, record=replace(record, size=record.size or options.size))
    try:
        image = StoredFrame(frame.file)
        if record.size and record.size != image.size:
            raise ImageError(
                f"image {frame.file} is {image.size}, but its labels are for {Size(*record.size)}"
            )
        return _Frame(replace(record, size=image.size), frame.file, miniature(image.pixels))
    except ImageError as error:
        return _Frame(record, fault=str(error))


def _lines(
    frames: list[_Frame], name: str, options: Options, tally: _Tally, folder: Path
) -> Iterator[Fields]:
    spellings: dict[tuple[str, str], str] = {}

    def spelt(noun: str, text: str) -> str:
        return spellings.setdefault((noun, unicodedata.normalize("NFKC", text).lower().strip()), text.strip())

    ids = list(_distinct(plain_name(_stem(frame.record.image)) for frame in frames))
    duplicates = near_duplicates(
        (id_, f.cells) for id_, f in zip(ids, frames, strict=True) if f.cells is not None
    )
    for id_, frame in zip(ids, frames, strict=True):
        record, image = frame.record, f"images/{id_}{(frame.file or Path(frame.record.image)).suffix.lower()}"
        if frame.file:
            (folder / "images").mkdir(exist_ok=True)
            shutil.copyfile(frame.file, folder / image)
        targets, elements = _labels(id_, record, FORMATS[name], tally)
        yield {
            "id": id_,
            "image": image,
            "size": record.size,
            "game": spelt("game", options.game or record.game or name),
            "session": spelt("session", record.session or id_),
            "scene_class": spelt("class", record.scene_class or "screen"),
            **({"duplicate_of": duplicates[id_]} if id_ in duplicates else {}),
            **({"elements": elements} if elements else {}),
            "source_image": record.image,
            "labelled_by": f"whoever made the imported {name} labels",
            "privacy_reviewed": options.reviewed,
            "targets": [
                each | {"kind": spelt("kind", each["kind"])} if "kind" in each else each for each in targets
            ],
        }


def _labels(frame: str, record: Record, form: Format, tally: _Tally) -> tuple[list[Fields], list[Fields]]:
    elements: list[Fields] = []
    targets: dict[object, Fields] = {}
    for number, label in enumerate(record.labels):
        assert record.size is not None
        try:
            shape = _shape(label, Size(*record.size), tally)
        except ValueError as error:
            tally.faults.append(f"{label.place}: {error}")
            continue
        key = label.description.strip() if form.by_class else number
        if label.element:
            elements.append(shape | {"role": label.description})
        elif key in targets:
            targets[key].setdefault("boxes", []).append(shape["box"])
        else:
            named = {
                "id": label.id or f"{frame}-{len(targets) + 1}",
                "description": label.description.strip(),
            }
            targets[key] = named | shape | ({"kind": label.kind} if (label.kind or "").strip() else {})
    return list(targets.values()), elements


def _shape(label: Label, size: Size, tally: _Tally) -> Fields:
    if label.fault or not label.description.strip():
        raise ValueError(label.fault or "it has no description or class")
    if not all(abs(value) <= MOST_COORDINATE for corner in label.polygon or () for value in corner):
        raise ValueError(f"its polygon has a corner beyond {MOST_COORDINATE:,.0f} pixels")
    if label.polygon and not has_area(label.polygon, (0, 0, *size)):
        raise ValueError(f"its polygon has no area inside the {size} image")
    if label.box is None:
        return {"polygon": label.polygon} if label.polygon else {"absent": True}
    scales = size * 2 if label.unit else (1,) * 4
    box = FrameBox(*(round(value * scale, 4) for value, scale in zip(label.box, scales, strict=True)))
    clipped = box.clipped(size)
    bad = clipped.empty or not all(map(math.isfinite, box))
    tally.boxes += 1
    # A box within the first pixel is in shares of the image, and was taken for pixels.
    tally.far_outside += bad or max(box) < 1.5 or box.joined(slack := clipped.widened(_SLIGHT_PX)) != slack
    if bad or max(box) < 1.5:
        raise ValueError(
            f"its box {[*map(_neat, box)]} is empty, or outside the {size} image; is --box-format right?"
        )
    tally.clipped += clipped != box
    return {"box": list(map(_neat, clipped))}


def _neat(value: float) -> float:
    return int(value) if float(value).is_integer() else value


def _stem(image: str) -> str:
    path = Path(image.replace("\\", "/"))
    return path.stem if path.suffix.lower() in detections.IMAGE_SUFFIXES else path.name


def _distinct(names: Iterator[str]) -> Iterator[str]:
    """Even where files' names ignore case. A plain name has no dot, so a numbered one is no other's."""
    counts: Counter[str] = Counter()
    for name in names:
        counts[name.casefold()] += 1
        yield name if counts[name.casefold()] == 1 else f"{name}.{counts[name.casefold()]}"
