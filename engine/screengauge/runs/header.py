"""``run.json``: exactly what ran."""

import platform
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from screengauge.protocol import Declaration, ModelFile, fields_without_secrets
from screengauge.redaction import without_secrets
from screengauge.version import code_digest

FORMAT_VERSION = 1
UNDECLARED = "undeclared"


# These say where, when and how, not what: a run may be resumed on another day, host or commit.
_CIRCUMSTANCES = ("corpus_path", "labels_digest", "host", "commit", "started_at", "operation", "findings")
# The reference agent declares the digest of every file that these name.
_AGENTS = ("agent", "agent.perception")
_WEIGHT_SETTINGS = (
    *("text_weights", "meaning_weights"),
    *("text_detector", "text_recogniser", "characters", "element_detector"),
)


class Host(Struct, frozen=True):
    name: str
    system: str
    python: str


class Stack(Struct, frozen=True, kw_only=True):
    """What an agent declared."""

    models: tuple[ModelFile, ...]
    runtime: dict[str, str]
    libraries: dict[str, str]
    provider: str
    precision: str
    seed: int | None
    undeclared: tuple[str, ...]


class BetterConvention(Struct, frozen=True):
    """The answers on ``direct`` would score far better if they were read this way."""

    convention: str
    max_pixels: int | None
    rate: float
    rate_as_read: float


class Findings(Struct, frozen=True):
    """What is known only when the last row is."""

    servers: tuple[str, ...] = ()
    better_convention: BetterConvention | None = None
    notes: tuple[str, ...] = ()
    """What was not measured afresh, which every summary and verdict of the run repeats."""


class Shard(Struct, frozen=True):
    number: Annotated[int, Meta(ge=1)]
    of: Annotated[int, Meta(ge=1)]
    frames: int
    """Of all the shards together."""

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


class Header(Stack, frozen=True, kw_only=True):
    format_version: int
    suite: str
    paths: tuple[str, ...]
    lacking: tuple[str, ...] = ()
    """Asked for, but not among the agent's."""
    absolute: bool = False
    """Whether every row must hit, so that the gate needs no baseline."""
    edges: str = "half-open"
    text_rule: int = 1
    """The version of the rule by which lines of text were scored."""
    trials: Annotated[int, Meta(ge=1)] = 1
    split: str | None = None
    shard: Shard | None = None
    corpus_path: str
    corpus_digest: str
    labels_digest: str
    agent: dict[str, Any]
    perception: Stack | None = None
    threads: int | None = None
    screengauge: str
    code_digest: str
    host: Host
    commit: str | None
    started_at: datetime
    operation: dict[str, float | None] = {}  # msgspec copies an empty default.
    findings: Findings = Findings()


def stack_of(declared: Declaration) -> Stack:
    weights = [file for file in declared.models if file.role != "code"]
    parts = {
        "runtime": declared.runtime,
        "provider": declared.provider,
        "precision": declared.precision,
        "weights": weights,
    }
    stack = Stack(
        models=declared.models,
        runtime=declared.runtime,
        libraries=declared.libraries,
        provider=declared.provider or UNDECLARED,
        precision=declared.precision or UNDECLARED,
        seed=declared.seed,
        undeclared=tuple(name for name, part in parts.items() if not part),
    )
    return structs.replace(stack, **fields_without_secrets(stack))


def header_without_secrets(header: Header) -> Header:
    """Hide the credentials of a stored header, which an earlier release may have let through."""
    sight = header.perception and structs.replace(
        header.perception, **fields_without_secrets(header.perception)
    )
    fields = fields_without_secrets(header)
    return structs.replace(header, agent=without_secrets(header.agent), perception=sight, **fields)


def new_header(
    suite: str, corpus_folder: Path, stack: Stack, commit: str | None = None, **fields: Any
) -> Header:
    return Header(
        **{name: getattr(stack, name) for name in Stack.__struct_fields__},
        format_version=FORMAT_VERSION,
        suite=suite,
        corpus_path=str(corpus_folder.resolve()),
        screengauge=metadata.version("screengauge"),
        code_digest=code_digest(),
        host=Host(platform.node(), platform.platform(), platform.python_version()),
        commit=commit or _commit(),
        started_at=datetime.now(UTC),
        **fields,
    )


def what_ran(header: Header) -> dict[str, object]:
    """All that could make the rows of two runs unlike. A file that has a digest may lie anywhere."""
    fields = fields_of(header)

    def says_where(name: str) -> bool:
        owner, _, last = name.rpartition(".")
        if last == "source":
            return name.startswith(("models.", "perception.models.")) and bool(fields.get(f"{owner}.sha256"))
        return last in _WEIGHT_SETTINGS and owner in _AGENTS and fields.get(f"{owner}.kind") == "reference"

    return {
        name: value
        for name, value in fields.items()
        if name.split(".")[0] not in _CIRCUMSTANCES and not says_where(name)
    }


def differences(
    first: Mapping[str, object], second: Mapping[str, object], places: tuple[str, str] = ("there", "now")
) -> list[str]:
    return [
        f"{name} is {first.get(name)} {places[0]} and {second.get(name)} {places[1]}"
        for name in {**first, **second}
        if first.get(name) != second.get(name)
    ]


def fields_of(record: object) -> dict[str, object]:
    return flattened(msgspec.json.decode(msgspec.json.encode(record)))


def flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        flat |= (
            flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
        )
    return flat


def _commit() -> str | None:
    """Of the repository that the command was run in, if any."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
