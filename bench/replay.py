"""The recorder's cost to a tick, and whether the shipped sessions replay alike, and how fast."""

import json
import time
from pathlib import Path
from statistics import fmean, median, quantiles
from tempfile import TemporaryDirectory

import numpy as np

from screengauge import Decision, Frame, Recorder
from screengauge.images import StoredFrame
from screengauge.sessions.reading import read_recordings
from targets import conclude
from timing import screengauge

ROOT = Path(__file__).parents[1]
SESSIONS, AGENT = ROOT / "corpus" / "sessions", ROOT / "ci" / "reference.toml"
REPEATS, TICKS, TICK_S = 20, 300, 1 / 30


def recorder_cost_us() -> list[float]:
    """At 30 Hz on new 1080p frames, with the largest observation and prompt of the shipped sessions."""
    recordings = read_recordings(SESSIONS)[1].values()
    tick = max(
        (t for each in recordings for t in each.ticks if t.calls), key=lambda t: len(t.calls[-1].prompt)
    )
    assert tick.observation is not None
    files = (StoredFrame(file) for file in sorted((ROOT / "corpus" / "grounding").glob("*/*.webp")))
    picture = next(file for file in files if file.size == (1920, 1080)).pixels
    call, decision, costs = tick.calls[-1], Decision(tick.actions, tick.step), []
    with TemporaryDirectory() as folder, Recorder(folder, "goal", 0) as recorder:
        for number in range(TICKS):
            frame = Frame(np.roll(picture, number, axis=1))
            began = time.perf_counter()
            turn = recorder.turn(frame, tick.observation)
            turn.ask(call.prompt, lambda: call.reply, **call.sampling)
            recorder.add(turn, decision, tick.verifications)
            costs.append((time.perf_counter() - began) * 1e6)
            time.sleep(TICK_S)
    return costs


def replay(*options: object) -> tuple[float, list[dict[str, float]], bool]:
    """Its time, each session's figures, and whether every one was as recorded at every stage."""
    with TemporaryDirectory() as out:
        done = screengauge("run", "replay", SESSIONS, "--agent", AGENT, "--out", out, "--json", *options)
    result = json.loads(done.output)
    alike = result["verdict"] == "pass" and not any("another" in c["reason"] for c in result["checks"])
    return done.wall_s, list(result["sessions"].values()), alike


def main() -> None:
    costs = recorder_cost_us()
    p99 = quantiles(costs, n=100)[-1]
    print(f"the recorder adds {fmean(costs):.0f} us a tick (median {median(costs):.0f}, p99 {p99:.0f})")
    met = {"the recorder adds under 0.2 ms": fmean(costs) < 200}
    wall_s, sessions, alike = replay("--recorded-observations", "--workers", 1)
    real_s = sum(each["duration_s"] for each in sessions)
    least = min(each["duration_s"] / each["elapsed_s"] for each in sessions)
    print(f"{real_s:.0f} s of play in {wall_s:.1f} s, {real_s / wall_s:.0f}x; once started, {least:.0f}x")
    met["20x real time with recorded observations"] = alike and min(real_s / wall_s, least) >= 20
    for workers in (1, 2):
        wall_s, _, alike = replay("--trials", REPEATS, "--workers", workers, "--ask-again", "--no-cache")
        print(f"{workers} workers, perceiving and asking again: {wall_s / REPEATS:.1f} s a time", flush=True)
        met[f"identical {REPEATS} times with {workers} workers"] = alike
    conclude(met)


if __name__ == "__main__":
    main()
