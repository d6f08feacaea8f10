"""What users' own agents have in common: the engine cannot see inside them."""

import hashlib
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import cloudpickle
import msgspec
from msgspec import Meta, structs

from screengauge.agents.conventions.catalogue import ConventionSettings
from screengauge.agents.parts import Part
from screengauge.contract import Declaration, ModelFile

Threads = Annotated[int, Meta(ge=1, le=256)]

_SECRET = r"(?:apikey|accesskey|(?:^|[-_])key|token|secret|password|authorization)"
# These say how a run is carried out, and cannot change an answer.
_OPERATION = {"cache", "concurrency", "retries", "api_key_env", "declare"}


class ForeignSettings(ConventionSettings, frozen=True, kw_only=True, tag_field="kind"):
    cache: bool = False
    declare: Declaration = Declaration()
    """For what the agent cannot say of itself."""


Settings = TypeVar("Settings", bound=ForeignSettings)


class ForeignPart(Part, Generic[Settings]):
    def __init__(self, chosen: Settings, folder: Path) -> None:
        self.chosen = chosen
        self.folder = folder
        """The agent file's, from which it names other files."""

    @property
    def cacheable(self) -> bool:
        return self.chosen.cache

    def identity(self) -> object:
        return self._fields(pickled_digest)  # An array's repr leaves out its middle.

    def settings(self) -> dict[str, object]:
        return dict(without_secrets(self._fields(repr)))

    def _fields(self, name_object: Callable[[object], str]) -> dict[str, object]:
        fields = msgspec.json.decode(msgspec.json.encode(self.chosen, enc_hook=name_object))
        return {name: value for name, value in fields.items() if name not in _OPERATION}

    def completed(self, declared: Declaration, *code: Path) -> Declaration:
        """Add the agent file's ``[declare]``, and the digests of what code the engine can see."""
        stated = self.chosen.declare
        files = (ModelFile("code", file.name, _sha256(file)) for file in code)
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


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def without_secrets(value: Any) -> Any:
    """Hide what is named like a secret: an option's value, or a flag's."""
    if isinstance(value, dict):
        return {
            name: "(hidden)" if isinstance(item, str) and _is_secret(name) else without_secrets(item)
            for name, item in value.items()
        }
    return list(_hidden_arguments(value)) if isinstance(value, list) else value


def _hidden_arguments(items: list[Any]) -> Iterator[Any]:
    for before, item in pairwise([None, *items]):
        if isinstance(before, str) and before.startswith("-") and _is_secret(before):
            yield "(hidden)"
        elif isinstance(item, str) and "=" in item and _is_secret(item.partition("=")[0]):
            yield f"{item.partition('=')[0]}=(hidden)"
        else:
            yield without_secrets(item)


def _is_secret(name: str) -> bool:
    return re.search(f"{_SECRET}$", name, re.IGNORECASE) is not None
