"""A predictions file, matched to a corpus's targets."""

from pathlib import Path

import numpy as np
import polars as pl
from msgspec import UNSET

from screengauge.corpus.batches import TableBuilder, duplicate_ids, read_records
from screengauge.corpus.labels import Labels, read_labels
from screengauge.corpus.schema import Prediction
from screengauge.errors import MOST_PROBLEMS_SHOWN, InputError, Problem

_NO_POINT = (np.nan, np.nan)


def read_predictions(file: Path) -> pl.DataFrame:
    """Read ``line``, ``target``, ``x``, ``y``, ``reply``, and ``pointed``: whether ``point`` is there."""
    if not file.is_file():
        raise InputError(f"{file} does not exist; predictions are a JSON Lines file, or a run folder")
    problems: list[Problem] = []
    columns = TableBuilder()
    for lines, records, _ in read_records(file, Prediction, "prediction", problems):
        columns.array("line", lines)
        columns.texts("target", [record.target for record in records])
        columns.numbers(("x", "y"), [record.point or _NO_POINT for record in records])
        pointed = bytes([record.point is not UNSET for record in records])
        columns.array("pointed", np.frombuffer(pointed, np.bool_))
        # A null reply is a model that said nothing, which is a bad reply and not a bad file.
        columns.texts("reply", [None if record.reply is UNSET else record.reply or "" for record in records])
    table = columns.table()
    unanswered = table.filter(~pl.col("pointed") & pl.col("reply").is_null())
    cause = 'a prediction needs "point": [x, y] or "reply": "text"; a null point abstains'
    problems += [(line, cause) for line in unanswered["line"].head(MOST_PROBLEMS_SHOWN + 1)]
    problems += duplicate_ids(table, "target", "target")
    if problems:
        raise InputError.listing(file, problems)
    if table.is_empty():
        raise InputError(f"{file} holds no predictions")
    return table


def for_each_target(predictions: pl.DataFrame, file: Path, labels: Labels) -> pl.DataFrame:
    """Return a row for each of the corpus's targets, in order. ``line`` is null where none was predicted."""
    targets = labels.targets.select("target")
    if targets["target"].equals(predictions["target"]):
        return predictions
    matched = targets.join(predictions, on="target", how="left", maintain_order="left")
    if matched["line"].count() < len(predictions):
        unknown = predictions.join(targets, on="target", how="anti").sort("line").select("line", "target")
        if labels.split is not None:  # A prediction for another split is no fault.
            unknown = unknown.join(read_labels(labels.file).targets.select("target"), on="target", how="anti")
        if rows := unknown.head(MOST_PROBLEMS_SHOWN + 1).rows():
            problems = [(line, f"no target {name!r} in {labels.file}") for line, name in rows]
            raise InputError.listing(file, problems)
    return matched
