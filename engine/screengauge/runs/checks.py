"""The header and the rows of a run whose every row must hit."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from screengauge.protocol import Declaration
from screengauge.runs.header import Header, new_header, stack_of
from screengauge.runs.rows import ROW


def checks_header(
    suite: str,
    paths: tuple[str, ...],
    inputs: bytes,
    declared: Declaration | None = None,
    folder: Path = Path(),
    **fields: Any,
) -> Header:
    """Make a header. The gate needs a row of each of ``paths``, and ``inputs`` is what was checked against.

    ``fields`` are others of ``Header``, such as ``agent`` for the agent's settings.
    """
    digest, stack = hashlib.sha256(inputs).hexdigest(), stack_of(declared or Declaration())
    fields = {"agent": {}, "corpus_digest": digest, "labels_digest": digest} | fields
    return new_header(suite, folder, stack, paths=paths, absolute=True, **fields)


def check_rows(checks: Iterable[dict[str, object]]) -> pl.DataFrame:
    """Make rows of checks, each with a ``path``, a ``target``, an ``outcome`` and its reason as ``reply``."""
    return pl.DataFrame(list(checks), ROW).with_columns(
        frame="target", trial=pl.lit(0, pl.Int32), absent=False
    )
