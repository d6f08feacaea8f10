"""An agent whose phases report the times that it is told to. As a script, the same agent as a command."""

import json
import os
import sys
import threading
import time
from pathlib import Path

import screengauge
from screengauge.phases import add_phases


class Paced:
    def __init__(
        self, ms=1.0, every=0, log=None, megabytes=0, threads=0, fault=None, ticks=False, point=None
    ):
        self.ms, self.every, self.log, self.fault, self.calls = ms, every, log, fault, 0
        self.megabytes, stop = megabytes, threading.Event()
        for _ in range(threads):
            threading.Thread(target=stop.wait, daemon=True).start()
        self.direct = point and (lambda frame, description: point)
        self.tick = self._tick if ticks else None

    def perceive(self, frame):
        self.calls += 1
        print("a stray line")  # noqa: T201
        self._note(frame.digest)
        if self.fault and self.calls > 3:
            {"raise": lambda: 1 / 0, "exit": lambda: os._exit(7), "hang": lambda: time.sleep(600)}[
                self.fault
            ]()
        with screengauge.phase("real"):
            assert len(b"x" * (self.megabytes * 10**6)) >= 0
        slow = self.every and self.calls % self.every == 0
        add_phases({"steady": 2.0, "paced": self.ms * (50 if slow else 1)})
        return screengauge.Perception(())

    def _tick(self):
        import mss

        with mss.MSS() as screen:
            shot = screen.grab(screen.monitors[0])
        self._note([shot.size, shot.pixel(0, 0)])

    def _note(self, seen):
        if self.log:
            with Path(self.log).open("a") as log:
                log.write(json.dumps([self.ms, os.getpid(), seen, os.environ.get("OMP_NUM_THREADS")]) + "\n")


def paced(**options):
    return {"kind": "python", "factory": "paced:Paced", "threads": 1, "options": options}


class Idler:
    """An agent that may skip its phase or its answer."""

    def __init__(self, phase="detect", abstains_every=0):
        self.phase, self.every, self.calls = phase, abstains_every, 0

    def direct(self, frame, description):
        self.calls += 1
        add_phases({self.phase: 5.0} if self.phase else {})
        return None if self.every and self.calls % self.every == 0 else (1, 1)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        hello = {"protocol": 1, "methods": ["direct"]}
        answer = {"point": [1, 1], "phases": {"encode": 3.5, "<b>de\x1b[31mcode</b>": 7}}
        sum(range(300_000))
        print(json.dumps({"id": request["id"]} | (answer if request["id"] else hello)), flush=True)  # noqa: T201
