"""The text files that users write."""

from pathlib import Path

from screengauge.errors import InputError


def text_of(file: Path, noun: str = "", most_mib: int = 1) -> str:
    """Read a UTF-8 file of up to ``most_mib`` MiB. ``noun`` says what it is, if it is missing."""
    if not file.is_file():
        raise InputError(f"{noun} {file} does not exist" if noun else f"{file} does not exist")
    if file.stat().st_size > most_mib * 2**20:
        raise InputError(f"{file} is over the limit of {most_mib:,} MiB")
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save the file as UTF-8") from error
