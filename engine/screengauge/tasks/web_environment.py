"""A web page as an environment."""

from collections.abc import Iterator

import cv2

from screengauge.apps.app_file import AppFile
from screengauge.apps.snapshot import Snapshot
from screengauge.apps.web.task_page import TaskPage
from screengauge.errors import ExpressionError
from screengauge.geometry import Size
from screengauge.sessions.schema import GameState
from screengauge.tasks.environment import Environment, MissingElementError, ScriptError
from screengauge.tasks.task import EpisodeSettings, Task, filled, filled_app
from screengauge.turns import Action, Verification


class WebEnvironment(Environment):
    """One browser, with a new profile and a new server for each episode unless the task's file keeps them."""

    def __init__(self, app: AppFile, episodes: EpisodeSettings) -> None:
        self._page = TaskPage(
            app, episodes.reach, episodes.window and Size(*episodes.window), episodes.draw_lists
        )
        self._keep = episodes.keep
        self._task: Task | None = None
        self._may_stay = False
        self._served_seed: int | None = None

    def start(self, task: Task, seed: int) -> None:
        keep, values, self._task = self._keep, {"seed": str(seed)}, task
        # An app whose address or server is made of the seed cannot be kept for another.
        is_stale = seed != self._served_seed and "{seed}" in repr(task.app.settings)
        if keep == "nothing" or not self._page.address or is_stale:
            self._served_seed = seed
            self._page.serve(lambda scratch: filled_app(task.app, values | {"scratch": str(scratch)}))
        page = filled(task.settings.page or "", values)
        if keep == "page" and self._page.is_open and not is_stale:
            self._page.reuse(page, may_stay=self._may_stay)
        else:
            self._page.open(page, seed)

    def refresh(self) -> None:
        self._page.reload()

    def look(self) -> Snapshot:
        return self._page.snapshot()

    def act(self, action: Action) -> None:
        self._page.act(action)

    def verification(self, before: Snapshot, after: Snapshot) -> Verification:
        if not cv2.norm(before.pixels, after.pixels, cv2.NORM_INF):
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
            # On the first page an unknown name is a slip in the script. Another page just lacks it.
            is_missing = str(error).startswith("TypeError: Cannot read properties of") or (
                str(error).startswith("ReferenceError") and self._page.is_elsewhere
            )
            raise (MissingElementError if is_missing else ScriptError)(str(error)) from error

    def finish(self, was_over: bool) -> None:
        self._may_stay = was_over
        if self._keep == "nothing":  # Another file's app may need its port.
            self._page.stop_serving()

    def notes(self) -> Iterator[str]:
        if (task := self._task) is None:
            return
        if self._page.has_written and not (task.app.settings.serve or task.settings.setup):
            yield (
                f"{task.app.name} changed data on a server that nothing resets, so its episodes may not have "
                "started alike. Give its file a serve command, or its tasks a setup."
            )
        if self._page.has_prompted:
            yield (
                f"{task.app.name} called prompt(), which no picture shows, and was given its default answer. "
                "A task that needs another answer there cannot be solved."
            )

    def close(self) -> None:
        self._page.close()
