"""Write a file so that a kill or a full disk leaves the old one, or the new one whole."""

import os
from pathlib import Path


def replace_file(file: Path, data: bytes, unfinished: Path | None = None) -> None:
    """Write ``data`` to ``unfinished``, by default a hidden file beside ``file``, and rename it."""
    file = file.resolve()
    unfinished = unfinished or file.with_name(f".{file.name}.writing")
    try:
        with unfinished.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            unfinished.chmod(file.stat().st_mode)
        unfinished.replace(file)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(file)) from error
