"""The table of agent kinds. Each is imported only when an agent file names it."""

from pkgutil import resolve_name

from screengauge.agents.base import AgentSettings

KINDS = {
    "reference": "screengauge_reference.settings:ReferenceSettings",
    "openai": "screengauge.agents.endpoint.settings:EndpointSettings",
    "python": "screengauge.agents.python_agent:PythonSettings",
    "command": "screengauge.agents.command.agent:CommandSettings",
}
DEFAULT_KIND = "reference"


def settings_class(kind: str) -> type[AgentSettings]:
    """Import the settings of a kind in the table."""
    settings: type[AgentSettings] = resolve_name(KINDS[kind])
    return settings
