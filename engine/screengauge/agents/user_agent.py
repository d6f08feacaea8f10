"""What users' own agents have in common: the engine cannot see inside them."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

import cloudpickle
import msgspec
from msgspec import Meta, structs

from screengauge.agents.base import AgentBuilder, AgentSettings
from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.agents.user_code import digest_of
from screengauge.protocol import Declaration, ModelFile
from screengauge.redaction import without_secrets

Threads = Annotated[int, Meta(ge=1, le=256)]

# These say how a run is carried out, and cannot change an answer.
_OPERATION = {"cache", "concurrency", "retries", "api_key_env", "declare", "function", "send_webp"}


class UserAgentSettings(ConventionSettings, AgentSettings, frozen=True, kw_only=True, tag_field="kind"):
    cache: bool = False
    declare: Declaration = Declaration()
    """What the agent cannot say of itself."""

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        settings = super().parse(fields)
        settings.chosen_convention()
        return settings


Settings = TypeVar("Settings", bound=UserAgentSettings)


class UserAgentBuilder(AgentBuilder, Generic[Settings]):
    """A builder of the agent whose settings are ``chosen``, from an agent file in ``folder``."""

    def __init__(self, chosen: Settings, folder: Path) -> None:
        self.chosen = chosen
        self.folder = folder

    @property
    def cacheable(self) -> bool:
        return self.chosen.cache

    def identity(self) -> object:
        return self._fields(pickled_digest)  # An array's repr leaves out its middle.

    def settings(self) -> dict[str, object]:
        return dict(without_secrets(self._fields(repr)))

    def _fields(self, name_object: Callable[[object], str]) -> dict[str, object]:
        fields = {
            name: value for name, value in structs.asdict(self.chosen).items() if name not in _OPERATION
        }
        if fields.get("python") is None:
            fields.pop("python", None)
        fields = {"kind": self.chosen.__struct_config__.tag} | fields
        return dict(msgspec.json.decode(msgspec.json.encode(fields, enc_hook=name_object)))

    def completed(self, declared: Declaration, *code: Path) -> Declaration:
        """Add the agent file's ``[declare]``, and the digests of what code the engine can see."""
        stated = self.chosen.declare
        files = (ModelFile("code", file.name, digest_of(file)) for file in code)
        return structs.replace(
            declared,
            runtime=stated.runtime | declared.runtime,
            libraries=stated.libraries | declared.libraries,
            provider=declared.provider or stated.provider,
            precision=declared.precision or stated.precision,
            models=(*declared.models, *stated.models, *files),
            seed=stated.seed if declared.seed is None else declared.seed,
        )


def pickled_digest(value: object) -> str:
    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
