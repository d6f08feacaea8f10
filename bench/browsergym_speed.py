"""Print BrowserGym's episodes a second on click-test. task_speed.py runs it in BrowserGym's own Python."""

import shutil
import sys
import time

import browsergym.miniwob  # noqa: F401  # It registers the tasks.
import gymnasium
from playwright.sync_api import BrowserType

EPISODES = int(sys.argv[1])

# Its chat window takes no options, so the browser is named here for both.
launch = BrowserType.launch
BrowserType.launch = lambda self, **options: launch(self, **options, executable_path=shutil.which("chromium"))

environment = gymnasium.make("browsergym/miniwob.click-test")
environment.reset(seed=0)
began = time.perf_counter()
for seed in range(EPISODES):
    observation, _ = environment.reset(seed=seed)
    nodes = observation["axtree_object"]["nodes"]
    button = next(each["browsergym_id"] for each in nodes if each["role"]["value"] == "button")
    observation, reward, *_ = environment.step(f"click('{button}')")
    assert reward > 0, observation["last_action_error"]  # It gives a click 500 ms, so the cores must be idle.
print(EPISODES / (time.perf_counter() - began))
environment.close()
