"""How long a command to the editor takes as a whole process, and what the scenario harness costs."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from screengauge.godot.client import VARIABLE
from screengauge.godot.editor import find_engine, open_editor
from screengauge.suites.scenarios.trial import sample_project
from targets import conclude
from timing import screengauge

SCENARIOS = Path(__file__).parents[1] / "corpus" / "scenarios"
CALLS = (
    "scene open res://game/night.tscn",
    "node get Moth position",
    "node set Moth rotation=1",
    "node bounds Moth",
    "scene save",
    "script check res://game/night.gd",
    "engine class Label",
    "scene new res://new{}.tscn Node2D New",
    "script write res://new{}.gd",
)


def call_ms(words: list[str], address: str) -> float:
    command, began = (
        [str(Path(sys.executable).with_name("screengauge")), "godot", *words],
        time.perf_counter(),
    )
    environment = os.environ | {VARIABLE: address}
    subprocess.run(command, input=b"extends Node\n", capture_output=True, check=True, env=environment)
    return (time.perf_counter() - began) * 1000


def main() -> None:
    with sample_project(SCENARIOS / "project") as project, open_editor(find_engine(None), project) as editor:
        address = editor.bridge.address
        calls = {call: median(call_ms(call.format(i).split(), address) for i in range(15)) for call in CALLS}
    for call, ms in calls.items():
        print(f"{ms:5.0f} ms  {call}")
    with TemporaryDirectory() as out:
        run = screengauge("run", "scenarios", SCENARIOS, "--out", out, "--json")
    harness_s = run.wall_s - sum(trial["worker_s"] for trial in json.loads(run.output)["trials"])
    proof_s = screengauge("prove", SCENARIOS).wall_s
    print(f"all five take {harness_s:.1f} s beyond the worker's time, and the proof {proof_s:.0f} s")
    conclude(
        {
            "a call under 150 ms": max(calls.values()) < 150,
            "grading under 45 s": harness_s < 45,
            "the proof under 5 minutes": proof_s < 300,
        }
    )


if __name__ == "__main__":
    main()
