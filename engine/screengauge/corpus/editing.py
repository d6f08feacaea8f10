"""Change ``frames.jsonl`` so that neither a crash nor a second writer loses a line or a field."""

import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import msgspec

from screengauge.atomic_write import replace_file
from screengauge.corpus.batches import parse
from screengauge.corpus.schema import LabelledFrame, Provenance
from screengauge.errors import InputError, Problem, UsageError
from screengauge.json_lines import numbered_lines

Fields = dict[str, Any]

_LOCK_TIMEOUT_S = 30


class FrameLine(NamedTuple):
    number: int
    fields: Fields
    """All the line's fields, as written. These are what an edit changes."""
    labels: LabelledFrame
    provenance: Provenance


def labels_file(location: Path) -> Path:
    """Find ``frames.jsonl``, given the corpus folder or the labels file itself."""
    file = location if location.is_file() else location / "frames.jsonl"
    if not file.is_file():
        raise InputError(
            f"{file} does not exist; a corpus is a folder with frames.jsonl and its images. "
            "`corpus label` or `corpus import images` makes one from bare screenshots"
        )
    return file


def read_lines(file: Path) -> list[FrameLine]:
    lines: list[FrameLine] = []
    problems: list[Problem] = []
    known = {*LabelledFrame.__struct_fields__, *Provenance.__struct_fields__}
    for number, data in numbered_lines(file):
        try:
            if (text := data.decode("utf-8-sig")).strip():
                typed = parse(text, LabelledFrame), parse(text, Provenance)
                fields = msgspec.json.decode(text)
                ours = {key: name for key in fields if (name := key.strip().lower()) in known}
                fields = {ours.get(key, key): item for key, item in fields.items()}
                lines.append(FrameLine(number, fields, *typed))
        except ValueError as error:
            problems.append((number, f"not a frame, one JSON object a line in UTF-8: {error}"))
    if problems:
        raise InputError.listing(file, problems)
    return lines


@contextmanager
def locked(file: Path) -> Iterator[None]:
    try:
        with filelock.FileLock(file.with_name(f".{file.name}.lock"), _LOCK_TIMEOUT_S):
            yield
    except filelock.Timeout as error:
        raise InputError(f"another command is changing {file}; wait for it") from error


def write_lines(file: Path, lines: Iterable[FrameLine]) -> None:
    """Replace the file with the lines' ``fields``. The caller has held the lock since it read them."""
    replace_file(file, b"".join(encoded(line.fields) for line in lines))


def append(file: Path, fields: Fields) -> None:
    with locked(file):
        before = file.read_bytes().rstrip() if file.exists() else b""
        replace_file(file, (before + b"\n" if before else b"") + encoded(fields))


def encoded(fields: Fields) -> bytes:
    return msgspec.json.format(msgspec.json.encode(fields), indent=0) + b"\n"


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose files appear in ``out`` if the block ends well, and else not at all."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} is not empty; give a new folder as --out")
    (out := out.resolve()).parent.mkdir(parents=True, exist_ok=True)
    unfinished = out.with_name(f".{out.name}.{os.getpid()}.writing")
    unfinished.mkdir()
    try:
        yield unfinished
        out.mkdir(exist_ok=True)
        for each in unfinished.iterdir():
            shutil.move(each, out)
    finally:
        shutil.rmtree(unfinished)


def safe_file_name(name: str) -> str:
    """Make a name safe as a file's name on any system."""
    return "".join(c if c.isalnum() or c in "-_" else "-" for c in name)[:80].strip("-") or "frame"


def name_key(name: str | None) -> str:
    """Return what all spellings of a game, session, scene class or kind have in common."""
    return unicodedata.normalize("NFKC", name or "").lower().strip()
