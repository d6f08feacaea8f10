"""Predictions made elsewhere, or a run's stored replies, in; run folder out. No model is called."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from screengauge.agents.conventions.catalogue import CONVENTIONS, ConventionSettings
from screengauge.agents.conventions.reading import locate
from screengauge.agents.conventions.syntax import read_places
from screengauge.contract import Declaration
from screengauge.corpus.labels import Labels
from screengauge.corpus.predictions import for_each_target, read_predictions
from screengauge.corpus.regions import EdgeRule
from screengauge.errors import InputError, UsageError
from screengauge.runs.folder import Run, open_run, read_run
from screengauge.runs.header import Stack, new_header, stack_of
from screengauge.suites.grounding.findings import findings_of
from screengauge.suites.grounding.judging import judge

_CARRIED = ("shown_width", "shown_height", "prompt_tokens", "completion_tokens", "server")


@dataclass(frozen=True)
class _Source:
    file: Path
    predictions: pl.DataFrame
    reading: ConventionSettings
    stack: Stack
    agent: dict[str, object]


def score_predictions(
    labels: Labels, location: Path, out: Path, reading: ConventionSettings, edges: EdgeRule
) -> Run:
    if labels.targets.is_empty():
        raise InputError(f"{labels.file} has no targets; scoring needs at least one")
    source = _from_run(location, labels, reading) if location.is_dir() else _from_file(location, reading)
    with ThreadPoolExecutor(1) as background:
        digest = background.submit(_sha256, source.file)
        rows = judge(labels, _answers(source, labels), edges)
    agent = source.agent | msgspec.to_builtins(source.reading) | {"sha256": digest.result()}
    fields = {"paths": ("direct",), "edges": edges, "corpus_digest": labels.digest, "agent": agent}
    with open_run(out) as writer:
        writer.begin(new_header("grounding", labels.file.parent, source.stack, **fields))
        return writer.finish(rows, findings_of(rows, labels, edges))


def _from_file(file: Path, reading: ConventionSettings) -> _Source:
    predictions = read_predictions(file).with_columns(
        shown_width=pl.lit(None, pl.Int32),
        shown_height=pl.lit(None, pl.Int32),
        failed=False,
        unreadable=False,
    )
    return _Source(file, predictions, reading, stack_of(Declaration()), {"kind": "predictions"})


def _from_run(folder: Path, labels: Labels, reading: ConventionSettings) -> _Source:
    run = read_run(folder)
    rows = run.rows.filter(path="direct")
    if rows.is_empty():
        raise InputError(f"{folder} has no rows of the path direct, the only one that can be rescored")
    changed = rows.join(labels.targets, on="target").filter(
        pl.col("description") != pl.col("description_right")
    )
    if not changed.is_empty():
        raise InputError(
            f"target {changed['target'][0]!r} has another description in {labels.file} than the one that "
            f"{folder} was asked; measure the agent again"
        )
    if reading.convention is None:
        own = {
            name: getattr(reading, name) or run.header.agent.get(name) for name in reading.__struct_fields__
        }
        reading = msgspec.convert(own, ConventionSettings)
    elif rows["shown_width"].is_null().all():
        raise UsageError(f"the answers in {folder} are points, not replies, so no convention applies to them")
    failed, pointed = pl.col("outcome") == "error", pl.col("shown_width").is_null()
    predictions = rows.with_row_index("line", 1).select(
        "line", "target", "x", "y", "reply", *_CARRIED,
        failed=failed, pointed=pointed, unreadable=pointed & (pl.col("outcome") == "bad_reply"),
    )  # fmt: skip
    return _Source(
        folder / "rows.parquet",
        predictions,
        reading,
        run.header,
        {"kind": "rescored", "of": run.header.agent},
    )


def _answers(source: _Source, labels: Labels) -> pl.DataFrame:
    missing, to_read = pl.col("line").is_null(), ~pl.col("pointed")
    table = for_each_target(source.predictions, source.file, labels).drop("target")
    table = table.hstack(labels.targets.select("index", "width", "height"))
    nowhere = (pl.col("x") < 0) & (pl.col("y") < 0)
    table = table.with_columns(pl.when(~nowhere).then(pl.col("x", "y")))
    convention = source.reading.chosen_convention()
    if not (replies := table.filter(to_read)).is_empty():
        if convention is None:
            raise UsageError(
                f"{source.file}:{replies['line'].min()!s}: a reply needs --convention; "
                f"there are: {', '.join(CONVENTIONS)}"
            )
        places = replies.hstack(read_places(replies["reply"])).with_columns(
            shown_width=pl.coalesce("shown_width", pl.col("width").cast(pl.Int32)),
            shown_height=pl.coalesce("shown_height", pl.col("height").cast(pl.Int32)),
        )
        read = locate(places, convention).with_columns(unreadable=~pl.col("readable")).select(table.columns)
        table = table.filter(missing | ~to_read).merge_sorted(read, "index")
    return table.with_columns(
        path=pl.lit("direct"),
        failed=missing | pl.col("failed"),
        reply=pl.when(missing).then(pl.lit("no prediction")).otherwise(pl.col("reply").fill_null("")),
    ).drop("line", "width", "height")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
