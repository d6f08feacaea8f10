"""An agent with a method for every suite, which points at one place, fails, or hangs with a child."""

import subprocess
import sys
import time
from pathlib import Path

import screengauge


class Pointer:
    def __init__(self, point=(20, 20), hangs_at=None, sleep_s=0):
        self.point, self.hangs_at, self.sleep_s = point, hangs_at, sleep_s

    def direct(self, frame, description):
        if self.hangs_at:
            hang(self.hangs_at)
        if self.sleep_s:
            time.sleep(self.sleep_s)
        return self.point or 1 / 0

    def perceive(self, frame):
        return screengauge.Perception([screengauge.Mark(1, (10, 10, 30, 30), self.direct(frame, ""))])

    def transform(self, geometry, points):
        return self.direct(None, "") and points / 1

    def act(self, turn):
        return self.direct(None, "")


def pointer(point):
    return {"kind": "python", "factory": Pointer, "options": {"point": point}}


def hang(signal_file):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path(signal_file).touch()
    time.sleep(600)
