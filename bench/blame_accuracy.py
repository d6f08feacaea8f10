"""Plant one fault in each of many live sessions, and see what is blamed. It needs the games installed.

Each session repeats a shipped one up to a tick that went well there, and has that one's labels. The blame
is given the recording and those labels, and nothing of the fault.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import psutil
from msgspec import structs

from screengauge import Action, Decision, Frame, Perception, Recorder, Turn
from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.command.executor import ExecutorCommand
from screengauge.collect.recipe_environment import RecipeEnvironment
from screengauge.collect.recording import RecordSettings, recipe_app, unchecked_task
from screengauge.options import quietly
from screengauge.sessions.reading import Recording, read_recording
from screengauge.stats.blame_rules import failures
from screengauge.tasks.episode import EpisodeLoop
from targets import conclude

ROOT = Path(__file__).parents[1]
EACH = 6
CAUSE_OF = {
    "missed element": "perception",
    "misread counter": "perception",
    "wrong mark": "grounding",
    "wrong button": "action choice",
    "wrong thing": "action choice",
    "skipped step": "plan",
    "dropped": "execution",
    "scaled": "execution",
    "frozen": "game",
    "killed": "game",
}
SOUND_TICKS = {
    "flare-hero": 2,
    "flare-settings": 5,
    "neverball-options": 1,
    "neverball-play": 1,
    "openttd-date": 4,
    "wesnoth-cache": 3,
    "wesnoth-general": 3,
    "wesnoth-sound": 3,
}


class Plant(NamedTuple):
    fault: str
    session: str
    tick: int
    seed: int


@cache
def reference() -> LoadedAgent:
    scratch = Path(mkdtemp())
    return read_agent(ROOT / "ci" / "reference.toml").prepare(print).build(Workspace(scratch, scratch))[0]


class Faulty:
    def __init__(self, plant: Plant, shipped: Recording) -> None:
        self._plant, self._agent, self._perceived = plant, reference(), 0
        self._game = shipped.start.game
        self._boxes = [each.box for each in shipped.truths()[plant.tick].actions or () if each.box]

    def begin(self, goal: str, seed: int) -> None:
        self._agent.begin(goal, seed)

    def perceive(self, frame: Frame, within_s: float) -> Perception:
        assert self._agent.perceive is not None
        seen, self._perceived = self._agent.perceive(frame), self._perceived + 1
        fault = self._plant.fault if self._perceived > self._plant.tick else None
        if fault == "missed element":
            return structs.replace(seen, marks=tuple(m for m in seen.marks if not self._on_target(m.click)))
        if fault == "misread counter":
            year = str(1950 + self._plant.tick)
            texts = (structs.replace(line, text=line.text.replace(year, "1953")) for line in seen.texts)
            return structs.replace(seen, texts=tuple(texts))
        return seen

    def act(self, turn: Turn, within_s: float) -> Decision:
        assert self._agent.act is not None
        decision = self._agent.act(turn)
        if turn.tick < self._plant.tick or not decision.actions:
            return decision
        action = decision.actions[0]
        others = [mark for mark in turn.observation.marks if mark.text and not self._on_target(mark.click)]
        other = random.Random(self._plant.seed).choice([m for m in others if "exit" not in m.text.lower()])
        match self._plant.fault:
            case "wrong mark":
                action = structs.replace(action, point=other.click, mark=other.number)
            case "wrong button":
                action = structs.replace(action, button=2)
            case "wrong thing":
                action = Action("click", other.click, target=other.text, mark=other.number)
            case "frozen" | "killed":
                game = next(child for child in psutil.Process().children() if self._game in child.name())
                (game.suspend if self._plant.fault == "frozen" else game.kill)()
        return structs.replace(decision, actions=(action,))

    def _on_target(self, point: tuple[float, float]) -> bool:
        return any(box.holds(point) for box in self._boxes)


def blamed(plant: Plant) -> str | None:
    """``None`` where the session had left the labelled route before the fault."""
    shipped = read_recording(ROOT / "corpus" / "sessions" / plant.session)
    steps, faulty, executor = shipped.start.goal.split(";"), Faulty(plant, shipped), ExecutorCommand()
    if plant.fault == "skipped step":
        del steps[plant.tick]
    if CAUSE_OF[plant.fault] == "execution":
        script = Path(__file__).with_name("faulty_executor.py")
        executor = ExecutorCommand((sys.executable, str(script), plant.fault, str(plant.tick)))
    recipe = ROOT / "corpus" / "recipes" / "starts" / f"{shipped.start.game}.recipe"
    task = unchecked_task(
        recipe_app(recipe), RecordSettings(";".join(steps), shipped.start.seed, plant.tick + 1, 100)
    )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "session")
        with closing(RecipeEnvironment(recipe, executor, 1, Path(scratch, "log"), quietly)) as game:
            EpisodeLoop(task, 0, game, faulty, partial(Recorder, folder)).play(record_a_failed_start=False)
        ticks = read_recording(folder).ticks
    for live, old in zip(ticks[: plant.tick], shipped.ticks, strict=False):
        if not (live.actions and live.actions[0].matches(old.actions[0], 8)):
            return None
    found = failures("", ticks, shipped.truths())
    return ", ".join(f.cause if f.tick == plant.tick else f"{f.cause} at tick {f.tick}" for f in found)


def main() -> None:
    draw, places = random.Random(0), [(name, i) for name, count in SOUND_TICKS.items() for i in range(count)]
    counters = [("openttd-year", i % 2) for i in range(EACH)]
    plants = [
        Plant(fault, *place, draw.randrange(2**30))
        for fault in CAUSE_OF
        for place in (counters if fault == "misread counter" else draw.sample(places, EACH))
    ]
    right, judged = Counter[str](), Counter[str]()
    with ProcessPoolExecutor(2) as pool:
        for plant, cause in zip(plants, pool.map(blamed, plants), strict=True):
            judged[plant.fault] += cause is not None
            right[plant.fault] += cause == CAUSE_OF[plant.fault]
            if cause != CAUSE_OF[plant.fault]:
                print(f"{plant}: {'off its route' if cause is None else cause or 'no failure'}", flush=True)
    for fault, cause in CAUSE_OF.items():
        print(f"{fault:16}{right[fault]} of {judged[fault]} blamed on {cause}")
    conclude(
        {
            "95% are blamed rightly": right.total() >= 0.95 * judged.total() > 0,
            "a misread counter is perception's": right["misread counter"] == judged["misread counter"] > 0,
        }
    )


if __name__ == "__main__":
    main()
