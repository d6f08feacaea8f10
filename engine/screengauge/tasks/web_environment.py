"""A web page as an environment."""

import numpy as np

from screengauge.apps.app_file import AppFile
from screengauge.apps.snapshot import Snapshot
from screengauge.apps.web.task_page import ExpressionError, TaskPage
from screengauge.sessions.schema import GameState
from screengauge.tasks.environment import Environment, MissingElementError, ScriptError
from screengauge.tasks.task import Task, filled, filled_app
from screengauge.turns import Action, Verification


class WebEnvironment(Environment):
    """One browser, with a new profile and a new server for each episode unless the task's file keeps them."""

    def __init__(self, app: AppFile) -> None:
        self._page = TaskPage(app)
        self._task: Task | None = None
        self._may_stay = False
        self._served_seed: int | None = None

    def start(self, task: Task, seed: int) -> None:
        keep, values, self._task = task.episodes.keep, {"seed": str(seed)}, task
        # An app whose address or server is made of the seed cannot be kept for another.
        is_stale = seed != self._served_seed and "{seed}" in repr(task.app.settings)
        if keep == "nothing" or not self._page.address or is_stale:
            self._served_seed = seed
            self._page.serve(lambda scratch: filled_app(task.app, values | {"scratch": str(scratch)}))
        page = filled(task.settings.page or "", values)
        if keep == "page" and self._page.is_open and not is_stale:
            self._page.reuse(page, may_stay=self._may_stay)
        else:
            self._page.open(page, seed, task.episodes.reach)

    def refresh(self) -> None:
        self._page.reload()

    def look(self) -> Snapshot:
        return self._page.snapshot()

    def act(self, action: Action) -> None:
        self._page.act(action)

    def verification(self, before: Snapshot, after: Snapshot) -> Verification:
        if np.array_equal(before.pixels, after.pixels):
            return "refuted"
        # A hover and the focus change pixels too.
        is_same = after.exhaustive and (before.controls, before.lines) == (after.controls, after.lines)
        return "refuted" if is_same and self._page.ignored_click() else "confirmed"

    def received(self, sent: Action) -> list[Action] | None:
        return self._page.received(sent)

    def state(self) -> GameState:
        self._page.require_well()
        return "running"

    def places(self) -> dict[str, str]:
        return {"url": self._page.address, "scratch": str(self._page.scratch)}

    def evaluate(self, expression: str, *, as_truth: bool = False) -> object:
        try:
            return self._page.value_of(expression, as_truth)
        except ExpressionError as error:
            is_missing = str(error).startswith("TypeError: Cannot read properties of")
            raise (MissingElementError if is_missing else ScriptError)(str(error)) from error

    def finish(self, was_over: bool) -> None:
        self._may_stay = was_over

    def notes(self) -> list[str]:
        task = self._task
        if task is None or task.app.settings.serve or task.settings.setup or not self._page.has_written:
            return []
        return [
            f"{task.app.name} changed data on a server that nothing resets, so its episodes may not have "
            "started alike. Give its file a serve command, or its tasks a setup."
        ]

    def close(self) -> None:
        self._page.close()
