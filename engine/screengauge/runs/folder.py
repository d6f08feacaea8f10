"""A run on disk.

``run.json`` comes first. Each frame's rows then go to a numbered file in ``parts/``, and when every
frame has one they become ``rows.parquet``. Files appear by rename, so a kill never leaves half of one.
"""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import msgspec
import polars as pl

from screengauge.errors import RunFolderError
from screengauge.runs.header import FORMAT_VERSION, Header, differences
from screengauge.runs.rows import KEY, row_table

_HEADER, _ROWS, _PARTS, _LOCK, _UNFINISHED = "run.json", "rows.parquet", "parts", ".lock", ".writing"


@dataclass(frozen=True)
class Run:
    header: Header
    rows: pl.DataFrame


class RunWriter:
    """Holds a folder's lock. Made by ``open_run``."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts = sorted((folder / _PARTS).glob("*.parquet"))

    def begin(self, header: Header) -> set[str]:
        """Start this run or resume it, and return the frames that are done. Errors are tried again."""
        if not (self._folder / _HEADER).exists():
            self._write(self._folder / _HEADER, msgspec.json.format(msgspec.json.encode(header)) + b"\n")
        elif unlike := differences(_read_header(self._folder), header):
            raise RunFolderError(
                f"{self._folder} holds a different run, and was left as it is; give another --out:\n  "
                + "\n  ".join(unlike)
            )
        rows = self._rows()
        return set(rows["frame"]) - set(rows.filter(outcome="error")["frame"])

    def add(self, rows: pl.DataFrame) -> None:
        (self._folder / _PARTS).mkdir(exist_ok=True)
        if (self._folder / _ROWS).exists():
            # The run is unfinished again, and must not look finished.
            (self._folder / _ROWS).replace(self._next_part())
        self._write_rows(self._next_part(), rows)

    def finish(self) -> Run:
        rows = self._rows()
        if not (self._folder / _ROWS).exists():
            self._write_rows(self._folder / _ROWS, rows)
        shutil.rmtree(self._folder / _PARTS, ignore_errors=True)
        return Run(_read_header(self._folder), rows)

    def _rows(self) -> pl.DataFrame:
        files = [self._folder / _ROWS] if (self._folder / _ROWS).exists() else self._parts
        rows = pl.concat([row_table([]), *map(_read_rows, files)])
        return rows.unique(KEY, keep="last").sort(KEY)

    def _next_part(self) -> Path:
        number = int(self._parts[-1].stem) + 1 if self._parts else 0
        self._parts.append(self._folder / _PARTS / f"{number:09}.parquet")
        return self._parts[-1]

    def _write_rows(self, file: Path, rows: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        rows.write_parquet(buffer)
        self._write(file, buffer.getvalue())

    def _write(self, file: Path, data: bytes) -> None:
        try:
            with (self._folder / _UNFINISHED).open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            (self._folder / _UNFINISHED).replace(file)
        except OSError as error:
            raise RunFolderError(
                f"cannot write {file}: {error.strerror}; mend that and repeat the command to resume"
            ) from error


@contextmanager
def open_run(folder: Path) -> Iterator[RunWriter]:
    if folder.exists() and not folder.is_dir():
        raise RunFolderError(f"{folder} is a file, not a run folder; give another --out")
    if (folder / _HEADER).exists():
        _read_header(folder)
    elif folder.exists() and {file.name for file in folder.iterdir()} - {_LOCK, _UNFINISHED}:
        raise RunFolderError(f"{folder} holds other files and no {_HEADER}; give a new or empty --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise RunFolderError(
            f"another command is writing to {folder}; wait, or give another --out"
        ) from error
    with lock:
        yield RunWriter(folder)


def _read_header(folder: Path) -> Header:
    file = folder / _HEADER
    try:
        fields = msgspec.json.decode(file.read_text("utf-8-sig"), type=dict)
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise RunFolderError(
                f"{file}: format {version} is newer than {FORMAT_VERSION}; upgrade screengauge"
            )
        return msgspec.convert(fields, Header)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RunFolderError(f"{file} is not a run's header ({error}); give another --out") from error


def _read_rows(file: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(file.read_bytes(), schema=row_table([]).schema)
    except pl.exceptions.PolarsError as error:
        raise RunFolderError(
            f"{file} is damaged; delete it and repeat the command to redo its rows"
        ) from error
