"""Agent files: TOML that says which agent to measure."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from screengauge.agents.base import AgentSettings
from screengauge.agents.kinds import DEFAULT_KIND, KINDS, settings_class
from screengauge.agents.price import Price
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, UsageError
from screengauge.options import AgentSource, Notify
from screengauge.protocol import PATHS, GroundingPath
from screengauge.redaction import remember_secrets
from screengauge.store import store_if
from screengauge.toml_file import read_toml


@dataclass(frozen=True)
class AgentFile:
    """An agent file's own settings, and those of its ``[perception]`` table."""

    folder: Path
    grounder: AgentSettings
    perceiver: AgentSettings | None
    price: Price | None = None

    @property
    def settings(self) -> list[AgentSettings]:
        return [self.grounder, self.perceiver] if self.perceiver else [self.grounder]

    @property
    def uses_cache(self) -> bool:
        """Whether anything of its runs may be kept in the cache."""
        return self._borrows_perception or any(settings.cache for settings in self.settings)

    def prepare(
        self, say: Notify, paths: Collection[GroundingPath] = PATHS, cache: bool = False
    ) -> AgentSpec:
        """Fetch what ``paths`` need, once, so that every worker loads the same files."""
        grounder = self.grounder.builder(self.folder, say, grounds=True)
        needs_perception = "marks" in paths or ("refine" in paths and self.grounder.perceives_crops())
        if needs_perception and (perceiver := self._perceiver()):
            sight = perceiver.builder(self.folder, say, grounds=False)
            return AgentSpec(grounder, sight, store_if(cache), self.price)
        return AgentSpec(grounder, None, store_if(cache), self.price)

    def prepare_to_act(self, say: Notify, cache: bool = False) -> AgentSpec:
        """Prepare an agent that pursues a goal. It borrows perception only if it acts by marks."""
        is_blind = self._borrows_perception and not self.grounder.acts_by_marks()
        return self.prepare(say, () if is_blind else PATHS, cache)

    def perception(self, say: Notify, cache: bool = False) -> AgentSpec:
        """Prepare the part that perceives, alone."""
        settings = self._perceiver() or self.grounder
        return AgentSpec(settings.builder(self.folder, say, grounds=False), None, store_if(cache))

    @property
    def _borrows_perception(self) -> bool:
        return self.perceiver is None and self.grounder.borrows_perception

    def _perceiver(self) -> AgentSettings | None:
        return _parse("the default perception", {}) if self._borrows_perception else self.perceiver


class AgentFields(dict[str, Any]):
    """An agent file's content, with what to call it in errors and the folder that its paths start from."""

    name: str
    folder: Path


def agent_fields(source: AgentSource) -> AgentFields:
    """Read an agent file, a dict of its content, or a Python agent's factory, and check nothing in it."""
    if isinstance(source, AgentFields):
        return copy.copy(source)
    name, folder = "the agent", Path.cwd()
    if isinstance(source, str | Path):
        name, folder = str(source), Path(source).resolve().parent
        if not (fields := read_toml(Path(source), "agent file")):
            raise AgentError(f'{name} has no settings; for the reference agent, write kind = "reference"')
    elif source is None or isinstance(source, Mapping):
        fields = dict(source or {})
    elif callable(source):
        fields = {"kind": "python", "factory": source}
    else:
        raise AgentError(
            "an agent is a file, a dict of settings, or a factory: give the class, not an instance"
        )
    content = AgentFields(fields)
    content.name, content.folder = name, folder
    return content


def read_agent(source: AgentSource) -> AgentFile:
    """Read and check an agent file, a dict of its content, or a Python agent's factory."""
    fields = agent_fields(source)
    name, folder = fields.name, fields.folder
    remember_secrets(fields)
    perception = fields.pop("perception", None)
    if not isinstance(perception, Mapping | None):
        raise AgentError(f"{name}: perception must be a table, [perception], with another agent's settings")
    perceiver = None if perception is None else _parse(f"{name}: [perception]", perception)
    price = _price(name, fields.pop("price", None))
    return AgentFile(folder, _parse(name, fields), perceiver, price)


def _price(place: str, table: object) -> Price | None:
    try:
        return None if table is None else msgspec.convert(table, Price)
    except msgspec.ValidationError as error:
        raise AgentError(
            f"{place}: [price]: {error}; it takes input, output and optionally cached_input, "
            "each in dollars for a million tokens"
        ) from error


def _parse(place: str, fields: Mapping[str, Any]) -> AgentSettings:
    kind = str(fields.get("kind", "openai" if "base_url" in fields else DEFAULT_KIND)).lower()
    if kind not in KINDS:
        raise AgentError(f"{place}: no kind {kind!r}; there are: {', '.join(KINDS)}")
    if "api_key" in fields:
        raise AgentError(f"{place}: a key never goes in a file; name its environment variable in api_key_env")
    settings = settings_class(kind)
    try:
        return settings.parse({**fields, "kind": kind})
    except (msgspec.ValidationError, UsageError) as error:
        message = f"{place}: {error}"
        if isinstance(error, msgspec.ValidationError) and "field" in str(error):
            message += (
                f'; kind = "{kind}" takes: {", ".join(settings.__struct_fields__)}, [perception], [price]'
            )
        raise AgentError(message) from error
