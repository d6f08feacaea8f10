"""An agent that acts from a worker, where no older copy of its modules can already be imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, cast

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.errors import CallError
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.protocol import Declaration
from screengauge.turns import Decision, Turn

_PATIENCE_IN_CALLS = 1440
"""A day, at the usual timeout: a live session has no limit on a call."""

_Request = tuple[str, tuple[Any, ...]]
"""A method's name, and its arguments."""


class _Identity(NamedTuple):
    declared: Declaration
    perceives: bool
    acts: bool


class _Actor:
    def __init__(self, spec: AgentSpec, workspace: Workspace, lanes: int) -> None:
        self._agent = spec.build(workspace)[0]

    def close(self) -> None:
        self._agent.close()

    def identity(self) -> _Identity:
        return _Identity(self._agent.declared_whole, bool(self._agent.perceive), bool(self._agent.act))

    def handle(self, task: _Request) -> Iterator[object]:
        method, arguments = task
        if method == "act":
            assert self._agent.act is not None
            yield self._agent.act(turn := Turn(*arguments)), turn.calls
        else:
            result = getattr(self._agent, method)(*arguments)
            yield result if method == "perceive" else None


@contextmanager
def acting_agent(spec: AgentSpec, workspace: Workspace) -> Iterator[LoadedAgent]:
    """Start an agent in a worker, and give its ``begin``, ``perceive`` and ``act``."""
    with agent_pool(_Actor, spec, workspace, plan_for(spec, 1, 1), calls=_PATIENCE_IN_CALLS) as pool:

        def call(method: str, *arguments: object) -> Any:
            [job] = (job for jobs in pool.run([(method, arguments)]) for job in jobs)
            if job.error is not None:
                raise CallError(job.error)
            return job.items[0]

        def act(turn: Turn) -> Decision:
            decision, turn.calls = call(
                "act", turn.tick, turn.time_s, turn.frames, turn.observation, turn.verifications
            )
            return cast("Decision", decision)

        declared, perceives, acts = pool.identity()
        yield LoadedAgent(
            declared,
            perceive=partial(call, "perceive") if perceives else None,
            begin=partial(call, "begin"),
            act=act if acts else None,
        )
