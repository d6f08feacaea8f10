"""A corpus's frames by id, parsed again only when the file has changed."""

import hashlib
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from screengauge.atomic_write import replace_file
from screengauge.corpus.editing import FrameLine, encoded, read_lines
from screengauge.errors import InputError


class Frames(NamedTuple):
    """One state of the file. Threads share it, so nothing in it may be changed."""

    lines: dict[str, FrameLine]
    revisions: dict[str, str]
    """A digest of each frame's fields. A change names the revision that it was made on."""


class FrameIndex:
    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        self._content: bytes | None = None
        self._frames = Frames({}, {})

    def read(self) -> Frames:
        """Return what is on disk now. Bytes are compared, since a quick edit may leave the date alone."""
        with self._lock:
            if (content := self._file.read_bytes()) != self._content:
                lines = _by_id(self._file)
                revisions = {name: _revision(encoded(line.fields)) for name, line in lines.items()}
                self._content, self._frames = content, Frames(lines, revisions)
            return self._frames

    def write(self, lines: Iterable[FrameLine]) -> Frames:
        """Replace the file with these lines. The caller has held the corpus's lock since it read them."""
        numbered = {line.labels.id: line._replace(number=number) for number, line in enumerate(lines, 1)}
        texts = {name: encoded(line.fields) for name, line in numbered.items()}
        frames = Frames(numbered, {name: _revision(text) for name, text in texts.items()})
        with self._lock:
            replace_file(self._file, content := b"".join(texts.values()))
            self._content, self._frames = content, frames
        return frames


def _revision(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:16]


def _by_id(file: Path) -> dict[str, FrameLine]:
    lines, problems = dict[str, FrameLine](), []
    for line in read_lines(file):
        if (first := lines.setdefault(name := line.labels.id, line)) is not line:
            problems.append((line.number, f"duplicate frame id {name!r}, first used on line {first.number}"))
    if problems:
        raise InputError.listing(file, problems)
    return lines
