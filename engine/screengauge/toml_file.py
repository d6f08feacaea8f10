"""The TOML files that users write: agents, budgets and display configurations."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from screengauge.errors import InputError

MAX_FILE_BYTES = 2**20

T = TypeVar("T")


def read_toml(file: Path, noun: str) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{noun} {file} does not exist")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is over the limit of 1 MiB")
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save the file as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from error


def read_toml_as(file: Path, noun: str, kind: type[T]) -> T:
    try:
        return msgspec.convert(read_toml(file, noun), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {error}") from error
