"""What a call costs when a Python agent runs in an interpreter of its own, at 1080p."""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import numpy as np

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.protocol import Frame
from targets import conclude

CALLS, WARMUPS, MARKS = 1000, 20, 50
AGENT = f"""
from screengauge import FrameBox, Mark, Perception

class Agent:
    def __init__(self):
        boxes = [FrameBox(i, i, i + 9, i + 9) for i in range({MARKS})]
        self.found = Perception(tuple(Mark(i, box, box.centre, "button") for i, box in enumerate(boxes)))

    def perceive(self, frame):
        return self.found

    def direct(self, frame, description):
        return int(frame.pixels[-1, -1, 0]), 0

    def marks(self, frame, perception, description):
        return perception.marks[0].number
"""


def milliseconds(prepare: Callable[[], Callable[[], object]]) -> list[float]:
    times = []
    for _ in range(WARMUPS + CALLS):
        call, began = prepare(), time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - began))
    return times[WARMUPS:]


def measure(agent: LoadedAgent) -> dict[str, list[float]]:
    direct, perceive, marks = agent.direct, agent.perceive, agent.marks
    assert direct is not None
    assert perceive is not None
    assert marks is not None
    pixels = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    perception = perceive(frame := Frame(pixels))
    return {
        "direct, about the same frame": milliseconds(lambda: partial(direct, frame, "it")),
        "direct, with a new frame": milliseconds(lambda: partial(direct, Frame(pixels.copy()), "it")),
        f"marks, among {MARKS}": milliseconds(lambda: partial(marks, frame, perception, "it")),
        f"perceive, which finds {MARKS}": milliseconds(lambda: partial(perceive, frame)),
    }


def main() -> None:
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch)).joinpath("instant.py").write_text(AGENT)
        subprocess.run(["uv", "venv", "--quiet", folder / ".venv"], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder / ".venv", "numpy"], check=True)
        times = []
        for setting in ('python = ".venv/bin/python"', ""):
            (folder / "agent.toml").write_text(f'kind = "python"\nfactory = "instant:Agent"\n{setting}')
            agent, _ = (
                read_agent(folder / "agent.toml").prepare(print).build(Workspace(folder, folder / "log"))
            )
            times.append(measure(agent))
            agent.close()
    met, (own, worker) = {}, times
    for name in own:
        added, slow = (
            figure - median(worker[name]) for figure in (median(own[name]), quantiles(own[name], n=20)[-1])
        )
        print(f"{name}: {added:.2f} ms more than in the worker, and {slow:.2f} ms at p95")
        met[f"{name}: under 1 ms"] = added < 1
    conclude(met)


if __name__ == "__main__":
    main()
