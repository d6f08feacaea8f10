"""The loop of an episode: look, let the agent decide, act, record, and at the end run the check."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from Xlib.error import ConnectionClosedError

from screengauge.agents.endpoint.usage import total_usage
from screengauge.apps.snapshot import Snapshot
from screengauge.episodes import Ending, Outcome, Tree, Verdict, write_episode
from screengauge.errors import AppError, CallError, UsageError, describe
from screengauge.execution.acting_agent import AgentFaultError
from screengauge.images import PngFrame, encode
from screengauge.options import Notify, quietly
from screengauge.protocol import Frame, Perception, Usage
from screengauge.sessions.recorder import Recorder
from screengauge.sessions.schema import GameState
from screengauge.tasks.environment import Environment, ScriptError
from screengauge.tasks.scripts import Scripts
from screengauge.tasks.staging import stage
from screengauge.tasks.steps import parse_step
from screengauge.tasks.task import Task
from screengauge.turns import Action, Decision, Turn, Verification

APP_FAULTS = (AppError, ConnectionClosedError)
_LAST_FRAME = "frames/last.png"
_IDLE_KINDS = ("wait", "move")


class Player(Protocol):
    """An agent as the loop calls it. A call that fails raises ``CallError``."""

    def begin(self, goal: str, seed: int) -> None: ...

    def perceive(self, frame: Frame, within_s: float) -> Perception: ...

    def act(self, turn: Turn, within_s: float) -> Decision: ...


class EpisodeLoop:
    """One trial of a task. ``open_recorder`` takes the goal and the seed, and ``say`` each action."""

    def __init__(
        self,
        task: Task,
        trial: int,
        environment: Environment,
        agent: Player,
        open_recorder: Callable[[str, int], Recorder],
        say: Notify = quietly,
    ) -> None:
        self._task, self._trial, self._environment, self._agent = task, trial, environment, agent
        self._open_recorder, self._say, self._seed = open_recorder, say, task.settings.seed + trial
        self._scripts = Scripts(environment, task, self._seed)
        self._recorder: Recorder | None = None
        self._shown: Snapshot | None = None
        """The screen as it is now, unless the app has ended since it was taken."""
        self._trees: list[Tree] = []
        self._paid: list[Usage] = []
        self._steps, self._agent_s, self._began_s = 0, 0.0, time.monotonic()
        self._fault = ""

    def play(self, record_a_failed_start: bool = True) -> Outcome:
        """Play it to its end, and leave the whole episode in the recorder's folder."""
        ended: Ending
        with ExitStack() as stack:
            try:
                goal, self._shown = stage(self._environment, self._task, self._seed)
                self._recorder = stack.enter_context(self._open_recorder(goal, self._seed))
                ended = self._pursue(goal, self._recorder)
                seconds = time.monotonic() - self._began_s
                verdict, detail = self._grade()
            except (*APP_FAULTS, ScriptError, CallError) as error:
                if self._recorder is None and not record_a_failed_start:
                    raise
                verdict, detail, seconds = "error", describe(error), time.monotonic() - self._began_s
                ended = _ending_of(error)
            recorder = self._recorder or self._open_recorder(self._task.description, self._seed)
            recorder.close(ended)
        outcome = Outcome(
            self._task.app.name,
            self._task.name,
            self._trial,
            verdict,
            ended,
            str(self._task.app.view),
            detail,
            self._keep_last_frame(recorder),
            self._steps,
            round(seconds, 3),
            round(self._agent_s, 3),
            total_usage(self._paid),
            self._solution() if verdict == "failure" else (),
        )
        write_episode(recorder.folder, outcome, self._trees)
        return outcome

    @property
    def _left_s(self) -> float:
        return self._began_s + self._task.settings.seconds - time.monotonic()

    def _pursue(self, goal: str, recorder: Recorder) -> Ending:
        try:
            self._agent.begin(goal, self._seed)
            self._began_s = time.monotonic()
            while self._steps < self._task.settings.steps:
                if ended := self._tick(recorder):
                    return ended
        except CallError as error:
            if error.usage:
                self._paid.append(error.usage)
            if not isinstance(error, AgentFaultError):
                raise
            if self._left_s <= 0:
                return "time"
            self._fault = f"the agent failed at tick {self._steps}: {error}"
            return "agent error"
        return "steps"

    def _tick(self, recorder: Recorder) -> Ending | None:
        """Let the agent decide once, and carry that out. Say why the episode has ended, if it has."""
        assert self._shown is not None
        tree, frame, asked_s = Tree.of(self._steps, self._shown), _frame_of(self._shown), time.monotonic()
        if self._left_s <= 0:
            return "time"
        turn = recorder.turn(frame, self._agent.perceive(frame, self._left_s))
        decision = self._agent.act(turn, self._left_s)
        self._agent_s += time.monotonic() - asked_s
        if decision.usage != Usage():
            self._paid.append(decision.usage)
        if self._left_s <= 0:
            return "time"
        self._steps += 1
        self._trees.append(tree)
        verifications: list[Verification] = ["inconclusive"] * len(decision.actions)
        received: list[list[Action] | None] = []
        state: GameState = "crashed"
        try:
            for index, action in enumerate(decision.actions):
                if self._shown is None or self._left_s <= 0:
                    received.append(None)
                    break
                verifications[index] = self._carry_out(action, received)
                self._say(f"{turn.tick} {action}: {verifications[index]}")
            if not (decision.actions or decision.done):
                self._look()
            state = self._environment.state()
        finally:
            arrived = (
                None
                if None in received or state == "crashed"
                else [a for each in received for a in each or ()]
            )
            recorder.add(turn, decision, verifications, received=arrived, game=state)
        if state == "crashed":
            raise AppError(f"{self._task.app.name} crashed at tick {turn.tick}")
        if self._shown is None:
            return "app ended"
        return "done" if decision.done else "quota" if recorder.full else None

    def _carry_out(self, action: Action, received: list[list[Action] | None]) -> Verification:
        """Send an action, add what arrived of it to ``received``, and look at what came of it."""
        before = self._shown
        assert before is not None
        try:
            self._environment.act(self._within_time(action))
        except UsageError as error:
            self._say(str(error))
            received.append([])
            return "refuted"
        received.append(self._environment.received(action))
        if self._is_over():  # What the app shows now is no part of the task, so it is not waited for.
            self._shown = None
            return "confirmed"
        if (after := self._look()) is None:
            return "confirmed"
        return "inconclusive" if action.kind in _IDLE_KINDS else self._environment.verification(before, after)

    def _look(self) -> Snapshot | None:
        self._shown = None
        try:
            shown = self._environment.look()
        except AppError:
            if self._environment.state() == "running":
                raise
            return None
        if self._environment.state() == "running" and not self._is_over():
            self._shown = shown
        return self._shown

    def _is_over(self) -> bool:
        over = self._task.settings.over
        return over is not None and bool(self._scripts.holds(over).value)

    def _within_time(self, action: Action) -> Action:
        """Cut a wait, or the holding of a key, short at the task's limit."""
        seconds = action.details.get("seconds")
        if not isinstance(seconds, int | float) or seconds <= self._left_s:
            return action
        return Action(
            action.kind, action.point, action.button, action.text, {"seconds": max(self._left_s, 0)}
        )

    def _grade(self) -> tuple[Verdict, str]:
        if (check := self._task.settings.success) is None:
            return "unchecked", self._fault
        said = self._scripts.holds(check)
        if self._environment.state() == "crashed":
            raise AppError(f"{self._task.app.name} crashed before it was checked")
        return "success" if said.value else "failure", self._fault or said.detail

    def _solution(self) -> tuple[Action, ...]:
        """Give the task's solution, unless it was written for the goal of another seed."""
        settings = self._task.settings
        is_fixed = isinstance(settings.goal, str) and "{seed}" not in settings.goal
        return tuple(map(parse_step, settings.solution or ())) if is_fixed or not self._trial else ()

    def _keep_last_frame(self, recorder: Recorder) -> str | None:
        """Store the screen as the episode left it, with its tree, and give the picture's name."""
        if self._shown is None or recorder.full:
            return None
        self._trees.append(Tree.of(self._steps, self._shown))
        if name := recorder.file_of(frame := _frame_of(self._shown)):
            return name
        Path(recorder.folder, _LAST_FRAME).write_bytes(encode(frame, "png"))
        return _LAST_FRAME


def _frame_of(snapshot: Snapshot) -> Frame:
    return PngFrame(snapshot.pixels, snapshot.png) if snapshot.png else Frame(snapshot.pixels)


def _ending_of(error: Exception) -> Ending:
    if isinstance(error, ScriptError):
        return "check error"
    return "agent error" if isinstance(error, CallError) else "app error"
