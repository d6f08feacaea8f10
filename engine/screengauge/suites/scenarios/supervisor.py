"""Run a worker, and end all that it started: at its exit, at its deadline, or when the harness dies.

Run it as a script, with the seconds, the prompt's file and the command. It prints one line of JSON.
"""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from screengauge.processes.tree import inherit_orphans, kill_all

_GRACE_S, _POLL_S = 2.0, 0.02


def main(deadline_s: float, prompt: Path, command: list[str]) -> dict[str, object]:
    inherit_orphans()
    with prompt.open("rb") as stdin:
        try:
            worker = subprocess.Popen(command, stdin=stdin, stdout=sys.stderr)
        except OSError as error:
            return {"error": f"cannot start the worker {command[0]}: {error.strerror}"}
    until = time.monotonic() + deadline_s
    while worker.poll() is None and _keep_waiting(until):
        pass
    status, until = worker.poll(), min(until, time.monotonic() + _GRACE_S)
    while _alive() and _keep_waiting(until):
        pass
    left = kill_all(_alive)
    while _alive():
        kill_all(_alive)
    return {"status": status, "left": left}


def _keep_waiting(until: float) -> bool:
    """Wait a moment, and say whether time is left and the harness lives. Standard input ends with it."""
    return not select.select([sys.stdin], [], [], _POLL_S)[0] and time.monotonic() < until


def _alive() -> list[psutil.Process]:
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


if __name__ == "__main__":
    os.write(1, json.dumps(main(float(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])).encode())
