"""How many workers this machine can run, and what each is given."""

import os
from dataclasses import dataclass

import loky
import psutil

_WORKER_BYTES = 700 * 2**20
_THREAD_VARIABLES = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "RAYON")),
    "OPENCV_FOR_THREADS_NUM",
    "POLARS_MAX_THREADS",
)


@dataclass(frozen=True)
class Plan:
    lanes: tuple[int, ...]
    """For each worker, how many calls it may have under way."""
    thread_limits: dict[str, str]


def usable_cores() -> int:
    """Within this process's affinity and its container's quota."""
    return int(loky.cpu_count())


def plan_workers(workers: int | None, tasks: int, threads: int | None, concurrency: int | None) -> Plan:
    """An agent of unknown appetite gets one worker by default: a second copy might not fit its GPU."""
    if workers is None:
        room = psutil.virtual_memory().available // _WORKER_BYTES
        workers = max(1, min(usable_cores() // threads, room)) if threads else 1
    workers = min(workers, tasks, concurrency or workers)
    lanes = tuple(len(range(i, concurrency or workers, workers)) for i in range(workers))
    if threads:
        return Plan(lanes, dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    share = str(max(1, usable_cores() // workers))
    return Plan(lanes, {name: share for name in _THREAD_VARIABLES if workers > 1 and name not in os.environ})
