"""Writing a run folder, for the runner. No row is deleted before the run that replaces it has finished."""

import os
import shutil
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import filelock
import msgspec
import polars as pl

from screengauge.atomic_write import replace_file
from screengauge.errors import RunFolderError
from screengauge.runs.folder import Run, as_parquet, is_run_folder, read_header, read_rows
from screengauge.runs.header import Findings, Header, Stop, differences, what_ran
from screengauge.runs.layout import (
    AGAINST,
    HEADER,
    HISTORY,
    LOCK,
    LOG,
    PARTS,
    REPLACED,
    ROWS,
    SCRATCH,
    UNFINISHED,
    VOID,
    forget_verdict,
)
from screengauge.runs.rows import ATTRIBUTE_COLUMNS, KEY, ROW, as_rows, with_scrubbed_replies

_VOID_TEXT = b"""The last command to write to this folder failed, or is still running.
Any finished rows here are an earlier run's. To gate or compare them all the same, delete this file.
"""
_REMEDY = "To start afresh, add --replace or give another --out."


class Attachment(NamedTuple):
    """A file or a folder to store beside the rows, at or in one of the ``attachments`` of the options."""

    name: str
    data: bytes | Mapping[str, bytes]
    """A file's content, or that of each file of a folder by its path there."""


class Finished(NamedTuple):
    """All the rows of a run."""

    rows: pl.DataFrame
    findings: Findings = Findings()
    operation: Mapping[str, float] = {}
    """What to add to the header's."""


Measurement = Generator[Header | Attachment | pl.DataFrame | Finished]
"""What a suite's ``measure`` yields: a header, any attachments and rows to resume from, then ``Finished``."""


@contextmanager
def open_run(
    out: str | Path | None, suite: str | None, replace: bool = False, attachments: Sequence[str] = ()
) -> Iterator["RunWriter"]:
    """Open ``out`` for a run of ``suite``. With no ``out``, the run is not kept.

    A run of that suite in the folder is resumed or, with ``replace``, makes way for this one. A command
    that learns its suite from its input gives ``None``, and the folder is checked when the run begins.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="screengauge-")) if out is None else out
        yield RunWriter(Path(folder), suite, replace, attachments, stack)


def void_run(folder: Path) -> None:
    """Void a folder's run on behalf of a command that failed before it could open it."""
    if is_run_folder(folder):
        with _locked(folder):
            _void(folder)


