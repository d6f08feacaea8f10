"""Measure episodes a second with an instant agent, beside MiniWoB++'s Selenium environment and BrowserGym.

An episode is click-test's: a start, a picture, one click and its verdict. Each side's first third is not
counted, so neither is its start-up. It also measures the engine's part of a step at 1080p.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import miniwob
import psutil

import screengauge
from miniwob_selenium import Scripted, click_on, selenium_environment, step
from screengauge import Action, Decision, Turn
from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import temporary_workspace
from screengauge.apps.web.settling import Traffic
from screengauge.execution.acting_agent import PackedAgent, acting_agent
from screengauge.options import Advance
from screengauge.sessions.reading import read_recording
from screengauge.tasks.episode import EpisodeLoop
from screengauge.tasks.staging import Environments
from screengauge.tasks.task_file import read_tasks
from targets import conclude

EPISODES, STEPS = 300, 30
TABLE = "<style>tr {{ height: 26px }}</style><table cellspacing=0>{}</table>"
ROW = "<tr onclick='cells[2].append(1)'><td>Order {0}<td>Customer {0}<td>shipped<td><button>Mark</button>"
TASK = (
    '[app]\nurl = "{}"\nview = "1920x1080"\n[[task]]\nid = "t"\ngoal = "g"\nsteps = {}\nsuccess.js = "true"'
)


def cpu_s() -> float:
    """Add up the CPU time of this process and of all those under it that are running."""
    family = psutil.Process(), *psutil.Process().children(recursive=True)
    return sum(sum(each.cpu_times()[:2]) for each in family if each.is_running())


def speed(marks: list[tuple[int, float, float]]) -> tuple[float, float]:
    """Give episodes a second and CPU ms an episode, from marks of the episodes done, the time and the CPU."""
    done, elapsed_s, spent_s = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return done / elapsed_s, 1000 * spent_s / done


def selenium(plans: dict[str, list[Action]], episodes: int) -> tuple[float, float]:
    marks = []
    with selenium_environment("click-test") as environment:
        for seed in range(episodes):
            observation, _ = environment.reset(seed=seed)
            click = click_on(next(each for each in observation["dom_elements"] if each["tag"] == "button"))
            plans[f"{seed} {observation['utterance']}"] = [click]
            assert step(environment, click)[1] > 0
            if seed in (episodes // 3, episodes - 1):
                marks.append((seed, time.perf_counter(), cpu_s()))
    return speed(marks)


def ours(plans: dict[str, list[Action]], episodes: int, workers: int | None) -> tuple[float, float]:
    marks: list[tuple[int, float, float]] = []

    @contextmanager
    def progress(activity: str) -> Iterator[Advance]:
        def advance(done: int, total: int) -> None:
            if done == total or (done >= episodes // 3 and not marks):
                marks.append((done, time.perf_counter(), cpu_s()))

        yield advance

    agent = partial(Scripted, plans)
    result = screengauge.run_tasks(
        "miniwob:click-test", agent, trials=episodes, workers=workers, progress=progress
    )
    assert result.summary.tasks.successes == episodes
    return speed(marks)


class Clicker:
    def act(self, turn: Turn) -> Decision:
        assert turn.frame.pixels.shape == (1080, 1920, 3)  # Handing them over is the engine's work.
        assert all(each == "confirmed" for each in turn.verifications)
        return Decision((Action("click", (30, 22 + 26 * turn.tick)),))


def step_ms(steps: int) -> float:
    """Give the median time from one tick to the next on a page of 38 rows, less the wait for it to settle."""
    waits: list[float] = []
    settle = Traffic.settle

    def timed_settle(traffic: Traffic, patience_ms: int) -> None:
        began = time.perf_counter()
        settle(traffic, patience_ms)
        waits.append(time.perf_counter() - began)

    with TemporaryDirectory() as scratch, temporary_workspace() as workspace:
        (page := Path(scratch, "page.html")).write_text(TABLE.format("".join(map(ROW.format, range(38)))))
        (file := Path(scratch, "task.toml")).write_text(TASK.format(page.as_uri(), steps))
        [task], environments, folder = read_tasks(file), Environments(), Path(scratch, "episode")
        packed = PackedAgent.of(read_agent(Clicker).prepare_to_act(print), workspace)
        with patch.object(Traffic, "settle", timed_settle), acting_agent(packed) as agent:
            with environments.lent(task) as environment:
                EpisodeLoop(task, 0, environment, agent, partial(screengauge.Recorder, folder)).play()
            environments.close()
        ticks = read_recording(folder).ticks
    gaps = (later.time_s - earlier.time_s for earlier, later in pairwise(ticks))
    return 1000 * statistics.median(gap - wait for gap, wait in zip(gaps, waits[-steps:], strict=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsergym", metavar="PYTHON", help="a Python that has browsergym-miniwob")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--episodes", type=int, default=EPISODES)
    arguments, plans = parser.parse_args(), dict[str, list[Action]]()
    speeds = {
        "Selenium": selenium(plans, arguments.episodes),
        "screengauge": ours(plans, arguments.episodes, arguments.workers),
    }
    for name, (rate, cpu_ms) in speeds.items():
        print(f"{name}: {rate:.1f} episodes a second, {cpu_ms:.0f} ms of CPU each")
    own, engine_ms = speeds["screengauge"][0], step_ms(min(STEPS, arguments.episodes))
    print(f"The engine's part of a 1080p step: {engine_ms:.0f} ms")
    targets = {
        f"3x Selenium: {own / speeds['Selenium'][0]:.1f}x": own >= 3 * speeds["Selenium"][0],
        "a 1080p step under 100 ms": engine_ms < 100,
    }
    if arguments.browsergym:
        pages = {"MINIWOB_URL": f"{Path(miniwob.__file__).with_name('html').as_uri()}/miniwob/"}
        command = [arguments.browsergym, Path(__file__).with_name("browsergym_speed.py")]
        command.append(str(math.ceil(arguments.episodes / 30)))
        rate = float(subprocess.check_output(command, env=os.environ | pages, stderr=sys.stderr))
        print(f"BrowserGym: {rate:.2f} episodes a second")
        targets[f"5x BrowserGym: {own / rate:.0f}x"] = own >= 5 * rate
    conclude(targets)


if __name__ == "__main__":
    main()
