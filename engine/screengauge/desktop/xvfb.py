"""A private X server. Nothing is ever shown on, captured from or sent to the user's own."""

import mmap
import os
import platform
import shutil
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from screengauge.errors import DisplayError
from screengauge.geometry import Size
from screengauge.processes.tree import ProcessTree

_XWD_COLOUR_BYTES = 12


@dataclass(frozen=True)
class Display:
    name: str
    pixels: NDArray[np.uint8]
    """The screen itself, as BGRX. What is written here is what clients capture."""


def available() -> bool:
    """Tell whether Xvfb can be used. Off Linux, programs capture the real screen whatever DISPLAY says."""
    return platform.system() == "Linux" and shutil.which("Xvfb") is not None


@contextmanager
def private_display(size: Size) -> Iterator[Display]:
    if not available():
        raise DisplayError("Xvfb is not installed; on Debian: apt-get install xvfb")
    # On a disk, every picture would be written out.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with TemporaryDirectory(prefix="screengauge-", dir=memory) as folder:
        options = ["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-fbdir", folder]
        command = ["Xvfb", *options, "-screen", "0", f"{size}x24"]
        tree = ProcessTree(signal_name="TERM")
        with tree.running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            assert server.stdout is not None
            if not (number := server.stdout.readline().strip()):
                raise DisplayError(f"Xvfb did not start at {size}; try by hand: {' '.join(command)}")
            yield Display(f":{number.decode()}", _screen(Path(folder, "Xvfb_screen0"), size))


def _screen(file: Path, size: Size) -> NDArray[np.uint8]:
    with file.open("r+b") as stream:
        shared = mmap.mmap(stream.fileno(), 0)
    header = struct.unpack_from(">25I", shared)
    offset = header[0] + header[19] * _XWD_COLOUR_BYTES
    return np.ndarray((size.height, size.width, 4), np.uint8, shared, offset)
