"""The most memory that a process has held."""

import sys
from pathlib import Path

import psutil


def peak_bytes(process: psutil.Process) -> int:
    """Linux and Windows keep the peak. macOS does not, and there it must be caught by asking often."""
    if sys.platform == "linux":
        _, found, rest = Path(f"/proc/{process.pid}/status").read_bytes().partition(b"VmHWM:")
        return int(rest.split()[0]) * 1024 if found else 0
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))
