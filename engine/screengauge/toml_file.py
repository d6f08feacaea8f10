"""The TOML files that users write: agents, budgets and display configurations."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from screengauge.errors import InputError
from screengauge.text_file import text_of

T = TypeVar("T")


def read_toml(file: Path, noun: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(file, noun))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from error


def read_toml_as(file: Path, noun: str, kind: type[T]) -> T:
    try:
        return msgspec.convert(read_toml(file, noun), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {error}") from error
