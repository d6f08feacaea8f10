"""A predictions file, matched to a corpus's targets."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
from msgspec import UNSET

from screengauge.corpus.batches import TableBuilder, duplicate_ids, read_records
from screengauge.corpus.editing import read_lines
from screengauge.corpus.labels import Labels, read_labels
from screengauge.corpus.plain_predictions import read_plain_predictions
from screengauge.corpus.schema import Prediction
from screengauge.corpus.spellings import name_keys
from screengauge.errors import MOST_PROBLEMS_SHOWN, InputError, Problem, shortened
from screengauge.json_lines import MAX_LINE_BYTES

_NO_POINT = (np.nan, np.nan)
_IMAGE_SUFFIX = r"\.(png|jpe?g|webp|bmp|tiff?)$"


def read_predictions(file: Path, fields: Mapping[str, str] | None = None) -> pl.DataFrame:
    """Read ``line``, ``target``, ``x``, ``y``, ``reply``, ``unreadable``, and ``pointed``.

    The last says whether the row gives a point. A file that is not our own JSON Lines, or whose ``fields``
    are named, has the further columns of ``read_log``.
    """
    if not file.is_file():
        raise InputError(f"{file} does not exist; predictions are JSON Lines, JSON, CSV, or a run folder")
    if fields or not _is_our_own(file):
        from screengauge.corpus.result_logs import read_log  # Its imports would slow the usual case.

        table = read_log(file, fields or {})
    else:
        table = _read_our_own(file)
    if table.is_empty():
        raise InputError(f"{file} holds no predictions")
    return table


def _is_our_own(file: Path) -> bool:
    """Tell from its first line whether the file is JSON Lines with our field names, or is meant to be."""
    with file.open("rb") as stream:
        head = stream.read(2**16) + stream.readline(MAX_LINE_BYTES)
    first = head.removeprefix(b"\xef\xbb\xbf").lstrip().partition(b"\n")[0].strip()
    try:
        names = {name.strip().lower() for name in msgspec.json.decode(first, type=dict[str, msgspec.Raw])}
    except (msgspec.DecodeError, ValueError, RecursionError):
        return first.startswith(b'{"target"') or (file.suffix == ".jsonl" and not first.startswith(b"["))
    return "target" in names and bool(names & {"point", "reply"} or not names & {"x", "pred", "raw_response"})


def _read_our_own(file: Path) -> pl.DataFrame:
    problems: list[Problem] = []
    if (table := read_plain_predictions(file)) is None:
        table = _read_any_form(file, problems)
    unanswered = table.filter(~pl.col("pointed") & pl.col("reply").is_null())
    cause = 'a prediction needs "point": [x, y] or "reply": "text"; a null point abstains'
    problems += [(line, cause) for line in unanswered["line"].head(MOST_PROBLEMS_SHOWN + 1)]
    problems += duplicate_ids(table, "target", "target")
    if problems:
        raise InputError.listing(file, problems)
    return table.with_columns(unreadable=False)


def _read_any_form(file: Path, problems: list[Problem]) -> pl.DataFrame:
    columns = TableBuilder()
    for lines, records, _ in read_records(file, Prediction, "prediction", problems):
        columns.array("line", lines)
        columns.texts("target", [record.target for record in records])
        columns.numbers(("x", "y"), [record.point or _NO_POINT for record in records])
        pointed = bytes([record.point is not UNSET for record in records])
        columns.array("pointed", np.frombuffer(pointed, np.bool_))
        # A null reply is a model that said nothing, which is a bad reply and not a bad file.
        columns.texts("reply", [None if record.reply is UNSET else record.reply or "" for record in records])
    return columns.table()


def for_each_target(predictions: pl.DataFrame, file: Path, labels: Labels) -> pl.DataFrame:
    """Return a row for each of the corpus's targets, in order. ``line`` is null where none was predicted."""
    if "place" in predictions.columns:
        predictions = _with_targets(predictions, file, labels)
    targets = labels.targets.select("target")
    if targets["target"].equals(predictions["target"]):
        return predictions
    matched = targets.join(predictions, on="target", how="left", maintain_order="left")
    if matched["line"].count() < len(predictions):  # A prediction for another split is no fault.
        unknown = predictions.join(_all_splits(labels).select("target"), on="target", how="anti")
        _refuse(
            unknown.sort("line"), file, pl.format("no target '{}' in {}", "target", pl.lit(str(labels.file)))
        )
    return matched


