"""An agent that acts from a worker of its own, which is sent pictures and nothing else of an app."""

import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast

from screengauge.agents.base import Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, CallError, WorkerError, describe
from screengauge.execution.capacity import Plan
from screengauge.execution.frame_worker import AgentInfo
from screengauge.execution.pool import HUNG, Pool
from screengauge.protocol import Declaration, Frame, Perception, Usage
from screengauge.turns import Decision, Turn

_Request = tuple[str, tuple[Any, ...]]
"""A method's name, and its arguments."""


class AgentFaultError(CallError):
    """The agent's own code raised, or did not answer in time. Any other ``CallError`` is not its doing."""


@dataclass(frozen=True)
class PackedAgent:
    """An agent's spec, which stays pickled until it is in its own worker, since opening it may import."""

    spec: bytes
    workspace: Workspace
    longest_call_s: float
    longest_start_s: float

    @classmethod
    def of(cls, spec: AgentSpec, workspace: Workspace) -> "PackedAgent":
        return cls(
            pickle.dumps(spec), workspace, spec.longest_call_s(workspace), spec.longest_start_s(workspace)
        )


class _Failure(NamedTuple):
    message: str
    usage: Usage | None
    is_own: bool


class _Actor:
    def __init__(self, packed: PackedAgent, lanes: int) -> None:
        self._spec: AgentSpec = pickle.loads(packed.spec)
        self._agent = self._spec.build(packed.workspace)[0]
        self._frame: Frame | None = None
        if self._agent.act is None:
            raise AgentError("the agent has no act, and so cannot pursue a goal; see docs/tasks.md")

    def close(self) -> None:
        self._agent.close()

    def identity(self) -> tuple[AgentInfo, Declaration]:
        return AgentInfo.of(self._spec, self._agent), self._agent.declared_whole

    def handle(self, task: _Request) -> Iterator[object]:
        try:
            yield self._call(*task)
        except AgentError:
            raise
        except (Exception, SystemExit) as error:
            paid = error.usage if isinstance(error, CallError) else None
            is_servers = isinstance(error, CallError) and self._spec.grounder.concurrency is not None
            yield _Failure(describe(error), paid, not is_servers)

    def _call(self, method: str, arguments: tuple[Any, ...]) -> object:
        agent = self._agent
        if method == "begin":
            agent.begin(*arguments)
            return None
        if method == "perceive":
            assert agent.perceive is not None
            self._frame = _read_only(arguments[0])
            return agent.perceive(self._frame)
        assert agent.act is not None
        tick, time_s, frame, observation, verifications = arguments
        frames = [_read_only(frame) if frame else cast("Frame", self._frame)]
        return agent.act(turn := Turn(tick, time_s, frames, observation, verifications)), turn.calls


def _read_only(frame: Frame) -> Frame:
    frame.pixels.flags.writeable = False
    return frame


class ActingAgent:
    """The calls to an agent in its worker. Each may take ``within_s``, or else the agent's own limit."""

    def __init__(
        self, pool: Pool[_Request, object, tuple[AgentInfo, Declaration]], longest_call_s: float
    ) -> None:
        self._pool, self._longest_call_s = pool, longest_call_s
        self.info, self.declared = pool.identity()
        self._perceived: Frame | None = None

    def begin(self, goal: str, seed: int) -> None:
        self._call("begin", (goal, seed), math.inf)

    def perceive(self, frame: Frame, within_s: float = math.inf) -> Perception:
        if not self.info.perceives:
            return Perception(())
        self._perceived = frame
        return cast("Perception", self._call("perceive", (frame,), within_s))

    def act(self, turn: Turn, within_s: float = math.inf) -> Decision:
        frame = None if turn.frame is self._perceived else turn.frame  # The worker has that one already.
        given = turn.tick, turn.time_s, frame, turn.observation, turn.verifications
        decision, turn.calls = self._call("act", given, within_s)
        return cast("Decision", decision)

    def _call(self, method: str, arguments: tuple[Any, ...], within_s: float) -> Any:
        self._pool.set_timeout(min(within_s, self._longest_call_s))
        try:
            [job] = (job for jobs in self._pool.run([(method, arguments)]) for job in jobs)
        except WorkerError as error:
            raise AgentError(str(error)) from error
        if job.error == HUNG:
            raise AgentFaultError(f"{method} had not returned in {min(within_s, self._longest_call_s):.3g} s")
        if job.error is not None:
            raise CallError(job.error)
        if isinstance(result := job.items[0], _Failure):
            failure = AgentFaultError(result.message) if result.is_own else CallError(result.message)
            failure.usage = result.usage
            raise failure
        return result


@contextmanager
def acting_agent(packed: PackedAgent) -> Iterator[ActingAgent]:
    """Start an agent in a worker."""
    timeouts = packed.longest_call_s, packed.longest_start_s
    with Pool(partial(_Actor, packed), Plan((1,), {}), *timeouts, attempts=1) as pool:
        pool.start()
        yield ActingAgent(pool, packed.longest_call_s)
