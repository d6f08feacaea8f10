"""Runs a worker, and ends all that it started: at its exit, at its deadline, or when the harness dies.

Run as a module, with the seconds, the prompt's file and the command. It prints one line of JSON.
"""

import ctypes
import json
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_S, _POLL_S = 2.0, 0.02


def main(deadline_s: float, prompt: Path, command: list[str]) -> dict[str, object]:
    if sys.platform == "linux":  # An orphan then becomes this process's child, however it has detached.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with prompt.open("rb") as stdin:
        try:
            worker = subprocess.Popen(command, stdin=stdin, stdout=sys.stderr)
        except OSError as error:
            return {"error": f"cannot start the worker {command[0]}: {error.strerror}"}
    until = time.monotonic() + deadline_s
    while worker.poll() is None and _may_go_on(until):
        pass
    status, until = worker.poll(), min(until, time.monotonic() + _GRACE_S)
    while _alive() and _may_go_on(until):
        pass
    left = set()
    for process in _alive():
        with suppress(psutil.Error):
            left.add(process.name())
    while alive := _alive():
        for process in alive:
            with suppress(psutil.Error):
                process.kill()
    return {"status": status, "left": sorted(left)}


def _may_go_on(until: float) -> bool:
    """Standard input ends when the harness does."""
    return not select.select([sys.stdin], [], [], _POLL_S)[0] and time.monotonic() < until


def _alive() -> list[psutil.Process]:
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


if __name__ == "__main__":
    os.write(1, json.dumps(main(float(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])).encode())
