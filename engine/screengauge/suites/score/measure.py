"""Score a file of predictions, a result log, or a run's stored replies. No model is called."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from screengauge.agents.conventions.catalogue import CONVENTIONS, ConventionSettings
from screengauge.agents.conventions.reasoning import CUT_OFF
from screengauge.agents.conventions.tables import locate, read_places
from screengauge.corpus.labels import Labels, read_labels
from screengauge.corpus.predictions import for_each_target, read_predictions
from screengauge.corpus.regions import EDGE_RULES
from screengauge.errors import InputError, UsageError
from screengauge.options import one_of
from screengauge.protocol import Declaration
from screengauge.runs.folder import read_run
from screengauge.runs.header import Stack, new_header, stack_of
from screengauge.runs.rows import clustered_with, with_clusters
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.suites.grounding.findings import findings_of
from screengauge.suites.grounding.hits import judge
from screengauge.suites.inputs import check_by, edge_rule
from screengauge.suites.score.logged_verdicts import disagreements, likeliest_rule, mention_disagreements
from screengauge.suites.score.options import LOG_LABELS, ScoreOptions

_CARRIED = (
    *("trial", "shown_width", "shown_height", "prompt_tokens", "completion_tokens", "server"),
    *("image_sha256", "cached_tokens", "reasoning_tokens", "dollars"),
)


@dataclass(frozen=True)
class _Source:
    file: Path
    predictions: pl.DataFrame
    reading: ConventionSettings
    stack: Stack
    agent: dict[str, object]
    trials: int = 1
    duplicates: dict[str, str] = field(default_factory=dict)
    """By frame, one that it is clustered with. Only a run, which read the images, knows any."""


def measure(options: ScoreOptions, run: RunWriter) -> Measurement:
    corpus, location, split = Path(options.corpus), Path(options.predictions or options.corpus), options.split
    if location.resolve() == run.folder.resolve():
        raise UsageError(f"--out: {options.out} is the run being rescored; give another folder")
    try:
        reading = msgspec.convert(
            {name: getattr(options, name) for name in ConventionSettings.__struct_fields__},
            ConventionSettings,
        )
    except msgspec.ValidationError as error:
        raise UsageError(str(error)) from error
    if options.convention is not None:
        reading.chosen_convention()
    log_labels = None
    # Parsing JSON holds the interpreter's lock and polars does not, so the two share the cores.
    with ThreadPoolExecutor(1) as background:
        if options.scores_a_log:
            edges = one_of("--edges", options.edges, EDGE_RULES) if options.edges else None
            logged, log_labels = _from_log(options, reading)
            (corpus := run.scratch / LOG_LABELS).write_bytes(log_labels)
            read = background.submit(lambda: logged)
        elif options.box_format:
            raise UsageError("--box-format is for a result log that is scored alone, with no corpus")
        else:
            edges = edge_rule(options.edges, corpus)
            if location.is_dir():
                read = background.submit(_from_run, location, reading)
            else:
                read = background.submit(_from_file, location, options, reading)
        placed = background.submit(lambda: _with_places(read.result()))
        digest = background.submit(lambda: _sha256(read.result().file))
        labels, source = read_labels(corpus, split=split), read.result()
        if labels.problems:
            raise InputError.listing(labels.file, labels.problems)
        check_by(options.by, labels)
        labels.mention_clipping(options.say)
        matching = background.submit(lambda: _each_trial(source, placed.result(), labels))
        unlike = disagreements(labels, answers := matching.result())
        edges = edges or likeliest_rule(unlike)
        mention_disagreements(unlike, edges, options.say)
        rows = with_clusters(judge(labels, answers, edges), source.duplicates | labels.duplicates)
        del matching, answers
    agent = source.agent | msgspec.to_builtins(source.reading) | {"sha256": digest.result()}
    fields: dict[str, Any] = {"paths": ("direct",), "edges": edges, "trials": source.trials, "agent": agent}
    fields |= {"split": split, "corpus_digest": labels.digest, "labels_digest": labels.digest}
    home = labels.file.parent if log_labels is None else run.folder / LOG_LABELS
    yield new_header("grounding", home, source.stack, **fields)
    if log_labels is not None:
        yield Attachment(LOG_LABELS, log_labels)
    yield Finished(rows, findings_of(rows, labels, edges))


def _from_file(file: Path, options: ScoreOptions, reading: ConventionSettings) -> _Source:
    fields = _named_fields(options)
    predictions = read_predictions(file, fields).with_columns(
        shown_width=pl.lit(None, pl.Int32), shown_height=pl.lit(None, pl.Int32), failed=False, trial=0
    )
    agent: dict[str, object] = {"kind": "predictions", **({"fields": fields} if fields else {})}
    return _Source(file, predictions, reading, stack_of(Declaration()), agent)


def _named_fields(options: ScoreOptions) -> dict[str, str]:
    if not options.fields:
        return {}
    from screengauge.corpus.log_fields import parse_fields

    return parse_fields(options.fields)


def _from_log(options: ScoreOptions, reading: ConventionSettings) -> tuple[_Source, bytes]:
    """Read a result log's answers, and its labels as the lines of a corpus."""
    from screengauge.corpus.formats.records import BOX_FORMATS
    from screengauge.corpus.log_labels import labels_in_log

    if not (file := Path(options.corpus)).is_file():
        what = "is a folder; give PREDICTIONS after the corpus" if file.exists() else "does not exist"
        raise UsageError(f"{file} {what}")
    form = one_of("--box-format", options.box_format, BOX_FORMATS) if options.box_format else None
    labels = labels_in_log(file, _named_fields(options), form)
    source = _from_file(file, options, reading)
    if not labels.sized and not source.predictions["pointed"].all():
        raise InputError(
            f"{file} gives no image sizes, which reading a reply needs; add size=NAME to --fields, "
            "or import the benchmark and give that corpus before the log"
        )
    predictions = source.predictions.with_columns(target=pl.Series(labels.targets))
    return replace(source, predictions=predictions), labels.lines


