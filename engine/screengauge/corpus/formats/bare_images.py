"""Screenshots that have no labels yet."""

import re
from collections.abc import Iterator
from pathlib import Path

from screengauge.corpus.formats.records import (
    IMAGE_SUFFIXES,
    BoxFormat,
    SourceRecord,
    files_in,
    visible_files,
)

UNREADABLE_SUFFIXES = (".gif", ".heic", ".heif", ".avif", ".jxl")
"""Of pictures that cannot be imported. Such a file is named as a fault, and not passed over."""


def bare_images(source: Path, form: BoxFormat | None) -> Iterator[SourceRecord]:
    """Make a frame of each image. The source's folder names the game, and one within it is an attribute."""
    home = source if source.is_dir() else source.parent
    unreadable = [file for file in visible_files(source) if file.suffix.lower() in UNREADABLE_SUFFIXES]
    for file in sorted([*files_in(source, *IMAGE_SUFFIXES), *unreadable], key=_natural_order):
        name = file.relative_to(home)
        attributes = {"folder": name.parent.as_posix()} if name.parent.name else {}
        yield SourceRecord(name.as_posix(), game=home.resolve().name, attributes=attributes)


def _natural_order(file: Path) -> list[str]:
    """Return a key that sorts as file managers do: in any letter case, and with shot2 before shot10."""
    return [re.sub(r"[0-9]+", lambda number: number[0].zfill(20), part.casefold()) for part in file.parts]
