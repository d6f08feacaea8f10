"""Record one episode of a task that has no check."""

import re
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from screengauge.agents.base import temporary_workspace
from screengauge.agents.command.executor import ExecutorCommand
from screengauge.agents.spec import AgentSpec
from screengauge.apps.app_file import AppFile, AppSettings, read_app
from screengauge.apps.views import View
from screengauge.collect import recipe
from screengauge.errors import AgentError, AppError, UsageError
from screengauge.execution.acting_agent import PackedAgent, acting_agent
from screengauge.images import lossless
from screengauge.options import Location, Notify
from screengauge.sessions.recorder import Recorder
from screengauge.tasks.environment import Environment
from screengauge.tasks.episode import EpisodeLoop
from screengauge.tasks.staging import environment_for
from screengauge.tasks.task import EpisodeSettings, Task, TaskSettings
from screengauge.tasks.task_file import check_reachable

_DAY_S = 86_400.0
"""A recorded session has no limit on a call, or on its length, short of this."""
_RECIPE_SETTLE_S = 1.0


@dataclass(frozen=True)
class RecordSettings:
    """``executor`` and ``settle_s`` are for a recipe, and ``None`` where they were not given."""

    goal: str
    seed: int
    most_ticks: int
    quota_mb: float
    executor: ExecutorCommand | None = None
    settle_s: float | None = None


def record_episode(
    source: Location, spec: AgentSpec, folder: Path, settings: RecordSettings, say: Notify
) -> None:
    """Let the agent pursue a goal in a recipe's game, an app file's app, or the page at an address."""
    with temporary_workspace() as workspace:
        app, environment = _open(source, settings, workspace.log, say)
        packed = replace(PackedAgent.of(spec, workspace), longest_call_s=_DAY_S)
        with closing(environment), acting_agent(packed) as agent:

            def open_recorder(goal: str, seed: int) -> Recorder:
                # A tick here takes seconds, which is time enough for the smaller format.
                return Recorder(
                    folder,
                    goal,
                    seed,
                    agent.declared,
                    game=app.name,
                    agent=spec.settings(),
                    quota_mb=settings.quota_mb,
                    encoder=lambda frame: lossless(frame.pixels, effort=4),
                )

            loop = EpisodeLoop(unchecked_task(app, settings), 0, environment, agent, open_recorder, say)
            outcome = loop.play(record_a_failed_start=False)
            environment.finish(was_over=False)
    if outcome.ended == "agent error":
        raise AgentError(outcome.detail)
    if outcome.ended == "app error" and app.kind == "url":
        raise AppError(outcome.detail)
    if outcome.detail:
        say(outcome.detail)


def unchecked_task(app: AppFile, settings: RecordSettings) -> Task:
    own = TaskSettings(
        "recording", settings.goal, steps=settings.most_ticks, seconds=_DAY_S, seed=settings.seed
    )
    return Task(own.id, app, app.folder, own, EpisodeSettings())


def recipe_app(file: Path) -> AppFile:
    """Give the name and the view of a recipe's game."""
    game = recipe.read_steps(file)[0][1]
    assert isinstance(game, recipe.Game)
    return AppFile(str(file), file.parent, game.name, "command", View(game.width, game.height), AppSettings())


def _open(source: Location, settings: RecordSettings, log: Path, say: Notify) -> tuple[AppFile, Environment]:
    file = Path(source).absolute()
    is_address = not file.exists() and re.search(r"://|^localhost|^[\w.-]+:\d", str(source))
    if file.suffix.lower() in (".toml", ".html", ".htm") or is_address:
        if settings.executor or settings.settle_s is not None:
            raise UsageError(
                "--executor and --settle are only for a recipe; an app is waited for until it is still"
            )
        check_reachable(app := read_app(source))
        return app, environment_for(app, EpisodeSettings())
    from screengauge.collect.recipe_environment import RecipeEnvironment

    settle_s = _RECIPE_SETTLE_S if settings.settle_s is None else settings.settle_s
    return recipe_app(file), RecipeEnvironment(
        file, settings.executor or ExecutorCommand(), settle_s, log, say
    )