def _all_splits(labels: Labels) -> pl.DataFrame:
    return (labels if labels.split is None else read_labels(labels.file)).targets


def _with_targets(log: pl.DataFrame, file: Path, labels: Labels) -> pl.DataFrame:
    """Fill in each row's ``target``: as it is given, or by the row's id, or by its image and description."""
    if not log["target"].count():
        known = _all_splits(labels)
        ids_fit = log["id"].is_in(known["target"].implode()).fill_null(False).all()
        if log["image"].count() and log["description"].count() and not ids_fit:
            log = _matched_by_question(log, file, known, labels.file)
        elif log["id"].count():
            log = log.with_columns(target="id")
        else:
            raise InputError(
                f"{file}: no field says which target a row is for; name one with --fields target=NAME, "
                "or two with --fields image=NAME,description=NAME"
            )
    _refuse(log.filter(pl.col("target").is_null()), file, pl.lit("it names no target"))
    if log["target"].n_unique() < len(log):
        marked = log.with_columns(first=pl.col("place").first().over("target"))
        cause = pl.format("duplicate target id '{}', first used at {}", "target", "first")
        _refuse(marked.filter(~pl.col("target").is_first_distinct()), file, cause)
    return log.drop("id", "image", "description")


def _matched_by_question(log: pl.DataFrame, file: Path, known: pl.DataFrame, corpus: Path) -> pl.DataFrame:
    """Match rows to targets by the description and the image's name. Its folder settles a tie.

    Targets that are still alike take the rows in their order.
    """
    images = {
        line.labels.id: line.fields.get("source_image", line.labels.image) for line in read_lines(corpus)
    }
    image = pl.col("frame").replace_strict({id_: str(name) for id_, name in images.items()})
    targets, rows = known.select("target", "description", image=image), log.with_columns(target=None)
    matches = pl.DataFrame(schema={"line": log.schema["line"], "target": pl.String})
    for parts in (2, 1):
        path = name_keys(pl.col("image")).str.replace(_IMAGE_SUFFIX, "").str.replace_all(r"\\", "/")
        name = path.str.split("/").list.tail(parts).list.join("/")
        question = pl.concat_str(name, name_keys(pl.col("description")), separator="\n").alias("question")
        turn = pl.int_range(pl.len()).over("question").alias("turn")
        asked, answered = (
            table.join(matches, on=key, how="anti", maintain_order="left")
            .select(key, question)
            .with_columns(turn)
            for table, key in ((targets, "target"), (rows, "line"))
        )
        matches = pl.concat([matches, answered.join(asked, on=["question", "turn"]).select("line", "target")])
    log = log.drop("target").join(matches, on="line", how="left", maintain_order="left")
    what = pl.col("description").fill_null(""), pl.col("image").fill_null(""), pl.lit(str(corpus))
    cause = pl.format("no target '{}' on the image {} is left in {}", *what)
    _refuse(log.filter(pl.col("target").is_null()), file, cause)
    return log


def _refuse(rows: pl.DataFrame, file: Path, cause: pl.Expr) -> None:
    """Raise an error that lists these rows, if there are any."""
    place = "place" if "place" in rows.columns else pl.format("{}:{}", pl.lit(str(file)), "line")
    if not rows.is_empty():
        faults = rows.head(MOST_PROBLEMS_SHOWN + 1).select(pl.format("{}: {}", place, cause)).to_series()
        raise InputError("\n".join(shortened(faults.to_list(), MOST_PROBLEMS_SHOWN, "... and more")))
