"""The tasks' scripts, which plant a loss of input and tell the scripted agent what is in view.

Real perception would add faults that nobody planted. So the page lists its controls, and a file that is
named by UNSEEN_SCREEN_FILE carries the list to the agent. That takes a single worker.
"""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from unseen_episodes import episode_of

SCREEN_VARIABLE = "UNSEEN_SCREEN_FILE"


def screen_file() -> Path:
    return Path(os.environ[SCREEN_VARIABLE])


def prepare(app: Any) -> bool:
    """Publish the first screen, and ask the page to lose the episode's input once it is loaded again."""
    _, fault = episode_of(int(app.seed))
    loss = asdict(fault.loss) if fault and fault.loss else None
    app.evaluate(f"sessionStorage.loss = JSON.stringify({json.dumps(loss)})")
    _publish(app.evaluate("firstScreen"))
    return True


def publish_screen(app: Any) -> bool:
    """Write down what is in view. As the `over` script it runs after each action, and ends no episode."""
    _publish(app.evaluate("listScreen()"))
    return False


def _publish(screen: object) -> None:
    screen_file().write_text(json.dumps(screen), encoding="utf-8")
