"""Read the JSON files that a run keeps beside its rows."""

from pathlib import Path
from typing import TypeVar

import msgspec

from screengauge.errors import RunFolderError

T = TypeVar("T")


def read_stored(file: Path, kind: type[T], remedy: str) -> T:
    try:
        return msgspec.json.decode(file.read_text("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RunFolderError(f"{file} is damaged ({error}); {remedy}") from error
