"""A recipe's game as an environment, whose clicks and keys go through an executor."""

import math
import time
from contextlib import ExitStack, closing
from pathlib import Path

from screengauge.agents.command.executor import Executor, ExecutorCommand
from screengauge.apps.snapshot import Snapshot
from screengauge.collect import recipe
from screengauge.collect.recipe_runner import HELD_S, HOVER_S, RecipeRunner
from screengauge.errors import AppError, InputError
from screengauge.options import Notify
from screengauge.tasks.display_environment import DisplayEnvironment
from screengauge.tasks.task import Task
from screengauge.tasks.verification import Pixels, verify
from screengauge.turns import Action, Verification


class RecipeEnvironment(DisplayEnvironment):
    """The game as the recipe ``file`` leaves it. It may never be still, so it has ``settle_s`` to answer."""

    def __init__(self, file: Path, chosen: ExecutorCommand, settle_s: float, log: Path, say: Notify) -> None:
        super().__init__()
        self._file, self._chosen, self._settle_s, self._log, self._say = file, chosen, settle_s, log, say
        self._stack = ExitStack()

    def start(self, task: Task, seed: int) -> None:
        (_, game), *steps = recipe.read_steps(self._file)
        assert isinstance(game, recipe.Game)
        runner, number = self._stack.enter_context(closing(RecipeRunner(game))), 1
        try:
            for number, step in steps:  # noqa: B007  # The error names it.
                if isinstance(step, recipe.End):
                    break
                runner.take(step)
            window = runner.filled_window()
        except AppError as error:
            raise InputError(f"{self._file}:{number}: {error}") from error
        self.app = runner.app
        self._executor = self._stack.enter_context(
            closing(Executor(self._chosen, self.app.display.name, self._log))
        )
        self._executor.hello(window.handle.id)
        self.observe()

    def look(self) -> Snapshot:
        return Snapshot(self.app.screen(), "", (), (), exhaustive=False)

    def act(self, action: Action) -> None:
        keys, buttons = self._inputs(action)
        if buttons and action.point:
            x, y = map(math.floor, action.point)
            for nudge in (1, 0):  # Some games heed a pointer only once it has moved within a control.
                self._executor.ask("move", x=x + nudge, y=y)
            time.sleep(HOVER_S)
        self._earlier, self._before = self.app.screen(), self._settled()
        if keys or buttons:
            if refusal := self._executor.ask("press", keys=keys, buttons=buttons).error:
                self._say(f"The executor refused {action}: {refusal}")
            time.sleep(HELD_S)
            self._executor.ask("release", keys=keys, buttons=buttons)
        else:
            self.app.act(action)
        self._settled()

    def verification(self, before: Snapshot, after: Snapshot) -> Verification:
        return verify(self._earlier, self._before, after.pixels)

    def finish(self, was_over: bool) -> None:
        self._executor.tell("stop")

    def close(self) -> None:
        with self._stack:
            super().close()

    def _inputs(self, action: Action) -> tuple[list[str], list[int]]:
        """Give the keys and buttons for the executor, which has clicks and keys and no other actions."""
        if action.kind == "click" and action.point:
            return [], [action.button]
        return self.pressed_keys(action) if action.kind == "key" else [], []

    def _settled(self) -> Pixels:
        time.sleep(self._settle_s)
        return self.app.screen()
