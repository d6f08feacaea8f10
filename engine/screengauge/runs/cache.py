"""Whole runs in the store, so that an unchanged rerun starts no worker."""

import msgspec
import polars as pl

from screengauge.runs.folder import Run, as_parquet
from screengauge.runs.header import Header
from screengauge.store import Store


def keep_run(store: Store, key: str, run: Run) -> None:
    if "error" not in run.rows["outcome"]:
        store.put(f"runs/{key}", msgspec.json.encode(run.header) + b"\n" + as_parquet(run.rows))


def kept_run(store: Store, key: str) -> Run | None:
    if (data := store.get(f"runs/{key}")) is None:
        return None
    header, _, rows = data.partition(b"\n")
    return Run(msgspec.json.decode(header, type=Header), pl.read_parquet(rows))
