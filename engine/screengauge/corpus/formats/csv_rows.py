"""The rows of a CSV file, refusing any quote that could hide a row inside a cell."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from screengauge.corpus.formats.records import text_of
from screengauge.errors import InputError

_UNCLOSED = "a quote opens a cell, and is not closed at its end"
_QUOTING = 'put quotes round the whole cell, and double each one within it, as in "the ""OK"" button"'


class CsvRow(NamedTuple):
    line: int
    """The line on which the row begins."""
    cells: list[str]


def read_rows(file: Path) -> tuple[list[CsvRow], str]:
    """Return the rows that are not blank, with their cells stripped, and the delimiter."""
    text = text_of(file)
    if declared := re.match(r"sep=([,;\t|]).*", text):  # Excel's own first line.
        delimiter, text = declared[1], text[declared.end() :]
    else:  # Spreadsheets part cells with a semicolon where the comma marks decimals.
        delimiter = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    return [row for row in _rows(file, text, delimiter) if any(row.cells)], delimiter


def _rows(file: Path, text: str, delimiter: str) -> Iterator[CsvRow]:
    lines = [f"{line}\n" for line in text.split("\n")]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    # The reader's own strict mode would also refuse a space after a closing quote.
    cell = rf' *+(?:"(?:[^"]|"")*+" *+|(?!")[^{delimiter}\n]*+)'
    well_quoted, done = re.compile(rf"{cell}(?:[{delimiter}]{cell})*+\n"), 0
    try:
        for cells in reader:
            if not well_quoted.fullmatch("".join(lines[done : reader.line_num])):
                raise InputError(f"{file}:{done + 1}: {_UNCLOSED}; {_QUOTING}")
            yield CsvRow(done + 1, [each.strip() for each in cells])
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"{file}:{done + 1}: {error}; is a quote not closed?") from error
