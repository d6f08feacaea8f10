"""How many workers this machine can run, and what each is given."""

import math
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from screengauge.errors import WorkerError

_WORKER_BYTES = 700 * 2**20
_MOST_WORKERS = 60 if sys.platform == "win32" else 1024
"""Windows can wait on no more than 63 handles."""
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
    more_if_small: int = 0
    """How many workers to add once the first is seen to take little memory."""


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Count the cores within this process's affinity and its container's quota."""
    cores = os.cpu_count() or 1
    if sys.platform != "darwin":  # macOS has no affinity.
        cores = len(psutil.Process().cpu_affinity()) or cores
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # Versions 2 and 1.
        with suppress(OSError, ValueError):  # With no quota, it is "max" or -1.
            quota_us, period_us = (int(n) for name in files for n in (cgroup / name).read_bytes().split())
            if quota_us > 0:
                return min(cores, math.ceil(quota_us / period_us))
    return cores


def thread_limits(threads: int) -> dict[str, str]:
    """Give the environment in which each library uses so many threads."""
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


def plan_workers(
    wanted: int | None,
    tasks: int,
    threads: int | None,
    concurrency: int | None,
    gpu_bytes: int = 0,
    cores: int | None = None,
) -> Plan:
    """Plan the workers. With no ``threads`` the default is one, since a second copy might not fit the GPU."""
    cores, room = cores or usable_cores(), psutil.virtual_memory().available // _WORKER_BYTES
    workers = wanted or (max(1, min(cores // threads, room)) if threads else 1)
    workers = min(workers, tasks, concurrency or workers, _MOST_WORKERS)
    if gpu_bytes:
        workers = _within_gpu(workers, gpu_bytes, insisted=wanted is not None)
    lanes = tuple(len(range(i, concurrency or workers, workers)) for i in range(workers))
    if threads:
        return Plan(lanes, thread_limits(threads))
    share = str(max(1, cores // workers))
    return Plan(lanes, {name: share for name in _THREAD_VARIABLES if workers > 1 and name not in os.environ})


def _within_gpu(workers: int, each_bytes: int, insisted: bool) -> int:
    from screengauge.execution.gpus import free_bytes

    if (free := free_bytes()) is None:
        return workers if insisted else 1
    if (fitting := free // each_bytes) < (workers if insisted else 1):
        raise WorkerError(
            f"the GPU has {free / 1e6:,.0f} MB free, which holds {fitting} workers of "
            f"{each_bytes / 1e6:,.0f} MB; free some, or lower --workers, or gpu_memory_mb in the agent file"
        )
    return min(workers, fitting)
