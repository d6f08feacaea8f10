"""The loop in which an agent pursues a goal in a real game: perceive, decide, act, verify, record."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from screengauge.agents.command.executor import Executor, ExecutorCommand
from screengauge.agents.parts import Built, Say
from screengauge.collect import recipe
from screengauge.collect.stage import HELD_S, HOVER_S, Stage
from screengauge.collect.verifying import Pixels, verify
from screengauge.contract import Frame, Perception
from screengauge.desktop.observer import Observer
from screengauge.errors import AgentError, InputError, describe
from screengauge.sessions.recorder import Recorder
from screengauge.sessions.schema import GameState
from screengauge.turns import Action, Verification


@dataclass(frozen=True)
class Pursuit:
    goal: str
    seed: int
    most_ticks: int
    settle_s: float
    """How long the game is given to answer an action."""


def pursue(
    file: Path,
    agent: Built,
    chosen: ExecutorCommand,
    pursuit: Pursuit,
    open_recorder: Callable[[str], Recorder],
    log: Path,
    say: Say,
) -> None:
    """The recipe brings the game to where the agent starts. ``open_recorder`` is given the game's name."""
    if agent.act is None:
        raise AgentError("the agent has no act, and so cannot pursue a goal; see docs/replay.md")
    (_, game), *steps = recipe.read_steps(file)
    assert isinstance(game, recipe.Game)
    with ExitStack() as stack:
        stage, number = Stage(game, stack), 1
        try:
            for number, step in steps:  # noqa: B007  # The error names it.
                if isinstance(step, recipe.End):
                    break
                stage.take(step)
            window = stage.filled_window()
        except ValueError as error:
            raise InputError(f"{file}:{number}: {error}") from error
        executor = stack.enter_context(closing(Executor(chosen, stage.display.name, log)))
        executor.hello(window.handle.id)
        arm = _Arm(stage, executor, stack.enter_context(closing(Observer(stage.display))), pursuit.settle_s)
        recorder = stack.enter_context(open_recorder(game.name))
        for tick in range(pursuit.most_ticks):
            frame = Frame(stage.pixels())
            try:
                if tick == 0:
                    agent.begin(pursuit.goal, pursuit.seed)
                turn = recorder.turn(frame, agent.perceive(frame) if agent.perceive else Perception(()))
                decision = agent.act(turn)
            except Exception as error:
                raise AgentError(f"the agent failed at tick {tick}: {describe(error)}") from error
            verifications = [arm.carry_out(action) for action in decision.actions]
            state = _state(stage.exit_status())
            recorder.add(turn, decision, verifications, received=arm.take_received(), game=state)
            for action, verification in zip(decision.actions, verifications, strict=True):
                say(f"{tick} {action}: {verification}")
            if decision.done or state != "running" or recorder.full:
                break
        executor.tell("stop")


class _Arm:
    def __init__(self, stage: Stage, executor: Executor, observer: Observer, settle_s: float) -> None:
        self._stage, self._executor, self._observer, self._settle_s = stage, executor, observer, settle_s
        self._received: list[Action] = []

    def carry_out(self, action: Action) -> Verification:
        held: dict[str, list[str] | list[int]] = {"keys": [], "buttons": []}
        if action.kind == "click" and action.point:
            x, y = map(math.floor, action.point)
            for nudge in (1, 0):  # Some games heed a pointer only once it has moved within a control.
                self._executor.ask("move", x=x + nudge, y=y)
            time.sleep(HOVER_S)
            held["buttons"] = [action.button]
        elif action.kind == "key" and action.text:
            held["keys"] = action.text.split("+")
        else:
            raise AgentError(
                f'cannot carry out "{action}": there are click, with a point, and key, with text'
            )
        earlier, before = self._stage.pixels(), self._settled()
        self._executor.ask("press", **held)
        time.sleep(HELD_S)
        self._executor.ask("release", **held)
        verification = verify(earlier, before, self._settled())
        self._received += self._arrived()
        return verification

    def take_received(self) -> list[Action]:
        received, self._received = self._received, []
        return received

    def _settled(self) -> Pixels:
        time.sleep(self._settle_s)
        return self._stage.pixels()

    def _arrived(self) -> Iterator[Action]:
        """What was pressed and let go again, and where the pointer was."""
        seen = self._observer.watch()
        names = [each.input for each in seen if each.event == "down" and each.source is not None]
        names = [name for name in names if name not in self._observer.held]
        buttons = [name for name in names if name.startswith("button ")]
        for name in buttons:
            yield Action("click", self._observer.pointer, int(name.removeprefix("button ")))
        if keys := [name for name in names if name not in buttons]:
            yield Action("key", text="+".join(keys))


def _state(exit_status: int | None) -> GameState:
    return "running" if exit_status is None else "crashed" if exit_status else "ended"