def _from_run(folder: Path, reading: ConventionSettings) -> _Source:
    run = read_run(folder)
    rows = run.rows.filter(path="direct")
    if rows.is_empty():
        raise InputError(f"{folder} has no rows of the path direct, the only one that can be rescored")
    if reading.convention is None:
        own = {
            name: getattr(reading, name) or run.header.agent.get(name) for name in reading.__struct_fields__
        }
        reading = msgspec.convert(own, ConventionSettings)
    elif rows["shown_width"].is_null().all():
        raise UsageError(f"the answers in {folder} are points, not replies, so no convention applies to them")
    # A stored run may have a reply that was cut off as a bad one, which is no fault of the model's.
    failed = (pl.col("outcome") == "error") | pl.col("reply").str.ends_with(CUT_OFF).fill_null(False)
    pointed = pl.col("shown_width").is_null()
    predictions = rows.with_row_index("line", 1).select(
        "line", "target", "x", "y", "reply", *_CARRIED, asked="description",
        failed=failed, pointed=pointed, unreadable=pointed & (pl.col("outcome") == "bad_reply"),
    )  # fmt: skip
    return _Source(
        folder / "rows.parquet",
        predictions,
        reading,
        run.header,
        {"kind": "rescored", "of": run.header.agent},
        run.header.trials,
        clustered_with(run.rows),
    )


def _with_places(source: _Source) -> pl.DataFrame:
    """Add the place that each reply names. A point is one already."""
    table = source.predictions
    replies = table.select(pl.when(~pl.col("pointed")).then("reply")).to_series()
    if replies.count() and source.reading.convention is None:
        first = table.filter(pointed=False).row(0, named=True)
        place = first.get("place", f"{source.file}:{first['line']}")
        raise UsageError(f"{place}: a reply needs --convention; there are: {', '.join(CONVENTIONS)}")
    nowhere = (pl.col("x") < 0) & (pl.col("y") < 0)
    table = table.with_columns(pl.when(~nowhere).then(pl.col("x", "y")))
    convention = source.reading.chosen_convention() if replies.count() else None
    return table.hstack(read_places(replies, convention.span)) if convention else table


def _each_trial(source: _Source, predictions: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    trials = (
        [predictions.filter(trial=i) for i in range(source.trials)] if source.trials > 1 else [predictions]
    )
    return pl.concat(_answers(source, each, labels).with_columns(trial=i) for i, each in enumerate(trials))


def _answers(source: _Source, predictions: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    table = for_each_target(predictions, source.file, labels)
    if "asked" in table.columns and (changed := table["asked"] != labels.targets["description"]).any():
        raise InputError(
            f"target {table.filter(changed)['target'][0]!r} has another description in {labels.file} than "
            f"the one that {source.file.parent} was asked; measure the agent again"
        )
    table = table.hstack(labels.targets.select("index", "width", "height"))
    missing, to_read = pl.col("line").is_null(), ~pl.col("pointed")
    if "readable" in table.columns and (convention := source.reading.chosen_convention()):
        sides = {
            f"shown_{side}": pl.when(to_read).then(pl.coalesce(f"shown_{side}", side))
            for side in ("width", "height")
        }
        table = table.with_columns(
            **sides, unreadable=pl.when(to_read).then(~pl.col("readable")).otherwise("unreadable")
        )
        read = locate(table, convention)
        table = table.with_columns(
            pl.when(to_read).then(read[axis]).otherwise(axis).alias(axis) for axis in "xy"
        )
    return table.with_columns(
        path=pl.lit("direct"),
        failed=missing | pl.col("failed"),
        reply=pl.when(missing).then(pl.lit("no prediction")).otherwise(pl.col("reply").fill_null("")),
    ).drop("line", "target", "width", "height")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
