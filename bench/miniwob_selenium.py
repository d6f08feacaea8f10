"""MiniWoB++'s own Selenium environment, for the benchmarks that compare with it. It needs chromedriver."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import gymnasium
import miniwob
import numpy as np

from screengauge import Action, Decision, Turn

gymnasium.register_envs(miniwob)


@contextmanager
def selenium_environment(task: str, wait_ms: float = 0) -> Iterator[Any]:
    # With both named, Selenium fetches no driver.
    os.environ["MINIWOB_CHROME_BINARY"] = shutil.which("chromium") or "chromium"
    os.environ["MINIWOB_CHROMEDRIVER"] = shutil.which("chromedriver") or "chromedriver"
    with closing(gymnasium.make(f"miniwob/{task}-v1", wait_ms=wait_ms, disable_env_checker=True)) as made:
        own: Any = made.unwrapped
        own.instance.driver.execute_script("core.EPISODE_MAX_TIME = 1e9")  # Ours has no limit of 10 s either.
        yield made


def step(environment: Any, action: Action) -> tuple[Any, float, bool]:
    """Send one of our clicks or texts, and give the observation, the reward, and whether it is over."""
    own = environment.unwrapped
    if action.kind == "click":
        sent = own.create_action("CLICK_COORDS", coords=np.array(action.point, np.float32))
    else:
        sent = own.create_action("TYPE_TEXT", text=action.text)
    observation, reward, is_over, _, _ = environment.step(sent)
    return observation, reward, is_over


def click_on(element: dict[str, Any]) -> Action:
    x, y = (
        int(element[start][0] + element[size][0] / 2)
        for start, size in (("left", "width"), ("top", "height"))
    )
    return Action("click", (x, y))


class Scripted:
    """An instant agent, which has the actions for each seed and goal."""

    def __init__(self, plans: dict[str, list[Action]]) -> None:
        self._plans = plans

    def begin(self, goal: str, seed: int) -> None:
        self._plan = self._plans[f"{seed} {goal}"]

    def act(self, turn: Turn) -> Decision:
        return Decision(tuple(self._plan[turn.tick : turn.tick + 1]), done=turn.tick >= len(self._plan) - 1)
