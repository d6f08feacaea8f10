"""Time a whole command, and watch its memory, on Linux."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from screengauge.execution.memory import peak_bytes

COMMAND = shutil.which("screengauge", path=Path(sys.executable).parent)


class Timed(NamedTuple):
    wall_s: float
    peak_mb: float
    """The largest peak resident size of the process or any child of it."""
    output: bytes
    own_mb: float
    """That of the process alone."""
    cpu_s: float
    """With that of its children."""


def timed(
    command: Sequence[object], environment: Mapping[str, str] | None = None, most_status: int = 0
) -> Timed:
    """Time a command, and exit if its status is not from 0 to ``most_status``."""
    peak, own, started = 0, 0, time.perf_counter()
    pipe, cpu_before = subprocess.PIPE, _children_cpu_s()
    with psutil.Popen(list(map(str, command)), stdout=pipe, stderr=pipe, env=environment) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, errors = process.communicate(
                    timeout=min(0.05 + (time.perf_counter() - started) / 100, 1)
                )
                break
            with suppress(psutil.Error, OSError):
                own = max(own, peak_bytes(process))
                for each in (process, *process.children()):
                    peak = max(peak, peak_bytes(each))
        if not 0 <= process.returncode <= most_status:
            sys.exit(errors.decode())
    return Timed(time.perf_counter() - started, peak / 1e6, output, own / 1e6, _children_cpu_s() - cpu_before)


def _children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def screengauge(*arguments: object, most_status: int = 0, cache: Path | None = None) -> Timed:
    environment = None if cache is None else os.environ | {"SCREENGAUGE_CACHE": str(cache)}
    return timed([COMMAND, *arguments], environment, most_status)
