"""Make a corpus from records of any format. Nothing is written until all of it is known to be sound."""

import shlex
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from screengauge.corpus.editing import Fields, encoded, new_folder
from screengauge.corpus.formats import benchmarks, csv_table
from screengauge.corpus.formats.bare_images import bare_images
from screengauge.corpus.formats.coco import coco
from screengauge.corpus.formats.cvat import cvat
from screengauge.corpus.formats.frame_lines import LineMaker
from screengauge.corpus.formats.gathering import ImportLog, gather_images, read_source
from screengauge.corpus.formats.image_finder import ImageFinder
from screengauge.corpus.formats.label_studio import label_studio
from screengauge.corpus.formats.labelme import labelme
from screengauge.corpus.formats.records import BoxFormat, ExifRule, Format, fault_list
from screengauge.corpus.formats.source_images import SourceImage, measure_images
from screengauge.corpus.formats.voc import voc
from screengauge.corpus.formats.yolo import yolo
from screengauge.corpus.labels import read_labels
from screengauge.corpus.schema import Manifest
from screengauge.errors import InputError, first_few
from screengauge.geometry import Size

_JSON = (".json", ".jsonl")
FORMATS = {
    "screenspot": Format(benchmarks.screenspot, (), "inclusive"),
    "screenspot-pro": Format(benchmarks.screenspot_pro, (), "inclusive"),
    "osworld-g": Format(benchmarks.osworld_g, (), "inclusive"),
    "mmbench-gui": Format(benchmarks.mmbench_gui, (), "inclusive"),
    "ui-vision": Format(benchmarks.ui_vision, (), "inclusive"),
    "csv": Format(csv_table.table, (".csv", ".tsv")),
    "coco": Format(coco, _JSON, by_class=True, exif="apply"),
    "voc": Format(voc, (".xml",), by_class=True, exif="apply", fixed_boxes=True),
    "yolo": Format(yolo, (), by_class=True, exif="apply", fixed_boxes=True),
    "label-studio": Format(label_studio, _JSON, by_class=True, exif="apply", fixed_boxes=True),
    "labelme": Format(labelme, (".json",), by_class=True, exif="apply", fixed_boxes=True),
    "cvat": Format(cvat, (".xml",), by_class=True, exif="apply", fixed_boxes=True),
    "images": Format(bare_images, (), exif="apply", labelled=False, fixed_boxes=True),
}
_SUSPECT_SHARE = 0.2
_FEW_BAD_BOXES = 4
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
    only: frozenset[str] | None = None
    """The images to take, as the source names them, if not all."""


