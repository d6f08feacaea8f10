"""The worker's side: give an agent a recording's ticks, and answer its calls."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from screengauge.agents.base import Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, describe
from screengauge.images import StoredFrame
from screengauge.protocol import Declaration, Perception
from screengauge.sessions.reading import Recording, read_recording
from screengauge.sessions.schema import Tick
from screengauge.structs import to_json
from screengauge.suites.replay.comparison import compare, same_question
from screengauge.suites.replay.replays import Difference
from screengauge.turns import Call, Decision, Model, Turn


@dataclass(frozen=True)
class ReplayMode:
    perceive: bool = True
    ask_again: bool = False
    tolerance_px: float = 0
    seed: int | None = None
    rerecord: bool = False
    """Expect nothing, and give every tick as it comes."""

    def seed_or(self, recorded: int) -> int:
        return recorded if self.seed is None else self.seed


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    trial: int = 0


@dataclass(frozen=True)
class Played:
    """One tick."""

    elapsed_s: float
    difference: Difference | None = None
    got: Tick | None = None
    error: str | None = None
    recorded_replies: int = 0
    """How many calls to the model were answered from the recording."""
    cached: tuple[str, ...] = ()
    """The sorts of result that came from the cache."""


class _Unanswered(BaseException):
    """A call with no recorded reply. It is no ``Exception``, which an agent might catch and carry on."""


class _Answers:
    """The replies to one tick's calls to the model."""

    def __init__(self, recorded: Sequence[Call], ask_again: bool) -> None:
        self._recorded, self._ask_again, self._asked = recorded, ask_again, 0
        self._compactions = [call.reply for call in recorded if call.purpose == "compact"]
        self.unanswered: Call | None = None

    def __call__(self, call: Call, model: Model) -> str:
        call = msgspec.json.decode(to_json(call), type=Call)
        old, self._asked = self._recorded[self._asked : self._asked + 1], self._asked + 1
        if call.purpose == "compact":
            if self._compactions:
                return self._compactions.pop(0)
        elif self._ask_again:
            return model()
        elif old and same_question(old[0], call):
            return old[0].reply
        self.unanswered = self.unanswered or call
        raise _Unanswered


class Replayer:
    def __init__(self, mode: ReplayMode, spec: AgentSpec, workspace: Workspace, lanes: int) -> None:
        (self._agent, self._cache), self._mode = spec.build(workspace), mode
        if self._agent.act is None:
            raise AgentError("the agent has no act, which is what a replay calls; see docs/replay.md")

    def identity(self) -> Declaration:
        return self._agent.declared_whole

    def close(self) -> None:
        self._agent.close()

    def handle(self, task: Task) -> Iterator[Played]:
        began_s, mode = time.perf_counter(), self._mode
        recording = read_recording(task.folder)
        expected = recording if mode.rerecord else recording.expected()
        for wanted in expected.ticks:
            try:
                if wanted.tick == 0:
                    self._agent.begin(recording.start.goal, mode.seed_or(recording.start.seed))
                got, unanswered = self._play(recording, wanted)
            except Exception as error:
                yield Played(time.perf_counter() - began_s, error=f"tick {wanted.tick}: {describe(error)}")
                return
            if not mode.rerecord:
                difference = compare(wanted, got, mode.tolerance_px, unanswered)
                replies = (
                    0 if mode.ask_again else sum(call.purpose == "decide" for call in got.calls) - unanswered
                )
                yield Played(
                    time.perf_counter() - began_s,
                    difference,
                    recorded_replies=max(replies, 0),
                    cached=tuple(self._cache.take_counts()),
                )
            elif unanswered:
                cause = "the agent compacts here and the recording does not, so it needs a new session"
                yield Played(0, error=f"tick {wanted.tick}: {cause}")
            else:
                yield Played(0, got=got)
            if unanswered or (got.done and not wanted.done):
                return

    def _play(self, recording: Recording, wanted: Tick) -> tuple[Tick, bool]:
        """Play the ticks. The agent is told how the recorded actions fared, since their frames follow."""
        agent, happened = self._agent, recording.ticks[wanted.tick]
        assert agent.act is not None
        frames = [StoredFrame(file) for file in recording.frame_files(happened)]
        if self._mode.perceive and agent.perceive:
            observation = agent.perceive(frames[0])
        else:
            observation = wanted.observation or Perception(())
        # Through JSON, as the expected one came, so that 1 and 1.0 or a list and a tuple are alike.
        observation = msgspec.json.decode(to_json(observation), type=Perception)
        verifications = recording.ticks[wanted.tick - 1].verifications if wanted.tick else ()
        answers = _Answers(wanted.calls, self._mode.ask_again)
        turn = Turn(wanted.tick, happened.time_s, frames, observation, verifications, answers)
        try:
            decision = agent.act(turn)
        except _Unanswered:
            decision = Decision()
        calls = msgspec.json.decode(to_json(turn.calls), type=list[Call])
        calls += filter(None, [answers.unanswered])
        decided = decision.step, decision.actions, decision.done
        got = Tick(wanted.tick, happened.time_s, (), observation, tuple(calls), *decided)
        return got, answers.unanswered is not None
