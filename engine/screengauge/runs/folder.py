"""A run on disk.

``run.json`` comes first. Whole frames' rows then go to numbered files in ``parts/``, and when every
frame is there they become ``rows.parquet``. Files appear by rename, so a kill never leaves half of one.
"""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import msgspec
import polars as pl

from screengauge.errors import NoVerdictError, RunFolderError
from screengauge.replacing import replace_file
from screengauge.runs.header import FORMAT_VERSION, Findings, Header, differences, what_ran
from screengauge.runs.rows import KEY, ROW
from screengauge.runs.trials import TRANSCRIPTS

_HEADER, _ROWS, _PARTS, _LOCK, _UNFINISHED = "run.json", "rows.parquet", "parts", ".lock", ".writing"
_JUDGED = ("gate.json", "gate-baseline.json", "gate.md", "gate.xml", "report.html")
_MEASURED = (
    "timing.json",
    "samples.parquet",
    "pyperf.json",
    "pyperf-against.json",
    "trace.json",
    "profile.json",
    "trace.jsonl",
    "replay.json",
    "scenarios.json",
)
_SCRATCH, _LOG = ".screengauge-scratch", "agent.log"


@dataclass(frozen=True)
class Run:
    header: Header
    rows: pl.DataFrame


class RunWriter:
    """Holds a folder's lock. Made by ``open_run``."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts = sorted((folder / _PARTS).glob("*.parquet"))
        self._header = _read_header(folder) if self.used else None
        self.scratch, self.log = (folder / _SCRATCH).absolute(), (folder / _LOG).absolute()
        self._log_bytes = self.log.stat().st_size if self.log.exists() else None
        self.refused = False

    @property
    def used(self) -> bool:
        """The header comes with the first rows, so a run that stops before then leaves the folder free."""
        return (self._folder / _HEADER).exists()

    def discard(self, suite: str) -> None:
        """For a suite that always measures afresh: drop its earlier run, and with it the old verdict."""
        if self._header is None:
            return
        if self._header.suite != suite:
            self.refused = True
            raise RunFolderError(
                f"{self._folder} holds a {self._header.suite} run, and was left as it is; give another --out"
            )
        shutil.rmtree(self._folder / TRANSCRIPTS, ignore_errors=True)
        for name in (_ROWS, *_JUDGED, *_MEASURED, _LOG, _HEADER):
            (self._folder / name).unlink(missing_ok=True)
        self._header = None

    def keep(self, name: str, data: bytes) -> None:
        assert name in _MEASURED
        if not self.used:
            self._write_header()
        self._write(self._folder / name, data)

    def begin(self, header: Header) -> set[tuple[str, int]]:
        """Start or resume, and return each frame and trial that is done. Errors are tried again."""
        if self._header is None:
            self._header = header
            return set()
        if unlike := differences(what_ran(self._header), what_ran(header)):
            self.refused = True
            raise RunFolderError(
                f"{self._folder} holds a different run, and was left as it is; give another --out:\n  "
                + "\n  ".join(unlike)
            )
        failed = self.rows().group_by("frame", "trial").agg(failed=(pl.col("outcome") == "error").any())
        return set(failed.filter(failed=False).drop("failed").iter_rows())

    def add(self, rows: pl.DataFrame) -> None:
        if not self.used:
            self._write_header()
        (self._folder / _PARTS).mkdir(exist_ok=True)
        if (self._folder / _ROWS).exists():
            # The run is unfinished again, and must not look finished.
            (self._folder / _ROWS).replace(self._next_part())
            for stale in _JUDGED:
                (self._folder / stale).unlink(missing_ok=True)
        self._write_rows(self._next_part(), rows)

    def rows(self) -> pl.DataFrame:
        if (self._folder / _ROWS).exists():
            return _read_rows(self._folder / _ROWS)
        parts = [
            rows.with_columns(part=i)
            for i, rows in enumerate([ROW.to_frame(), *map(_read_rows, self._parts)])
        ]
        latest = pl.col("part") == pl.col("part").max().over("frame", "trial")
        return pl.concat(parts).filter(latest).drop("part").sort(KEY)

    def finish(self, rows: pl.DataFrame, findings: Findings) -> Run:
        assert self._header is not None
        if not (self._folder / _ROWS).exists():
            self._header = msgspec.structs.replace(self._header, findings=findings)
            self._write_header()
            self._write_rows(self._folder / _ROWS, rows)
        shutil.rmtree(self._folder / _PARTS, ignore_errors=True)
        return Run(self._header, rows)

    def tidy(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        # An agent that was started only to be refused leaves no word in another run's log.
        if self.refused and self._log_bytes is None:
            self.log.unlink(missing_ok=True)
        elif self.refused:
            os.truncate(self.log, self._log_bytes or 0)

    def _write_header(self) -> None:
        self._write(self._folder / _HEADER, msgspec.json.format(msgspec.json.encode(self._header)) + b"\n")

    def _next_part(self) -> Path:
        number = int(self._parts[-1].stem) + 1 if self._parts else 0
        self._parts.append(self._folder / _PARTS / f"{number:09}.parquet")
        return self._parts[-1]

    def _write_rows(self, file: Path, rows: pl.DataFrame) -> None:
        self._write(file, as_parquet(rows))

    def _write(self, file: Path, data: bytes) -> None:
        try:
            replace_file(file, data, self._folder / _UNFINISHED)
        except OSError as error:
            raise RunFolderError(
                f"cannot write {file}: {error.strerror}; mend that and repeat the command to resume"
            ) from error


@contextmanager
def open_run(folder: Path) -> Iterator[RunWriter]:
    if folder.exists() and not folder.is_dir():
        raise RunFolderError(f"{folder} is a file, not a run folder; give another --out")
    if (folder / _HEADER).exists():
        try:
            _read_header(folder)
        except RunFolderError as error:
            raise RunFolderError(f"{error}; give another --out") from error
    elif folder.exists() and {file.name for file in folder.iterdir()} - {_LOCK, _UNFINISHED, _SCRATCH, _LOG}:
        raise RunFolderError(f"{folder} holds other files and no {_HEADER}; give a new or empty --out")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise RunFolderError(
            f"another command is writing to {folder}; wait, or give another --out"
        ) from error
    with ExitStack() as stack:
        stack.callback(_leave_mark, folder)
        stack.enter_context(lock)
        writer = RunWriter(folder)
        writer.tidy()
        writer.scratch.mkdir(0o700)
        try:
            yield writer
        finally:
            writer.tidy()


def _leave_mark(folder: Path) -> None:
    """The lock's file is what shows a run with no header yet, and on Windows it goes with the lock."""
    with suppress(OSError):
        (folder / _LOCK).touch()


