"""Choose the input layer that a command was told to use."""

from collections.abc import Iterable

from screengauge.agents.agent_file import read_agent
from screengauge.agents.command.agent import CommandBuilder, CommandSettings
from screengauge.agents.command.executor import ExecutorCommand
from screengauge.agents.kinds import DEFAULT_KIND
from screengauge.errors import UsageError
from screengauge.options import AgentSource, words_of


def chosen_executor(
    command: str | Iterable[str] | None, agent: AgentSource, panic_key: str, timeout_s: float
) -> tuple[ExecutorCommand, dict[str, object]]:
    """Give the executor of ``--executor`` or of an agent file, and its settings for a header."""
    if command is not None:
        agent = {"kind": "command", "command": words_of("--executor", command)}
    file = read_agent(agent)
    if file.grounder.built_in:
        return ExecutorCommand(panic_key=panic_key, timeout_s=timeout_s), {
            "kind": DEFAULT_KIND,
            "panic_key": panic_key,
        }
    if not isinstance(file.grounder, CommandSettings):
        raise UsageError(
            'an input layer is a command, and the agent is not of the kind "command"; use --executor'
        )
    builder = CommandBuilder(file.grounder, file.folder)
    chosen = ExecutorCommand(tuple(builder.command), file.folder, panic_key, timeout_s)
    return chosen, {"kind": "command", "command": builder.settings()["command"], "panic_key": panic_key}
