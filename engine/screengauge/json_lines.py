"""JSON Lines files that are read a line at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from screengauge.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_LINE_BYTES = 16 * 2**20

T = TypeVar("T")


def numbered_lines(file: Path) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that are not blank, each with its number and its line ending."""
    if not file.is_file():
        raise InputError(f"{file} does not exist, or is not a file")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file} is over the limit of 1 GiB")
    with file.open("rb") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise line_too_long(file, number)
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, line


def line_too_long(file: Path, number: int) -> InputError:
    return InputError(f"{file}:{number}: the line is over the limit of {MAX_LINE_BYTES // 2**20} MiB")


def decode_line(file: Path, number: int, line: bytes, kind: type[T], noun: str) -> T:
    try:
        return msgspec.json.decode(line.decode("utf-8-sig"), type=kind)
    except UnicodeDecodeError as error:
        raise InputError(f"{file}:{number}: not UTF-8 text; save the file as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file}:{number}: not {noun}, one JSON object a line: {error}") from error