def import_corpus(name: str, source: Path, out: Path, options: ImportOptions, threads: int) -> Iterator[str]:
    """Write the labels in ``source`` as a corpus in ``out``, and yield what the user should know."""
    form, log = FORMATS[name], ImportLog()
    with new_folder(out) as folder, ThreadPoolExecutor(threads) as pool:
        finder = None if options.no_images else ImageFinder(source, options.images)
        records, scratch = read_source(name, form, source, options.box_format), folder / "unpacked"
        if (only := options.only) is not None:
            records = (record for record in records if record.image in only)
        if not (found := gather_images(records, form.by_class, finder, scratch, log)):
            raise InputError(fault_list(log.faults) or f"{source} holds no labels in the {name} format")
        frames = measure_images(found, options.exif, form.exif, pool)
        log.faults += filter(None, map(SourceImage.named_fault, frames))
        missing = [frame.record.image for frame in frames if not (frame.file or frame.fault)]
        if missing and options.no_images:
            yield "No image is imported, so the corpus is only for score."
        elif len(missing) == len(frames):
            yield "It has no images, so the corpus is only for score. If there are some, give --images."
        elif missing:
            log.faults += [f"image {image} is missing" for image in missing]
            frames = [frame for frame in frames if frame.file]
        frames = _sized([frame for frame in frames if not frame.fault], source, options, log)
        made = list(LineMaker(frames, form.by_class, log).lines(options.game, name))
        frames, lines = [frame for frame, _ in made], [line for _, line in made]
        refuse_wrong_box_format(source, log, options.box_format, options.skip_bad)
        usable = any(line["targets"] or "elements" in line or not form.labelled for line in lines)
        if log.faults and not (options.skip_bad and usable):
            remedy = "--skip-bad leaves these out" if usable else "mend these first"
            if missing and not options.no_images:
                remedy += ", and --no-images imports all labels for score"
            raise InputError(f"{fault_list(log.faults)}\nNothing was imported; {remedy}.")
        _write_labels(folder, lines, name, source, options.reviewed)
        list(pool.map(SourceImage.copy_to, frames, [folder / line["image"] for line in lines]))
        shutil.rmtree(scratch, ignore_errors=True)
    yield from log.notes
    if log.faults:
        yield f"Left out:\n{fault_list(log.faults)}"
    for rule, count in Counter(frame.exif for frame in frames if frame.exif).items():
        yield _EXIF_NOTES[rule].format(count)
    if log.clipped:
        yield f"Boxes clipped to their image: {log.clipped:,}"
    targets = [target for line in lines for target in line["targets"]]
    if attributes := _attribute_names([*lines, *targets]):
        yield f"Attributes, by which results can be broken down: {first_few(attributes)}"
    if form.labelled:
        yield f"Imported {len(targets):,} targets on {len(lines):,} frames into {out}."
    else:
        command = f"screengauge corpus label {shlex.quote(str(out))}"
        yield f"Imported {len(lines):,} frames into {out}. Label them with: {command}"


def refuse_wrong_box_format(source: Path, log: ImportLog, given: BoxFormat | None, skip_bad: bool) -> None:
    """Refuse a set with so many bad boxes that those which look sound are probably misread too."""
    few = skip_bad and log.far_outside <= min(_FEW_BAD_BOXES, log.boxes / 2)
    if log.far_outside > _SUSPECT_SHARE * log.boxes > 1 and not given and not few:
        raise InputError(
            f"{source}: {log.far_outside:,} of {log.boxes:,} boxes are empty or reach far outside "
            "their images, so they are probably not in this format's usual form; give --box-format"
        )


def _sized(
    frames: list[SourceImage], source: Path, options: ImportOptions, log: ImportLog
) -> list[SourceImage]:
    """Give ``--size`` to the frames that have no size. Without it, those few that have none are faults."""
    unsized = [frame for frame in frames if frame.record.size is None]
    if options.size:
        for frame in unsized:
            frame.record = replace(frame.record, size=options.size)
    elif unsized and len(unsized) == len(frames):
        cause = "these images are missing; give --images, or --size"
        if options.no_images:
            cause = "--no-images reads none from these images; leave it out, or give --size"
        names = fault_list([frame.record.image for frame in unsized])
        raise InputError(f"{source} gives no image sizes, and {cause}:\n{names}")
    else:
        log.faults += [
            f"{each.record.file}: {each.record.image} has no size; give --size" for each in unsized
        ]
    return [frame for frame in frames if frame.record.size]


def _write_labels(folder: Path, lines: list[Fields], name: str, source: Path, reviewed: bool) -> None:
    form = FORMATS[name]
    credit = {"labelled_by": f"whoever made the imported {name} labels"} if form.labelled else {}
    with (folder / "frames.jsonl").open("wb") as stream:
        stream.writelines(encoded(line | credit | {"privacy_reviewed": reviewed}) for line in lines)
    manifest = Manifest(edges=form.edges, notes=(f"Imported from {source.absolute().name}, as {name}.",))
    (folder / "manifest.json").write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    if problems := read_labels(folder).problems:
        faults = [f"{source}: image {lines[line - 1]['id']}: {cause}" for line, cause in problems]
        raise InputError(fault_list(faults))


def _attribute_names(owners: Iterable[Fields]) -> list[str]:
    return list(dict.fromkeys(name for owner in owners for name in owner.get("attributes", ())))
