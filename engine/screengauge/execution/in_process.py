"""An agent's perception in this very process, for a look at single frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.base import Notify, Perceive, Workspace
from screengauge.errors import AgentError, describe
from screengauge.protocol import Frame, Perception


@contextmanager
def perceiver(agent: AgentSource, say: Notify) -> Iterator[Perceive]:
    """A Python agent moves the process to its own folder."""
    spec = read_agent(agent).perception(say)
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        built, _ = spec.build(Workspace(Path(scratch), Path(scratch, "agent.log")))

        def perceive(frame: Frame) -> Perception:
            try:
                if built.perceive is None:
                    raise AgentError("it has no perceive, and so no marks")
                return built.perceive(frame)
            except Exception as error:
                raise AgentError(f"the agent failed: {describe(error)}") from error

        try:
            yield perceive
        finally:
            built.close()
