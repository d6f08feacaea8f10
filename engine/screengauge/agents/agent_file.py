"""Agent files: TOML that says which agent to measure."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec

from screengauge.agents.base import AgentBuilder, Notify
from screengauge.agents.command.agent import CommandBuilder, CommandSettings
from screengauge.agents.endpoint.settings import EndpointBuilder, EndpointSettings
from screengauge.agents.python_agent import PythonBuilder, PythonSettings
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, UsageError
from screengauge.protocol import PATHS, GroundingPath
from screengauge.redaction import remember_secrets
from screengauge.store import store_if
from screengauge.toml_file import read_toml
from screengauge_reference.settings import ReferenceSettings

Settings = ReferenceSettings | EndpointSettings | PythonSettings | CommandSettings
Factory = Callable[..., object]
AgentSource = str | Path | Mapping[str, Any] | Factory | None
"""An agent file, its content, or a Python agent's factory. ``None`` is the reference agent."""

_KINDS = {kind.__struct_config__.tag: kind for kind in get_args(Settings)}


@dataclass(frozen=True)
class _Choice:
    settings: Settings
    factory: Factory | None = None

    def prepare(self, folder: Path, say: Notify, *, grounds: bool) -> AgentBuilder:
        match self.settings:
            case ReferenceSettings() as settings:
                return settings.relative_to(folder).prepare(say, grounds=grounds)
            case EndpointSettings() as settings:
                return EndpointBuilder(settings.with_prompts(), folder)
            case PythonSettings() as settings:
                return PythonBuilder(settings, folder, self.factory)
            case CommandSettings() as settings:
                return CommandBuilder(settings, folder)


@dataclass(frozen=True)
class AgentFile:
    folder: Path
    grounder: _Choice
    perceiver: _Choice | None

    @property
    def settings(self) -> list[Settings]:
        return [choice.settings for choice in (self.grounder, self.perceiver) if choice]

    def prepare(
        self, say: Notify, paths: Collection[GroundingPath] = PATHS, cache: bool = False
    ) -> AgentSpec:
        """Fetch any weights once, so that every worker loads the same files."""
        perceiver, own = self.perceiver, self.grounder.settings
        crops = "refine" in paths and not (isinstance(own, EndpointSettings) and own.refine_by == "point")
        if "marks" not in paths and not crops:
            perceiver = None
        return AgentSpec(
            self.grounder.prepare(self.folder, say, grounds=True),
            perceiver.prepare(self.folder, say, grounds=False) if perceiver else None,
            store_if(cache),
        )

    def perception(self, say: Notify, cache: bool = False) -> AgentSpec:
        """The part that perceives, alone."""
        part = (self.perceiver or self.grounder).prepare(self.folder, say, grounds=False)
        return AgentSpec(part, None, store_if(cache))

    def transformer(self, say: Notify) -> AgentSpec | None:
        """``None`` for the reference agent, whose transform is the engine's own chain."""
        if isinstance(self.grounder.settings, ReferenceSettings):
            return None
        return AgentSpec(self.grounder.prepare(self.folder, say, grounds=False))


def read_agent(source: AgentSource) -> AgentFile:
    if isinstance(source, str | Path):
        name, folder, fields = (
            str(source),
            Path(source).resolve().parent,
            read_toml(Path(source), "agent file"),
        )
    elif source is None or isinstance(source, Mapping):
        name, folder, fields = "the agent", Path.cwd(), dict(source or {})
    elif callable(source):
        name, folder, fields = "the agent", Path.cwd(), {"kind": "python", "factory": source}
    else:
        raise AgentError(
            "an agent is a file, a dict of settings, or a factory: give the class, not an instance"
        )
    remember_secrets(fields)
    if not fields and isinstance(source, str | Path):
        raise AgentError(f'{name} has no settings; for the reference agent, write kind = "reference"')
    perception = fields.pop("perception", None)
    if not isinstance(perception, Mapping | None):
        raise AgentError(f"{name}: perception must be a table, [perception], with another agent's settings")
    perceiver = None if perception is None else _choice(f"{name}: [perception]", perception)
    grounder = _choice(name, fields)
    if perceiver is None and isinstance(grounder.settings, EndpointSettings):
        perceiver = _Choice(ReferenceSettings())
    return AgentFile(folder, grounder, perceiver)


def _choice(place: str, given: Mapping[str, Any]) -> _Choice:
    fields = dict(given)
    kind = fields["kind"] = str(fields.get("kind", "reference")).lower()
    if kind not in _KINDS:
        raise AgentError(f"{place}: no kind {kind!r}; there are: {', '.join(_KINDS)}")
    factory = fields.get("factory") if callable(fields.get("factory")) else None
    if factory is not None:
        fields["factory"] = f"{factory.__module__}:{getattr(factory, '__qualname__', type(factory).__name__)}"
    if "api_key" in fields:
        raise AgentError(f"{place}: a key never goes in a file; name its environment variable in api_key_env")
    try:
        settings: Settings = msgspec.convert(fields, _KINDS[kind])
        if isinstance(settings, EndpointSettings):
            _ = settings.declared_convention
        elif not isinstance(settings, ReferenceSettings):
            settings.chosen_convention()
    except msgspec.ValidationError as error:
        known = f'; kind = "{kind}" takes: {", ".join(_KINDS[kind].__struct_fields__)}, [perception]'
        raise AgentError(f"{place}: {error}{known * ('field' in str(error))}") from error
    except UsageError as error:
        raise AgentError(f"{place}: {error}") from error
    return _Choice(settings, factory)