def void_verdict(out: str | Path | None, suite: str) -> None:
    """Before a new run's input is read: if that is bad, the old run must not pass in its place."""
    if out is not None and ((folder := Path(out)) / _HEADER).exists():
        with open_run(folder):
            for name in (_ROWS, *_JUDGED) if _read_header(folder).suite == suite else ():
                (folder / name).unlink(missing_ok=True)


def as_parquet(table: pl.DataFrame) -> bytes:
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def holds_run(folder: Path) -> bool:
    return (folder / _HEADER).exists() or (folder / _LOCK).exists()


def read_run(folder: Path) -> Run:
    run = read_shard(folder)
    if shard := run.header.shard:
        raise NoVerdictError(
            f"{folder} is only shard {shard}; join all {shard.of} first: screengauge merge SHARD... --out RUN"
        )
    return run


def read_shard(folder: Path) -> Run:
    """A finished folder, which may hold the whole run or a part of it."""
    if (folder / _LOCK).exists() and not (folder / _HEADER).exists():
        raise NoVerdictError(f"{folder} is a partial run, with no rows yet; repeat its command to finish it")
    if not (folder / _HEADER).is_file():
        raise RunFolderError(f"{folder} is not a run folder: it has no {_HEADER}")
    header = _read_header(folder)
    if not (folder / _ROWS).is_file():
        raise NoVerdictError(f"{folder} is a partial run; repeat its command to finish it")
    return Run(header, _read_rows(folder / _ROWS))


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
        raise RunFolderError(f"{file} is not a run's header ({error})") from error


def _read_rows(file: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(file.read_bytes(), schema=ROW)
    except pl.exceptions.PolarsError as error:
        raise RunFolderError(
            f"{file} is damaged; delete it and repeat the run's command to redo its rows"
        ) from error
