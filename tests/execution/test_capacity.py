"""Usable cores, and workers on a GPU, against a stand-in for NVML."""

from types import SimpleNamespace

import psutil
import pynvml
import pytest

from screengauge.agents.agent_file import read_agent
from screengauge.errors import WorkerError
from screengauge.execution.capacity import plan_workers, usable_cores
from screengauge_reference.inference import provider_options

GB = 10**9


@pytest.fixture
def cards(monkeypatch):
    """Each card's name and free bytes."""
    found = []
    for name, function in {
        "Init": lambda: None,
        "Shutdown": lambda: None,
        "DeviceGetCount": lambda: len(found),
        "DeviceGetHandleByIndex": lambda index: index,
        "DeviceGetName": lambda index: found[index][0],
        "DeviceGetUUID": lambda index: f"GPU-{index}abc",
        "DeviceGetMemoryInfo": lambda index: SimpleNamespace(free=found[index][1]),
    }.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", function)
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)
    return found


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 3),
        ({"cpu.max": "max 100000"}, 3),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "900000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 3),
    ],
)
def test_cores_are_within_the_affinity_and_the_containers_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda self: [0, 5, 7])
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores


def workers(wanted=None):
    return len(plan_workers(wanted, 100, 1, None, 3 * GB, cores=4).lanes)


def test_as_many_workers_start_as_the_gpu_holds(cards):
    assert (workers(), workers(3)) == (1, 3)  # Nothing is known of it.
    cards.append(("Card", 7 * GB))
    assert (workers(), workers(2)) == (2, 2)
    with pytest.raises(WorkerError, match="7,000 MB free, which holds 2 workers of 3,000 MB"):
        workers(3)
    cards[0] = "Card", 2 * GB
    with pytest.raises(WorkerError, match="holds 0 workers"):
        workers()


@pytest.mark.parametrize(
    ("other", "visible", "expected"),
    [("Card", "", 3), ("Card", "1,0", 1), ("Big", "GPU-0a", 3), ("Big", "0", 1)],
)
def test_the_device_is_the_one_that_cuda_will_take_or_else_the_fullest(
    cards, monkeypatch, other, visible, expected
):
    cards += [("Card", 10 * GB), (other, 4 * GB)]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert workers() == expected


def test_a_workers_models_together_stay_within_its_share(spec):
    cuda = read_agent({"text_weights": "rapidocr", "provider": "CUDA", "gpu_memory_mb": 2000}).prepare(print)
    assert (cuda.gpu_bytes, spec.gpu_bytes) == (2 * GB, 0)
    assert 0 < 3 * provider_options(cuda.grounder.chosen)["gpu_mem_limit"] < cuda.gpu_bytes
    assert not cuda.grounder.chosen.converts_to_int8
