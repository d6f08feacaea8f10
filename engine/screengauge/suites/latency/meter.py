"""What the agent, a watched server, and everything else on the machine use while calls are timed."""

import os
import platform
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

import psutil
import pyperf

from screengauge.errors import UsageError
from screengauge.execution import gpus
from screengauge.execution.capacity import usable_cores
from screengauge.execution.memory import memory_bytes
from screengauge.processes.tree import is_watchdog
from screengauge.suites.latency.budgets import Machine
from screengauge.suites.latency.timing import Footprint, Gpu, Round

WATCHED = "watched"

_INTERVAL_S = 0.2
_ROUNDING_S = 0.1
"""CPU times are counted in ticks of the clock, so this much of a difference shows nothing."""

T = TypeVar("T")
Processes = Iterable[psutil.Process]


def this_machine() -> Machine:
    cpu = pyperf.Run([1.0]).get_metadata().get("cpu_model_name") or platform.processor()
    return Machine(cpu, usable_cores(), platform.system())


def find_processes(name: str) -> list[psutil.Process]:
    """By id, or by the program's name."""
    wanted = name.casefold().removesuffix(".exe")
    ours = {os.getpid(), *(process.pid for process in psutil.Process().parents())}
    found = [
        process
        for process in psutil.process_iter(["name"])
        if wanted == str(process.pid)
        or (
            wanted == (process.info["name"] or "").casefold().removesuffix(".exe") and process.pid not in ours
        )
    ]
    if not found:
        raise UsageError(f"--watch: no running process has the name or id {name!r}; start the server first")
    return found


class Meter:
    """A meter of groups of processes with their descendants, but for ``relays``, which only pass calls on."""

    def __init__(self, groups: Mapping[str, list[psutil.Process]], relays: set[int]) -> None:
        self._roots, self._relays = groups, relays
        self._members: dict[str, set[psutil.Process]] = {}
        self._footprints = dict.fromkeys(groups, Footprint())
        self.round: Round

    def cpu_ms(self, group: str, self_timed: Collection[int] = ()) -> float:
        """Add up a group's CPU time. Of the ``self_timed``, which read a finer clock, only children count."""

        def seconds(process: psutil.Process) -> float:
            user, system, *children = process.cpu_times()[:4]
            return sum(children) if process.pid in self_timed else user + system + sum(children)

        return 1000 * sum(_each(self._members.get(group, ()), seconds))

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        with gpus.devices() as devices:

            def sample_often() -> None:
                while not stop.wait(_INTERVAL_S):
                    self._sample(devices)

            self._sample(devices)
            started, others_s = time.monotonic(), self._others_s()
            (sampler := threading.Thread(target=sample_often, daemon=True)).start()
            try:
                yield
            finally:
                stop.set()
                sampler.join()
            self._sample(devices)
            others_s = max(self._others_s() - others_s - _ROUNDING_S, 0)
            share = others_s / (time.monotonic() - started) / len(_usable_cpus())
            self.round = Round(
                round(min(share, 1), 3), self._footprints, tuple(Gpu(*device.reading()) for device in devices)
            )

    def _sample(self, devices: list[gpus.Device]) -> None:
        on_gpus: Counter[int] = sum((device.sample() for device in devices), Counter())
        for name, roots in self._roots.items():
            self._members[name] = members = _with_descendants(roots)
            # One that is just starting has no command line yet, and may be a watchdog.
            watchdogs = _each(members, lambda each: each if not each.cmdline() or is_watchdog(each) else None)
            counted = [each for each in members.difference(watchdogs) if each.pid not in self._relays]
            # A server's own peak may be from long before this run.
            held = memory_bytes(counted, peak=name != WATCHED)
            threads = sum(_each(counted, psutil.Process.num_threads))
            gpu_mb = sum(on_gpus[each.pid] for each in counted) / 1e6 or None
            self._footprints[name] = self._footprints[name].joined(Footprint(held / 1e6, threads, gpu_mb))

    def _others_s(self) -> float:
        """Give the CPU time of all other programs so far, with what a hypervisor stole."""
        every = psutil.cpu_times(percpu=True)
        resting = {"idle", "iowait", "guest", "guest_nice"}  # A guest's time is in the user's too.
        busy_s = sum(
            s for i in _usable_cpus() for name, s in every[i]._asdict().items() if name not in resting
        )
        ours = _with_descendants([psutil.Process(), *self._roots.get(WATCHED, ())])
        return float(busy_s - sum(_each(ours, lambda each: sum(each.cpu_times()[:4]))))


def _usable_cpus() -> list[int]:
    every = range(len(psutil.cpu_times(percpu=True)))
    allowed = getattr(psutil.Process(), "cpu_affinity", lambda: every)()
    return [i for i in every if i in allowed] or list(every)


def _with_descendants(roots: Processes) -> set[psutil.Process]:
    return set(roots).union(*_each(roots, lambda root: root.children(recursive=True)))


def _each(processes: Processes, reading: Callable[[psutil.Process], T]) -> list[T]:
    """Take a reading of each process that is still there."""
    readings = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            readings.append(reading(process))
    return readings
