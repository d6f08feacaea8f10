"""Peak memory, of real processes that are held still while they are measured."""

import os
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from harness import wait_until
from screengauge.suites.latency.meter import WATCHED, Meter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks")

PROLOGUE = """
import os, subprocess, sys
def megabytes(count): return bytearray(b"x") * (count * 10**6)
def stay():
    os.write(1, b".")
    os.read(0, 1)
    os._exit(0)
weights = megabytes(200)
"""
INTERPRETERS_MB = 45


@contextmanager
def program(code, ready):
    """Run until ``ready`` of its processes have called ``stay``. All end when their input closes."""
    command = [sys.executable, "-S", "-c", PROLOGUE + code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(ready) == b"." * ready
        yield psutil.Process(process.pid)


def measured_mb(process, group="agent", unowned=()):
    meter = Meter({group: [process]}, set(unowned))
    with meter.running():
        pass
    return meter.round.footprints[group].memory_mb


@pytest.mark.parametrize("group", ["agent", WATCHED])
def test_a_child_that_has_not_yet_started_its_program_adds_nothing(tmp_path, group):
    """Opening a pipe that has no writer holds the child between vfork and exec."""
    os.mkfifo(pipe := tmp_path / "pipe")
    opening = (os.POSIX_SPAWN_OPEN, 9, str(pipe), os.O_RDONLY, 0)
    with program(f"os.posix_spawnp('true', ['true'], os.environ, file_actions=[{opening}])", 0) as process:
        wait_until(process.children)
        whole, child_alone = measured_mb(process, group), measured_mb(process, group, [process.pid])
        os.close(os.open(pipe, os.O_WRONLY))
    assert (200 < whole < 200 + INTERPRETERS_MB, child_alone) == (True, 0)


@pytest.mark.parametrize("group", ["agent", WATCHED])
@pytest.mark.parametrize(
    ("code", "processes", "expected_mb"),
    [
        pytest.param("os.fork(); os.fork(); stay()", 4, 200, id="forks that share"),
        pytest.param("os.fork(); own = megabytes(100); stay()", 2, 400, id="forks with their own"),
        pytest.param("os.fork() or weights.reverse(); stay()", 2, 400, id="a fork that writes"),
        pytest.param(
            "os.fork() and stay(); more = megabytes(100); os.fork(); stay()", 3, 300, id="a fork's fork"
        ),
        pytest.param(
            f"subprocess.Popen([sys.executable, '-S', '-c', {PROLOGUE + 'stay()'!r}]); stay()",
            2,
            400,
            id="another program",
        ),
    ],
)
def test_each_page_counts_once(group, code, processes, expected_mb):
    with program(code, processes) as process:
        assert expected_mb < measured_mb(process, group) < expected_mb + INTERPRETERS_MB


@pytest.mark.parametrize(
    "code", ["megabytes(150); os.fork(); stay()", "os.fork() or len(megabytes(150)); stay()"]
)
def test_an_earlier_peak_counts_for_the_agent_and_not_for_a_watched_server(code):
    with program(code, 2) as process:
        assert 345 < measured_mb(process) < 350 + INTERPRETERS_MB
        assert 200 < measured_mb(process, WATCHED) < 200 + INTERPRETERS_MB
