"""How many workers this machine can run."""

import loky
import psutil

_WORKER_BYTES = 700 * 2**20


def usable_cores() -> int:
    """Within this process's affinity and its container's quota."""
    return int(loky.cpu_count())


def default_workers(threads: int) -> int:
    return max(1, min(usable_cores() // threads, psutil.virtual_memory().available // _WORKER_BYTES))
