"""A run on disk, and reading it.

``run.json`` comes first. Whole frames' rows then go to numbered files in ``parts/``, and when every
frame is there they become ``rows.parquet``. Files appear by rename, so a kill never leaves half of one.
"""

import io
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from screengauge.errors import NoVerdictError, RunFolderError
from screengauge.runs.header import FORMAT_VERSION, Header, header_without_secrets
from screengauge.runs.layout import HEADER, LOCK, PARTS, ROWS, VOID
from screengauge.runs.rows import OPTIONAL_COLUMNS, ROW, as_rows


@dataclass(frozen=True)
class Run:
    header: Header
    rows: pl.DataFrame


def is_all_errors(rows: pl.DataFrame) -> bool:
    """Say whether there are rows, and none of them measured anything."""
    return not rows.is_empty() and bool((rows["outcome"] == "error").all())


def as_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO(), compression_level=1)
    return buffer.getvalue()


def holds_run(folder: Path) -> bool:
    return (folder / HEADER).exists() or (folder / LOCK).exists()


def is_run_folder(folder: Path) -> bool:
    """Say whether a folder has a header of ours, damaged or not. Other programs write a run.json too."""
    return (folder / HEADER).is_file() and b'"format_version"' in (folder / HEADER).read_bytes()


def read_run(folder: Path) -> Run:
    run = read_shard(folder)
    if shard := run.header.shard:
        raise NoVerdictError(
            f"{folder} is only shard {shard}; join all {shard.of} first: screengauge merge SHARD... --out RUN"
        )
    return run


def read_shard(folder: Path) -> Run:
    """Read a finished folder, which may hold the whole run or a part of it."""
    if (folder / LOCK).exists() and not (folder / HEADER).exists():
        raise NoVerdictError(f"{folder} is a partial run, with no rows yet; repeat its command to finish it")
    if not (folder / HEADER).is_file():
        raise RunFolderError(f"{folder} is not a run folder: it has no {HEADER}")
    header = read_header(folder)
    if not (folder / ROWS).is_file():
        raise NoVerdictError(f"{folder} is a partial run; repeat its command to finish it")
    if (folder / VOID).exists():
        raise NoVerdictError(
            f"the last command to write to {folder} failed or is still running, and the rows there are an "
            f"earlier run's. Mend that command and repeat it, or delete {folder / VOID} to use them"
        )
    return Run(header, read_rows(folder / ROWS))


def stored_rows(folder: Path) -> list[pl.DataFrame]:
    """Read each table of rows in a folder, whether or not its run is finished."""
    return [read_rows(file) for file in (*folder.glob(ROWS), *folder.glob(f"{PARTS}/*.parquet"))]


def read_header(folder: Path) -> Header:
    file = folder / HEADER
    try:
        fields = msgspec.json.decode(file.read_text("utf-8-sig"), type=dict)
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise RunFolderError(
                f"{file}: format {version} is newer than {FORMAT_VERSION}; upgrade screengauge"
            )
        return header_without_secrets(msgspec.convert(fields, Header))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RunFolderError(f"{file} is not a run's header ({error})") from error


def read_rows(file: Path) -> pl.DataFrame:
    try:
        data = file.read_bytes()
        stored = pl.read_parquet_schema(data)
        schema = {name: kind for name, kind in ROW.items() if name in stored or name not in OPTIONAL_COLUMNS}
        return as_rows(pl.read_parquet(data, schema=schema))
    except pl.exceptions.PolarsError as error:
        raise RunFolderError(
            f"{file} is damaged; delete it and repeat the run's command to redo its rows"
        ) from error
