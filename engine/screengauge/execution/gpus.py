"""NVIDIA's readings. A reading that a device or its driver does not offer is left out."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import fmean
from typing import Any

import pynvml

_REASONS = {
    pynvml.nvmlClocksEventReasonSwPowerCap: "power cap",
    pynvml.nvmlClocksEventReasonHwSlowdown: "hardware slowdown",
    pynvml.nvmlClocksEventReasonSwThermalSlowdown: "heat",
    pynvml.nvmlClocksEventReasonHwThermalSlowdown: "heat",
    pynvml.nvmlClocksEventReasonHwPowerBrakeSlowdown: "power brake",
}


class Device:
    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._memory_mb: list[float] = []
        self._loads: list[float] = []
        self._throttled: set[str] = set()

    def sample(self) -> Counter[int]:
        """Take a reading, and give the bytes that each process holds on it."""
        if memory := self._ask(pynvml.nvmlDeviceGetMemoryInfo):
            self._memory_mb.append(memory.used / 1e6)
        if rates := self._ask(pynvml.nvmlDeviceGetUtilizationRates):
            self._loads.append(rates.gpu)
        reasons = self._ask(pynvml.nvmlDeviceGetCurrentClocksEventReasons) or 0
        self._throttled |= {name for bit, name in _REASONS.items() if reasons & bit}
        running = self._ask(pynvml.nvmlDeviceGetComputeRunningProcesses) or ()
        return Counter({process.pid: process.usedGpuMemory for process in running if process.usedGpuMemory})

    @property
    def name(self) -> str:
        return str(self._ask(pynvml.nvmlDeviceGetName) or "GPU")

    @property
    def uuid(self) -> str:
        return str(self._ask(pynvml.nvmlDeviceGetUUID) or "")

    @property
    def free_bytes(self) -> int | None:
        memory = self._ask(pynvml.nvmlDeviceGetMemoryInfo)
        return int(memory.free) if memory else None

    def reading(self) -> tuple[str, float | None, float | None, tuple[str, ...]]:
        """Give its name, the peak of its memory in MB, the mean of its load, and what slowed it."""
        return (
            self.name,
            max(self._memory_mb, default=None),
            fmean(self._loads) if self._loads else None,
            tuple(sorted(self._throttled)),
        )

    def _ask(self, question: Callable[[object], Any]) -> Any:
        with suppress(pynvml.NVMLError):
            return question(self._handle)
        return None


@contextmanager
def devices() -> Iterator[list[Device]]:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        yield []
        return
    try:
        found = []
        for index in range(pynvml.nvmlDeviceGetCount()):
            with suppress(pynvml.NVMLError):  # A container may be denied some.
                found.append(Device(pynvml.nvmlDeviceGetHandleByIndex(index)))
        yield found
    finally:
        pynvml.nvmlShutdown()


def free_bytes() -> int | None:
    """Give the free memory of the device that CUDA will take, or of the fullest that it might."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0].strip() or "0"
    with devices() as found:
        # CUDA numbers the fastest first and NVML goes by the bus, so the two agree only among equals.
        by_bus = (
            os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" or len({each.name for each in found}) == 1
        )
        named = [
            each
            for i, each in enumerate(found)
            if each.uuid.startswith(first) or (by_bus and first == str(i))
        ]
        return min((free for each in named or found if (free := each.free_bytes) is not None), default=None)
