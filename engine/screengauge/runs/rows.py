"""The rows of a run: one for each target, path and trial. Every suite has the same columns."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, get_args

import msgspec
import polars as pl

from screengauge.protocol import PATHS, Mark
from screengauge.redaction import HIDDEN, known_secrets

Outcome = Literal["hit", "miss", "not_proposed", "bad_reply", "abstained", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

KEY = ["frame", "target", "path", "trial"]
PERCEPTION_PATHS = ("text", "text_precision", "elements", "precision", "scene_class")
TASKS = "tasks"
"""The path of an episode's row, whose task is its frame, its target and its session."""
PAIRED_BY_FRAME = ("text_precision", "precision")
"""Their rows are the agent's own lines and marks, which two runs do not share."""
_PATH_ORDER = (*PATHS, *PERCEPTION_PATHS)

ROW = pl.Schema(
    {
        "target": pl.String(),
        "frame": pl.String(),
        "game": pl.String(),
        "session": pl.String(),
        "cluster": pl.String(),
        "scene_class": pl.String(),
        "kind": pl.String(),
        "description": pl.String(),
        "absent": pl.Boolean(),
        "path": pl.String(),
        "trial": pl.Int32(),
        "outcome": pl.String(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "proposed": pl.Boolean(),
        "marks": pl.Int32(),
        "reply": pl.String(),
        "shown_width": pl.Int32(),
        "shown_height": pl.Int32(),
        "prompt_tokens": pl.Int64(),
        "completion_tokens": pl.Int64(),
        "latency_ms": pl.Float64(),
        "server": pl.String(),
        **dict.fromkeys(("x1", "y1", "x2", "y2"), pl.Float64()),
        "edits": pl.Int32(),
        "characters": pl.Int32(),
        "frame_marks": pl.String(),
        "image_sha256": pl.String(),
        "shape": pl.String(),
        "cached_tokens": pl.Int64(),
        "reasoning_tokens": pl.Int64(),
        "dollars": pl.Float64(),
        "reused": pl.String(),
        "attributes": pl.String(),
        "control": pl.String(),
        "view_number": pl.Int32(),
        "steps": pl.Int32(),
        "seconds": pl.Float64(),
        "ended": pl.String(),
    }
)
OPTIONAL_COLUMNS = ROW.names()[ROW.names().index("image_sha256") :]
"""A stored run may lack these. New columns go after them."""
ATTRIBUTE_COLUMNS = ("attributes", "control", "view_number")
"""They follow the corpus, and may change in a run that has finished."""


def frame_noun(paths: Collection[str]) -> str:
    """Say what the ``frame`` of these paths' rows is."""
    return "task" if TASKS in paths else "frame"


def in_order(paths: Collection[str]) -> list[str]:
    return [path for path in _PATH_ORDER if path in paths] + sorted(set(paths) - set(_PATH_ORDER))


def packed_marks(marks: Iterable[Mark]) -> str:
    """Encode marks for ``frame_marks``, which one row of each frame has: each is a number and a box."""
    return msgspec.json.encode([(mark.number, *map(round, mark.box)) for mark in marks]).decode()


def with_clusters(
    rows: pl.DataFrame, duplicates: Mapping[str, str], sessions: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """Set the ``cluster`` of each frame that nearly repeats another to that one's session.

    ``sessions`` is by frame, for rows that are only a shard's.
    """
    if not duplicates:
        return rows
    sessions = sessions or dict(rows.select("frame", "session").unique().iter_rows())
    moved = {frame: sessions[original] for frame, original in _originals(duplicates, sessions).items()}
    cluster = pl.col("frame").replace_strict(moved, default=None, return_dtype=pl.String)
    return rows.with_columns(cluster=pl.when(cluster != pl.col("session")).then(cluster))


def _originals(duplicates: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    """Follow each chain of repeats to its last frame that is known. A ring ends where it was entered."""
    originals: dict[str, str] = {}
    for frame in sorted(duplicates):
        chain, last = set(), frame
        while last not in originals and last not in chain and duplicates.get(last) in known:
            chain.add(last)
            last = duplicates[last]
        originals |= dict.fromkeys(chain, originals.get(last, last))
    return originals


def clustered_with(rows: pl.DataFrame) -> dict[str, str]:
    """Undo ``with_clusters``: give, for each frame that joined another session, a frame of that session."""
    frames = rows.select("frame", "session", "cluster").unique("frame").sort("frame")
    hosts = frames.sort(pl.col("cluster").is_not_null(), maintain_order=True).unique("session", keep="first")
    moved = frames.join(hosts.select(cluster="session", host="frame"), on="cluster")
    return dict(moved.select("frame", "host").iter_rows())


def by_cluster(rows: pl.DataFrame) -> pl.DataFrame:
    """Put each row's cluster in ``session``, as the statistics take it."""
    return rows.with_columns(session=pl.coalesce("cluster", "session")) if rows["cluster"].count() else rows


def with_scrubbed_replies(rows: pl.DataFrame) -> pl.DataFrame:
    """Take known credentials out of the replies. An answer keeps plain words, since it may be read again."""
    if not known_secrets():
        return rows
    error, answer = (
        pl.col("reply").str.replace_many(secrets, [HIDDEN], leftmost=True) if secrets else pl.col("reply")
        for secrets in (known_secrets(), known_secrets(words=False))
    )
    return rows.with_columns(reply=pl.when(outcome="error").then(error).otherwise(answer))


def as_rows(table: pl.DataFrame) -> pl.DataFrame:
    """Select exactly the columns of a row. One that ``table`` lacks is null."""
    return table.select(
        (pl.col(name) if name in table.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in ROW.items()
    )


def scored_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out the scene class, if the agent never gave one."""
    scenes = pl.col("path") == "scene_class"
    if rows.select((scenes & pl.col("outcome").is_in(["hit", "miss"])).any()).item():
        return rows
    return rows.filter(~scenes)
