"""The tasks' scripts, which plant a loss of input and tell the scripted agent what is in view.

Real perception would add faults that nobody planted. So the page lists its controls, and a file that is
named by UNSEEN_SCREEN_FILE carries the list to the agent. That takes a single worker.

Input is lost by wrapping Playwright's mouse and keyboard in the process that drives the browser. A page
that swallowed the events would not do: the recording would show that they had arrived.
"""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

from unseen_episodes import episode_of
from unseen_steps import Loss

SCREEN_VARIABLE = "UNSEEN_SCREEN_FILE"

_episode_patches = ExitStack()


def prepare(app: Any) -> bool:
    """Plant the episode's loss of input, if it has one, and publish the first screen."""
    _episode_patches.close()
    _, fault = episode_of(int(app.seed))
    if fault and fault.loss:
        _episode_patches.enter_context(_losing(fault.loss))
    _write_screen(app.evaluate("firstScreen"))
    return True


def publish_screen(app: Any) -> bool:
    """Write down what is in view. As the `over` script it runs after each action, and ends no episode."""
    _write_screen(app.evaluate("listScreen()"))
    return False


def read_screen() -> Any:
    """Return the `controls` and `lines` that were last published."""
    return json.loads(Path(os.environ[SCREEN_VARIABLE]).read_text(encoding="utf-8"))


def _write_screen(screen: object) -> None:
    Path(os.environ[SCREEN_VARIABLE]).write_text(json.dumps(screen), encoding="utf-8")


def _is_on(ref: str, x: float, y: float) -> bool:
    boxes = (control["box"] for control in read_screen()["controls"] if control["ref"] == ref)
    return any(x1 <= x <= x2 and y1 <= y <= y2 for x1, y1, x2, y2 in boxes)


def _losing(loss: Loss) -> Any:
    """Return a patch of Playwright under which this input is lost."""
    from playwright.sync_api import Keyboard, Mouse

    real_click, real_type = Mouse.click, Keyboard.type

    def lossy_click(mouse: Mouse, x: float, y: float, **options: Any) -> None:
        if not _is_on(loss.control, x, y):
            real_click(mouse, x, y, **options)
        elif loss.kind == "press":
            mouse.move(x, y)

    def lossy_type(keyboard: Keyboard, text: str, **options: Any) -> None:
        real_type(keyboard, text[loss.characters :], **options)

    if loss.kind == "key":
        return patch.object(Keyboard, "press")
    if loss.kind == "wheel":
        return patch.object(Mouse, "wheel")
    if loss.kind == "text":
        return patch.object(Keyboard, "type", lossy_type)
    return patch.object(Mouse, "click", lossy_click)
