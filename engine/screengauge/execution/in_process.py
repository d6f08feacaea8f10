"""An agent's perception in this very process, for a look at single frames."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import LoadedAgent, Perceive, temporary_workspace
from screengauge.errors import AgentCrash, AgentError, describe
from screengauge.options import AgentSource, Notify
from screengauge.protocol import Frame, Perception


@contextmanager
def perceiver(agent: AgentSource, say: Notify) -> Iterator[Perceive]:
    """Build an agent's perception, and give its ``perceive``. A Python agent moves us to its own folder."""
    spec = read_agent(agent).perception(say)
    try:
        with temporary_workspace() as workspace:
            built, _ = spec.build(workspace)
            with closing(built):
                yield partial(_perceive, built)
    except AgentCrash as crash:
        raise AgentError(f"the agent failed: {crash}") from crash


def _perceive(agent: LoadedAgent, frame: Frame) -> Perception:
    try:
        if agent.perceive is None:
            raise AgentError("it has no perceive, and so no marks")
        return agent.perceive(frame)
    except Exception as error:
        raise AgentError(f"the agent failed: {describe(error)}") from error
