"""Give MiniWoB++'s Selenium environment and ours the same seeds and actions, and compare their verdicts.

The actions come from a rough policy that reads Selenium's own DOM, so that some episodes succeed and some
fail. Our side is given only those actions, and finds them by the goal that our own page states.
"""

import argparse
import random
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import screengauge
from miniwob_selenium import Scripted, click_on, selenium_environment, step
from screengauge import Action
from targets import conclude

TASKS = """
    choose-list click-button click-button-sequence click-checkboxes click-checkboxes-soft
    click-collapsible-nodelay click-color click-dialog click-dialog-2 click-link click-option click-shades
    click-shape click-tab click-tab-2 click-test click-test-2 click-widget count-shape count-sides
    enter-password enter-text enter-text-2 enter-text-dynamic focus-text focus-text-2 grid-coordinate
    identify-shape login-user navigate-tree read-table simple-algebra tic-tac-toe unicode-test use-spinner
""".split()  # noqa: SIM905
MOST_STEPS, LEAST_TASKS = 6, 30


def policy(observation: dict[str, Any], chance: random.Random) -> Iterator[Action]:
    """Fill the fields with what the goal quotes, click what it names, and then click something, or submit."""
    goal, elements = observation["utterance"], observation["dom_elements"]
    parents = {each["parent"] for each in elements}
    leaves = [each for each in elements if each["ref"] not in parents and _is_in_view(each)]
    quoted = re.findall(r'"([^"]+)"', goal) or ["1"]
    for i, field in enumerate(each for each in leaves if each["tag"] in ("input_text", "input_password")):
        yield from (click_on(field), Action("type", text=quoted[min(i, len(quoted) - 1)]))
    submits = [each for each in leaves if each["text"] in ("Submit", "Login")]
    named = [
        each for each in leaves if len(each["text"]) > 1 and each["text"] in goal and each not in submits
    ]
    clickable = [each for each in leaves if each["tag"] in ("button", "a", "circle", "span")] or leaves
    if not named and not submits:
        named = chance.sample(clickable, min(len(clickable), 3))
    yield from map(click_on, [*named, *submits])


def _is_in_view(element: dict[str, Any]) -> bool:
    x, y = click_on(element).point or (0, 0)
    return 0 <= x < 160 and 50 <= y < 210


def play_in_selenium(plans: dict[str, list[Action]], seeds: int, task: str) -> dict[tuple[str, int], str]:
    """Give a task's outcome for each seed, and add the actions that led to it to ``plans``."""
    outcomes = {}
    with selenium_environment(task, wait_ms=50) as environment:
        for seed in range(seeds):
            observation, _ = environment.reset(seed=seed)
            fresh, reward = list(policy(observation, random.Random(seed)))[:MOST_STEPS], 0.0
            for action in plans.setdefault(f"{seed} {observation['utterance']}", fresh):
                _, reward, is_over = step(environment, action)
                if is_over:
                    break
            outcomes[task, seed] = "hit" if reward > 0 else "miss"
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--browsers", type=int, default=2, help="how many of Selenium's run at once")
    parser.add_argument("--tasks", default=",".join(TASKS), help="names with commas between them")
    arguments, plans = parser.parse_args(), dict[str, list[Action]]()
    tasks = arguments.tasks.split(",")
    with ThreadPoolExecutor(arguments.browsers) as threads:
        played = threads.map(partial(play_in_selenium, plans, arguments.seeds), tasks)
        theirs = {episode: outcome for outcomes in played for episode, outcome in outcomes.items()}
    rows = screengauge.run_tasks(
        f"miniwob:{arguments.tasks}", partial(Scripted, plans), trials=arguments.seeds
    ).rows
    unlike = set()
    for task, seed, outcome, ended, reply in rows.select(
        "target", "trial", "outcome", "ended", "reply"
    ).rows():
        if outcome != theirs[task, seed] or ended == "agent error":  # The second is another goal than theirs.
            print(f"{task}, seed {seed}: Selenium has {theirs[task, seed]}, and we have {outcome}. {reply}")
            unlike.add((task, seed))
    agreeing = len(tasks) - len({task for task, _ in unlike})
    solved = {task for (task, _), outcome in theirs.items() if outcome == "hit"}
    print(f"{len(theirs) - len(unlike)} of {len(theirs)} episodes agree, and every seed of {agreeing} tasks.")
    print(f"Selenium gave {list(theirs.values()).count('hit')} successes, in {len(solved)} tasks.")
    conclude({f"the same verdicts on at least {LEAST_TASKS} tasks": agreeing >= LEAST_TASKS})


if __name__ == "__main__":
    main()
