"""JSON Lines, read in batches so that a file of any length takes little memory."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from screengauge.errors import MOST_PROBLEMS_SHOWN, InputError, Problem

MAX_LINE_BYTES = 16 * 2**20
_BATCH_BYTES = 2**20
_ODD_KEY = r'[A-Z ][a-z_]*"\s*:|"\s+[a-z_]+"\s*:'

T = TypeVar("T")


def read_records(
    file: Path, kind: type[T], noun: str, problems: list[Problem]
) -> Iterator[tuple[NDArray[np.int64], list[T]]]:
    """Yield line numbers and their records. A line that cannot be read goes to ``problems``."""
    decode = msgspec.json.Decoder(kind, strict=False).decode
    first = 1
    with file.open("rb") as stream, _no_collections():
        while len(problems) <= MOST_PROBLEMS_SHOWN and (lines := _next_lines(stream)):
            records = None
            if len(lines[-1]) > MAX_LINE_BYTES:
                raise InputError(f"{file}:{first + len(lines) - 1}: the line is over the limit of 16 MiB")
            # Nearly every batch is clean, and then needs no look at its lines one by one.
            with suppress(ValueError, msgspec.DecodeError, RecursionError):
                if not pl.Series([b"".join(lines).decode()]).str.contains(_ODD_KEY).item():
                    records = [decode(line) for line in lines if not line.isspace()]
            if records is None:
                read = dict(_each_line(file, first, lines, kind, noun, problems))
                yield np.fromiter(read, np.int64), list(read.values())
            elif len(records) == len(lines):
                yield np.arange(first, first + len(lines)), records
            else:
                yield first + np.flatnonzero([not line.isspace() for line in lines]), records
            first += len(lines)


def parse(text: str, kind: type[T]) -> T:
    try:
        return msgspec.convert(_lower_keys(msgspec.json.decode(text)), kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from error


def number_columns(names: Sequence[str], rows: Sequence[Sequence[float]]) -> dict[str, NDArray[np.float64]]:
    numbers = np.fromiter(chain.from_iterable(rows), np.float64, len(rows) * len(names))
    return dict(zip(names, numbers.reshape(-1, len(names)).T.copy(), strict=True))


def repeats(table: pl.DataFrame, column: str, noun: str) -> Iterator[Problem]:
    """``table`` also has ``line``."""
    if table[column].hash().n_unique() == len(table):
        return
    marked = table.select("line", column, first=pl.col("line").first().over(column))
    again = marked.filter(~pl.col(column).is_first_distinct()).head(MOST_PROBLEMS_SHOWN + 1)
    for line, name, first in again.iter_rows():
        yield line, f"duplicate {noun} id {name!r}, first used on line {first}"


def _next_lines(stream: BinaryIO) -> list[bytes]:
    *whole, last = stream.read(_BATCH_BYTES).split(b"\n")
    last += stream.readline(MAX_LINE_BYTES + 1)
    return [line or b"\n" for line in whole] + [last] * bool(last)


def _each_line(
    file: Path, first: int, lines: list[bytes], kind: type[T], noun: str, problems: list[Problem]
) -> Iterator[tuple[int, T]]:
    for number, line in enumerate(lines, first):
        try:
            text = line.decode("utf-8-sig")
            if text.strip():
                yield number, parse(text, kind)
        except UnicodeDecodeError as error:
            raise InputError(f"{file}:{number}: not UTF-8 text; save the file as UTF-8") from error
        except ValueError as error:
            problems.append((number, f"not a {noun}, one JSON object a line: {error}"))


def _lower_keys(value: object) -> object:
    """Unknown fields are allowed, so "Kind" would otherwise be dropped without a word."""
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if isinstance(value, dict):
        return {key.strip().lower(): _lower_keys(item) for key, item in value.items()}
    return value


@contextmanager
def _no_collections() -> Iterator[None]:
    """Records hold no cycles, and looking for them would take a third of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
