"""The rows, frames and pictures that the page's script draws, within a size that stays quick to open."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from screengauge.corpus.labels import read_labels
from screengauge.corpus.loading import image_path
from screengauge.corpus.schema import LabelledFrame
from screengauge.errors import InputError
from screengauge.report.page.pictures import pictures
from screengauge.report.page.templates import script_data
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run
from screengauge.runs.rows import in_order
from screengauge.stats.paired import unit_of
from screengauge.stats.perception import given
from screengauge.stats.rates import HIT

MOST_ROWS = 20_000
_ROW_BYTES, _PICTURE_BYTES, _MARK_BYTES = 9_000_000, 12_000_000, 1_500_000
_LONGEST_TEXT = 4000
_TEXTS = ("target", "description", "reply", "reply_before")
_COLUMNS = (
    *("frame", "game", "scene_class", "kind", "path", "outcome", "change", "before", "absent"),
    *("x", "y", "x_before", "y_before", "x1", "y1", "x2", "y2"),
)


@dataclass(frozen=True)
class Gallery:
    data: str
    """JSON that is safe inside a script element."""
    notes: list[str]


def gallery(run: Run, before: Side | None, corpus: Path) -> Gallery:
    rows, notes = _most_telling_first(run, before), []
    if len(rows) > MOST_ROWS:
        notes.append(
            f"The gallery holds {MOST_ROWS:,} of the {len(rows):,} rows, changes and failures first."
        )
        rows = rows.head(MOST_ROWS)
    try:
        folder, labelled = _labelled(corpus, run)
    except InputError as error:
        folder, labelled = corpus, {}
        notes.append(f"There are no pictures: {error}. Name the corpus with --corpus.")
    wanted = [labelled[name] for name in rows["frame"].unique(maintain_order=True) if name in labelled]
    images = pictures({frame.id: image_path(folder, frame) for frame in wanted}, _PICTURE_BYTES)
    if len(images) < len(wanted):
        notes.append(
            f"{len(images):,} of {len(wanted):,} frames have a picture; the rest did not fit or did not load."
        )
    marks = dict(run.rows.select("frame", "frame_marks").drop_nulls().iter_rows())
    frames, spent = {}, 0
    for frame in (frame for frame in wanted if frame.id in images):
        shapes = {t.id: (t.polygon, t.boxes) for t in frame.targets if t.polygon or t.boxes}
        drawn = msgspec.json.encode(
            {"marks": msgspec.json.decode(marks.get(frame.id, "[]")), "shapes": shapes}
        )
        spent += len(drawn)
        frames[frame.id] = {
            "size": frame.size,
            "image": images[frame.id],
            "drawn": msgspec.Raw(drawn if spent <= _MARK_BYTES else b"{}"),
        }
    return Gallery(script_data({"rows": msgspec.Raw(_fitted(rows)), "frames": frames}).decode(), notes)


def _most_telling_first(run: Run, before: Side | None) -> pl.DataFrame:
    """Losses, then failures, then gains; and within each, the games take turns."""
    rows = unit_of(given(run.rows))
    nothing = {
        "change": pl.String,
        "before": pl.String,
        "reply_before": pl.String,
        "x_before": pl.Float64,
        "y_before": pl.Float64,
    }
    if before:
        outcomes = before.outcomes.filter(pl.col("path") != "precision").group_by("path", "unit")
        was = outcomes.agg(was=HIT.mean(), before=pl.col("outcome").unique().sort().str.join(", "))
        moved = HIT.mean().over("path", "unit") - pl.col("was")
        change = pl.when(moved < 0).then(pl.lit("lost")).when(moved > 0).then(pl.lit("gained"))
        rows = rows.join(was, on=["path", "unit"], how="left").with_columns(change=change)
    if before and before.run:
        answers = before.run.rows.filter(pl.col("path") != "precision").select(
            "path", "target", "trial", "x", "y", "reply"
        )
        rows = rows.join(answers, on=["path", "target", "trial"], how="left", suffix="_before")
    rows = rows.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in nothing.items() if name not in rows.columns
    )
    rank = (
        pl.when(pl.col("change") == "lost")
        .then(0)
        .when(~HIT)
        .then(1)
        .when(pl.col("change") == "gained")
        .then(2)
        .otherwise(3)
    )
    paths = pl.col("path").cast(pl.Enum(in_order(set(rows["path"].unique()))))
    ranked = rows.sort("frame", "target", paths, "trial").with_columns(rank=rank)
    return ranked.sort("rank", pl.arange(pl.len()).over("rank", "game"), "game")


def _labelled(corpus: Path, run: Run) -> tuple[Path, dict[str, LabelledFrame]]:
    by_line: dict[int, LabelledFrame] = {}
    labels = read_labels(corpus, by_line)
    if labels.digest != run.header.labels_digest:
        raise InputError(f"{labels.file} is not the file that this run was measured on")
    return labels.file.parent, {frame.id: frame for frame in by_line.values()}


def _fitted(rows: pl.DataFrame) -> bytes:
    """The rows as columns, with the longest texts cut until all fit."""
    rows, longest = rows.select(*_COLUMNS, *_TEXTS).with_columns(pl.selectors.float().round(1)), _LONGEST_TEXT
    while True:
        texts = pl.col(_TEXTS)
        cut = rows.with_columns(
            pl.when(texts.str.len_chars() > longest).then(texts.str.head(longest) + "\u2026").otherwise(texts)
        )
        data = script_data(cut.to_dict(as_series=False))
        if len(data) <= _ROW_BYTES or longest < 16:
            return data
        longest = int(longest * min(_ROW_BYTES / len(data), 0.7))
