"""Read ``frames.jsonl`` and check everything that needs no image."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import msgspec
import numpy as np

from screengauge.corpus.schema import FORMAT_VERSION, Box, LabelledFrame, Manifest
from screengauge.errors import CorpusError
from screengauge.geometry import FrameBox, Size

MAX_LINE_BYTES = 16 * 2**20

T = TypeVar("T")


@dataclass(frozen=True)
class Labels:
    file: Path
    frames: dict[int, LabelledFrame]
    """By line number. A line that could not be read is left out."""
    problems: list[tuple[int, str]]
    """Line number and cause."""


def read_labels(location: Path) -> Labels:
    """``location`` is the corpus folder, or the labels file in it."""
    file = location if location.is_file() else location / "frames.jsonl"
    if not file.is_file():
        raise CorpusError([f"{file} does not exist; a corpus is a folder with frames.jsonl and its images"])
    _check_manifest(file.with_name("manifest.json"))
    labels = Labels(file, {}, [])
    names = _Names()
    with file.open("rb") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise CorpusError([f"{file}:{number}: the line is over the limit of 16 MiB"])
            try:
                text = line.decode("utf-8-sig")
            except UnicodeDecodeError as error:
                raise CorpusError([f"{file}:{number}: not UTF-8 text; save the file as UTF-8"]) from error
            if not text.strip():
                continue
            try:
                frame = labels.frames[number] = _parse(text, LabelledFrame)
            except ValueError as error:
                labels.problems.append((number, f"not a frame, one JSON object a line: {error}"))
                continue
            causes = [*names.problems(frame, number), *_shape_problems(frame)]
            labels.problems.extend((number, cause) for cause in causes)
    return labels


def _parse(text: str, kind: type[T]) -> T:
    try:
        return msgspec.convert(_lower_keys(msgspec.json.decode(text)), kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from error


def _lower_keys(value: object) -> object:
    """Unknown fields are allowed, so "Kind" would otherwise be dropped without a word."""
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if isinstance(value, dict):
        return {key.strip().lower(): _lower_keys(item) for key, item in value.items()}
    return value


def _check_manifest(file: Path) -> None:
    if not file.exists():
        return
    try:
        version = _parse(file.read_text("utf-8-sig"), Manifest).format_version
    except ValueError as error:
        raise CorpusError([f"{file}: {error}"]) from error
    if version > FORMAT_VERSION:
        raise CorpusError([f"{file}: format {version} is newer than {FORMAT_VERSION}; upgrade screengauge"])


class _Names:
    """The ids and group names seen so far, each with its line."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, str], int] = {}
        self._spellings: dict[tuple[str, str], tuple[str, int]] = {}

    def problems(self, frame: LabelledFrame, line: int) -> Iterator[str]:
        for subject, name in [("frame", frame.id), *(("target", target.id) for target in frame.targets)]:
            if (subject, name) in self._ids:
                yield f"duplicate {subject} id {name!r}, first used on line {self._ids[subject, name]}"
            self._ids.setdefault((subject, name), line)
        groups = [("game", frame.game), ("session", frame.session), ("scene_class", frame.scene_class)]
        groups += [("kind", target.kind) for target in frame.targets if target.kind]
        # Two spellings of one session would count as two, and narrow every interval.
        for field, name in dict.fromkeys(groups):
            folded = unicodedata.normalize("NFKC", name).casefold().strip()
            first, first_line = self._spellings.setdefault((field, folded), (name, line))
            if first != name:
                yield (
                    f"{field} {name!r} differs from {first!r} on line {first_line} only in case, spacing "
                    "or accent encoding; spell them alike, or name them apart"
                )


def _shape_problems(frame: LabelledFrame) -> Iterator[str]:
    size = Size(*frame.size)
    for target in frame.targets:
        yield from _box_problems(f"target {target.id!r}", target.box, size)
        if target.polygon:
            corners = np.array(target.polygon, np.float32)
            x1, y1, x2, y2 = target.box
            outline = np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], np.float32)
            if cv2.intersectConvexConvex(cv2.convexHull(corners), outline)[0] <= 0:
                yield f"target {target.id!r}: its polygon has no area inside its box"
    for label in frame.texts:
        yield from _box_problems(f"text {label.text!r}", label.box, size)


def _box_problems(subject: str, corners: Box, size: Size) -> Iterator[str]:
    box = FrameBox(*corners)
    if box.clipped(size).empty:
        cause = "is empty" if box.empty else f"is wholly outside the {size} frame"
        shown = ", ".join(f"{value:g}" for value in box)
        yield f"{subject}: box [{shown}] {cause}; a box is [x1, y1, x2, y2] in frame pixels"