class RunWriter:
    """One command's hold on a run folder. A suite reads its properties, and only the runner writes."""

    def __init__(
        self, folder: Path, suite: str | None, replace: bool, attachments: Sequence[str], stack: ExitStack
    ) -> None:
        self.folder, self._suite, self._replace, self._stack = folder, suite, replace, stack
        self._attachments = attachments
        self.done: set[tuple[str, int]] = set()
        """Each frame and trial that a resumed run has already, once the header is given."""
        self._header: Header | None = None
        """That of the run being written, whether or not it is on disk yet."""
        self._earlier_suite: str | None = None
        self._must_make_way = self._refused = False
        self._parts: list[Path] = []
        self._log_bytes: int | None = None
        """The size of the log as this command found it."""
        if folder.exists() and not folder.is_dir():
            raise RunFolderError(f"{folder} is a file, not a run folder; give another --out")
        if (folder / HEADER).exists():
            _ = self._claimed
        elif folder.exists() and not self._is_ours():
            raise RunFolderError(f"{folder} holds other files and no {HEADER}; give a new or empty --out")

    @property
    def scratch(self) -> Path:
        """A private folder, which is removed afterwards."""
        return self._claimed / SCRATCH

    @property
    def log(self) -> Path:
        return self._claimed / LOG

    @property
    def against(self) -> Path:
        return self._claimed / AGAINST

    @property
    def stopped(self) -> Stop | None:
        """Why the run that is being resumed stopped early, if it did."""
        return self._header.findings.stopped if self._header and self.resumes else None

    @property
    def operation(self) -> Mapping[str, float | None]:
        """The header's ``operation``, with what earlier commands added to it."""
        return self._header.operation if self._header else {}

    @property
    def resumes(self) -> bool:
        """Whether the folder holds a run to go on with."""
        return (self.folder / HEADER).exists() and not self._must_make_way

    def refusal(self, cause: str, details: Sequence[str] = ()) -> RunFolderError:
        """Make the error for a folder whose run cannot be resumed."""
        self._refused = True
        return RunFolderError("\n  ".join([f"{self.folder} {cause}. {_REMEDY}", *details]))

    def begin(self, header: Header) -> None:
        """Start or resume. A frame that has an error is not done, and so is tried again."""
        _ = self._claimed
        self._check_suite(header.suite)
        if self._header is None:
            self._header = header
            return
        if unlike := differences(what_ran(self._header), what_ran(header)):
            raise self.refusal("holds a different run", unlike)
        failed = self.rows().group_by("frame", "trial").agg(failed=(pl.col("outcome") == "error").any())
        self.done = set(failed.filter(failed=False).drop("failed").iter_rows())

    def add(self, rows: pl.DataFrame) -> None:
        """Store the rows of some whole frames."""
        self._start_writing()
        (self.folder / PARTS).mkdir(exist_ok=True)
        if (self.folder / ROWS).exists():  # The run is unfinished again, and must not look finished.
            (self.folder / ROWS).replace(self._next_part())
        self._write(self._next_part(), as_parquet(with_scrubbed_replies(rows)))

    def attach(self, attachment: Attachment) -> None:
        assert attachment.name.partition("/")[0] in self._attachments
        self._start_writing()
        if isinstance(attachment.data, bytes):
            self._write(self.folder / attachment.name, attachment.data)
        else:
            self._write_folder(self.folder / attachment.name, attachment.data)

    def rows(self) -> pl.DataFrame:
        """Give the latest rows that this run has stored of each frame and trial."""
        if self.resumes and (self.folder / ROWS).exists():
            return read_rows(self.folder / ROWS)
        # Most columns are empty, and would take more memory than the rest each time that they were copied.
        parts = [
            rows.select(each for each in rows if each.count() or each.name in KEY).with_columns(part=i)
            for i, rows in enumerate(chain([ROW.to_frame()], map(read_rows, self._parts)))
        ]
        latest = pl.col("part") == pl.col("part").max().over("frame", "trial")
        return as_rows(pl.concat(parts, how="diagonal").filter(latest).sort(KEY))

    def finish(self, finished: Finished) -> Run:
        """Store the whole run, which can then be judged."""
        assert self._header is not None
        rows = with_scrubbed_replies(finished.rows)
        self._make_way()
        if not (self.folder / ROWS).exists() or self._header.findings.stopped:
            operation = self._header.operation | dict(finished.operation)
            self._header = msgspec.structs.replace(
                self._header, findings=finished.findings, operation=operation
            )
            self._write_header()
            self._write(self.folder / ROWS, as_parquet(rows))
        elif not read_rows(self.folder / ROWS)[ATTRIBUTE_COLUMNS].equals(rows[ATTRIBUTE_COLUMNS]):
            self._write(self.folder / ROWS, as_parquet(rows))
        shutil.rmtree(self.folder / PARTS, ignore_errors=True)
        if 2 * (rows["outcome"] == "error").sum() <= len(rows):  # One of mostly errors is no replacement.
            shutil.rmtree(self.folder / REPLACED, ignore_errors=True)
        if self._replace and self._log_bytes:
            self.log.write_bytes(self.log.read_bytes()[self._log_bytes :])
        (self.folder / VOID).unlink(missing_ok=True)
        return Run(self._header, rows)

    def _is_ours(self) -> bool:
        """Say whether a folder with no header is empty, or holds only what a stopped command left."""
        names = {file.name for file in self.folder.iterdir()}
        return not names - {
            LOCK,
            UNFINISHED,
            SCRATCH,
            LOG,
            *([VOID, REPLACED, AGAINST] if LOCK in names else []),
        }

    @cached_property
    def _claimed(self) -> Path:
        """The folder, locked and voided. A new one is made only now, so bad input leaves none behind."""
        self.folder.mkdir(parents=True, exist_ok=True)
        folder = self.folder.absolute()
        if (folder / HEADER).exists():
            _earlier_header(self.folder)  # Another program's run.json marks a folder that is not ours.
        self._stack.enter_context(_locked(self.folder))
        if (folder / HEADER).exists():
            _void(folder)
            self._take_over(_earlier_header(self.folder))
        if (folder / LOG).exists():
            self._log_bytes = (folder / LOG).stat().st_size
        self._stack.callback(self._tidy, folder)
        shutil.rmtree(folder / SCRATCH, ignore_errors=True)
        (folder / SCRATCH).mkdir(0o700)
        return folder

    def _take_over(self, earlier: Header) -> None:
        self._earlier_suite = earlier.suite
        self._check_suite(self._suite)
        if self._replace:
            self._must_make_way = True
        else:
            self._header, self._parts = earlier, sorted((self.folder / PARTS).glob("*.parquet"))

    def _check_suite(self, suite: str | None) -> None:
        if suite and self._earlier_suite not in (None, suite):
            raise RunFolderError(f"{self.folder} holds a {self._earlier_suite} run; give another --out")

    def _make_way(self) -> None:
        """Move the run that this one replaces aside. Its header goes last, so a kill leaves a run folder."""
        if not self._must_make_way:
            return
        places = (self.folder / REPLACED / str(number) for number in count(1))
        (aside := next(place for place in places if not place.exists())).mkdir(parents=True)
        for name in (ROWS, PARTS, HISTORY, *self._attachments, HEADER):
            with suppress(FileNotFoundError):
                (self.folder / name).rename(aside / name)
        self._must_make_way = False

    def _start_writing(self) -> None:
        """Write the header with the first rows, so that a run that stops sooner leaves the folder free."""
        self._make_way()
        if not (self.folder / HEADER).exists():
            self._write_header()

    def _tidy(self, folder: Path) -> None:
        shutil.rmtree(folder / SCRATCH, ignore_errors=True)
        # An agent that was started only to be refused leaves no word in another run's log.
        if self._refused and self._log_bytes is None:
            (folder / LOG).unlink(missing_ok=True)
        elif self._refused:
            os.truncate(folder / LOG, self._log_bytes or 0)

    def _write_header(self) -> None:
        self._write(self.folder / HEADER, msgspec.json.format(msgspec.json.encode(self._header)) + b"\n")

    def _next_part(self) -> Path:
        number = int(self._parts[-1].stem) + 1 if self._parts else 0
        self._parts.append(self.folder / PARTS / f"{number:09}.parquet")
        return self._parts[-1]

    def _write(self, file: Path, data: bytes) -> None:
        try:
            replace_file(file, data, self.folder / UNFINISHED)
        except OSError as error:
            raise RunFolderError(
                f"cannot write {file}: {error.strerror}; mend that and repeat the command to resume"
            ) from error

    def _write_folder(self, folder: Path, files: Mapping[str, bytes]) -> None:
        """Write a folder that appears whole, in place of any that was there."""
        draft = self.scratch / UNFINISHED
        try:
            for name, data in files.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(data)
            folder.parent.mkdir(exist_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
        except OSError as error:
            raise RunFolderError(
                f"cannot write {folder}: {error.strerror}; mend that and repeat the command to resume"
            ) from error


def _earlier_header(folder: Path) -> Header:
    try:
        return read_header(folder)
    except RunFolderError as error:
        raise RunFolderError(f"{error}; give another --out") from error


def _void(folder: Path) -> None:
    forget_verdict(folder)
    # On a full disk the file is still made, and an empty one says as much.
    (folder / VOID).touch()
    with suppress(OSError):
        (folder / VOID).write_bytes(_VOID_TEXT)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise RunFolderError(
            f"another command is writing to {folder}; wait, or give another --out"
        ) from error
    try:
        with lock:
            yield
    finally:  # The lock's file is what shows a run with no header yet, and on Windows it goes with the lock.
        with suppress(OSError):
            (folder / LOCK).touch()
