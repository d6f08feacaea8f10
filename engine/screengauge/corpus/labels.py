"""``frames.jsonl`` as tables. Nothing here needs an image."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from screengauge.corpus.label_checks import CORNERS, box_problems, name_problems, shape_problems
from screengauge.corpus.records import number_columns, parse, read_records
from screengauge.corpus.regions import Regions
from screengauge.corpus.schema import FORMAT_VERSION, LabelledFrame, Manifest, Target
from screengauge.errors import InputError, Problem

_NO_BOX = (np.nan,) * 4


@dataclass(frozen=True)
class Labels:
    file: Path
    targets: pl.DataFrame
    """One row a target, with its frame's fields. A target is known by its ``index`` here."""
    shaped: dict[int, Target]
    """The targets that have a polygon or several boxes, by index."""
    digest: str
    """Of the labels: not of line order, or how the JSON was written."""
    problems: list[Problem]

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.targets, self.shaped)

    @property
    def overhanging(self) -> int:
        """How many target boxes reach past their frame. Only the part inside can be hit."""
        x1, y1, x2, y2 = map(pl.col, CORNERS)
        return int(
            self.targets.select(
                ((x1 < 0) | (y1 < 0) | (x2 > pl.col("width")) | (y2 > pl.col("height"))).sum()
            ).item()
        )


def read_labels(location: Path, keep: dict[int, LabelledFrame] | None = None) -> Labels:
    """``location`` is the corpus folder, or the labels file in it. ``keep`` is given each line's frame."""
    file = location if location.is_file() else location / "frames.jsonl"
    if not file.is_file():
        raise InputError(f"{file} does not exist; a corpus is a folder with frames.jsonl and its images")
    _check_manifest(file.with_name("manifest.json"))
    problems: list[Problem] = []
    shaped: dict[int, Target] = {}
    no_frames, no_targets, _ = _tables(np.zeros(0, np.int64), [])
    frame_parts, target_parts, count, digest = [no_frames], [no_targets], 0, 0
    encode = msgspec.json.Encoder().encode
    for lines, frames in read_records(file, LabelledFrame, "frame", problems):
        frame_part, target_part, targets = _tables(lines, frames)
        frame_parts.append(frame_part)
        target_parts.append(target_part)
        shaped |= {i: target for i, target in enumerate(targets, count) if target.polygon or target.boxes}
        count += len(targets)
        digest += sum(map(xxhash.xxh3_128_intdigest, map(encode, frames)))
        texts = [
            (lines[i], label.text, *frame.size, *label.box)
            for i, frame in enumerate(frames)
            if frame.texts
            for label in frame.texts
        ]
        problems += box_problems("text", texts)
        if keep is not None:
            keep.update(zip(lines.tolist(), frames, strict=True))
    table = pl.concat(target_parts).with_row_index()
    problems += name_problems(pl.concat(frame_parts), table)
    problems += shape_problems(table, shaped)
    return Labels(file, table, shaped, f"{digest % 2**128:032x}", problems)


def _tables(
    lines: NDArray[np.int64], frames: list[LabelledFrame]
) -> tuple[pl.DataFrame, pl.DataFrame, list[Target]]:
    targets = [target for frame in frames for target in frame.targets]
    frame_table = pl.DataFrame(
        {
            "line": lines,
            "frame": pl.Series([frame.id for frame in frames], dtype=pl.String),
            "game": pl.Series([frame.game for frame in frames], dtype=pl.String),
            "session": pl.Series([frame.session for frame in frames], dtype=pl.String),
            "scene_class": pl.Series([frame.scene_class for frame in frames], dtype=pl.String),
            **number_columns(("width", "height"), [frame.size for frame in frames]),
        }
    )
    owners = np.repeat(np.arange(len(frames)), np.array([len(frame.targets) for frame in frames], np.int64))
    own = pl.DataFrame(
        {
            "target": pl.Series([target.id for target in targets], dtype=pl.String),
            "description": pl.Series([target.description for target in targets], dtype=pl.String),
            "kind": pl.Series([target.kind for target in targets], dtype=pl.String),
            "absent": pl.Series([target.absent for target in targets], dtype=pl.Boolean),
            **number_columns(CORNERS, [target.box or _NO_BOX for target in targets]),
        },
        nan_to_null=True,
    )
    return frame_table, frame_table[owners].hstack(own), targets


def _check_manifest(file: Path) -> None:
    if not file.exists():
        return
    try:
        version = parse(file.read_text("utf-8-sig"), Manifest).format_version
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{file}: format {version} is newer than {FORMAT_VERSION}; upgrade screengauge")
