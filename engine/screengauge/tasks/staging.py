"""Bring an app to a task's start, and keep the environments that a worker uses."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from screengauge.apps.app_file import AppFile
from screengauge.apps.snapshot import Snapshot
from screengauge.errors import AppError, NoScreenError, UsageError
from screengauge.tasks.environment import Environment, ScriptError
from screengauge.tasks.scripts import Scripts
from screengauge.tasks.steps import aimed, parse_step
from screengauge.tasks.task import EpisodeSettings, Script, Step, Task, filled

_MOST_OPEN = 4


def stage(environment: Environment, task: Task, seed: int) -> tuple[str, Snapshot]:
    """Start the app afresh, run the task's ``setup`` and ``start``, and give its goal and first screen."""
    settings, scripts = task.settings, Scripts(environment, task, seed)
    environment.start(task, seed)
    scripts.require_runnable()
    if settings.setup:
        scripts.value(settings.setup, as_truth=True)
        if not settings.setup.expression:
            environment.refresh()
    shown = follow(environment, settings.start, environment.look())
    if shown is None:
        raise ScriptError("the task's start ended the app")
    goal = scripts.value(settings.goal) if isinstance(settings.goal, Script) else settings.goal
    if not isinstance(goal, str) or not goal.strip():
        raise ScriptError(f"the task's goal must be text, and is {goal!r}")
    return filled(goal, {"seed": str(seed)}), shown


def follow(environment: Environment, steps: Iterable[Step], shown: Snapshot) -> Snapshot | None:
    """Take a start's or a solution's steps from the screen ``shown``. Give the last, unless the app ends."""
    for step in steps:
        try:
            action = aimed(parse_step(step), shown)
            environment.act(action)
        except (NoScreenError, UsageError) as error:
            raise ScriptError(f"at the step {step!r}: {error}") from error
        environment.received(action)  # So that it is not taken for the agent's.
        try:
            shown = environment.look()
        except AppError:
            if environment.state() != "ended":
                raise
            return None
    return shown


def environment_for(app: AppFile, episodes: EpisodeSettings) -> Environment:
    if app.kind == "url":
        from screengauge.tasks.web_environment import WebEnvironment

        return WebEnvironment(app, episodes)
    from screengauge.tasks.display_environment import DisplayEnvironment

    return DisplayEnvironment()


class Environments:
    """The environments of the apps that were last used, so that a browser need not start for each episode."""

    def __init__(self) -> None:
        self._open: dict[tuple[object, ...], Environment] = {}

    @contextmanager
    def lent(self, task: Task) -> Iterator[Environment]:
        """Lend the task's environment. One that ``is_broken`` afterwards, or that raised, is closed."""
        key = task.app.folder, task.app.source, task.episodes
        environment = self._open.pop(key, None) or environment_for(task.app, task.episodes)
        try:
            yield environment
        except BaseException:
            environment.close()
            raise
        if environment.is_broken:
            environment.close()
            return
        self._open[key] = environment
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open))).close()

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
