"""A faster reader for the commonest predictions files. It gives what the usual one would, or declines.

polars does not hold the interpreter's lock, so the labels can be read meanwhile.
"""

from pathlib import Path

import polars as pl

from screengauge.corpus.schema import LONGEST_NAME
from screengauge.json_lines import MAX_FILE_BYTES, MAX_LINE_BYTES

_NUMBER = r"-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,20})?"
_ESCAPE = r'\\["\\/bfnrt]|\\u(?:[0-9a-cA-CefEF][0-9a-fA-F]|[dD][0-7])[0-9a-fA-F]{2}'
"""Any but half of a surrogate pair."""
_TEXT = rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"'
_LINE = rf'\{{"target": ?{_TEXT}, ?(?:"point": ?(?:\[{_NUMBER}, ?{_NUMBER}\]|null)|"reply": ?{_TEXT})\}}'
_FIELDS = pl.Schema({"target": pl.String(), "point": pl.List(pl.Float64), "reply": pl.String()})


def read_plain_predictions(file: Path) -> pl.DataFrame | None:
    """Read a file in which every line is a target, then a point or a reply, and nothing else."""
    if file.stat().st_size > MAX_FILE_BYTES or not _is_plain(data := file.read_bytes()):
        return None
    table = pl.read_ndjson(data, schema=_FIELDS)
    name_fits = pl.col("target").str.len_chars().is_between(1, LONGEST_NAME)
    line_fits = pl.col("reply").str.len_bytes().fill_null(0) < MAX_LINE_BYTES // 8  # A byte may take six.
    if not table.select((name_fits & line_fits).all()).item():
        return None
    return table.select(
        "target",
        "reply",
        line=pl.int_range(1, pl.len() + 1),
        x=pl.col("point").list.first(),
        y=pl.col("point").list.last(),
        pointed=pl.col("reply").is_null(),
    ).rechunk()


def _is_plain(data: bytes) -> bool:
    try:
        text = pl.Series([data]).cast(pl.String)
    except (pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):  # It is not UTF-8.
        return False
    return bool(text.str.contains(rf"\A{_LINE}(?:\r?\n{_LINE})*(?:\r?\n)?\z").item())
