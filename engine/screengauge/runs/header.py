"""``run.json``: exactly what ran."""

import hashlib
import platform
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from screengauge.contract import AgentSpec, Declaration, GroundingPath, ModelFile

FORMAT_VERSION = 1

# These say where and when, not what: a run may be resumed on another day, host or commit.
_CIRCUMSTANCES = ("corpus_path", "host", "commit", "started_at")


class Host(Struct, frozen=True):
    name: str
    system: str
    python: str


class Header(Struct, frozen=True, kw_only=True):
    format_version: int
    suite: str
    paths: tuple[GroundingPath, ...]
    corpus_path: str
    corpus_digest: str
    agent: dict[str, Any]
    models: tuple[ModelFile, ...]
    runtime: dict[str, str]
    provider: str
    precision: str
    threads: int
    seed: int | None
    screengauge: str
    code_digest: str
    host: Host
    commit: str | None
    started_at: datetime


def new_header(
    suite: str,
    paths: tuple[GroundingPath, ...],
    corpus_folder: Path,
    corpus_digest: str,
    spec: AgentSpec,
    declared: Declaration,
) -> Header:
    return Header(
        format_version=FORMAT_VERSION,
        suite=suite,
        paths=paths,
        corpus_path=str(corpus_folder.resolve()),
        corpus_digest=corpus_digest,
        agent=spec.settings(),
        threads=spec.threads,
        **msgspec.structs.asdict(declared),
        screengauge=metadata.version("screengauge"),
        code_digest=_code_digest(),
        host=Host(platform.node(), platform.platform(), platform.python_version()),
        commit=_commit(),
        started_at=datetime.now(UTC).replace(microsecond=0),
    )


def differences(stored: Header, wanted: Header) -> list[str]:
    """What would make rows of the two runs unlike."""
    old, new = (_flatten(msgspec.json.decode(msgspec.json.encode(header))) for header in (stored, wanted))
    return [
        f"{name} is {old.get(name)} there and {new.get(name)} now"
        for name in old | new
        if name.split(".")[0] not in _CIRCUMSTANCES and old.get(name) != new.get(name)
    ]


def _flatten(fields: dict[str, Any], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat


def _code_digest() -> str:
    """The version alone would not tell two edits of the embedded agent apart."""
    digest = hashlib.sha256()
    for package in ("screengauge", "screengauge_kernels"):
        for file in sorted(Path(str(resources.files(package))).rglob("*")):
            if file.suffix in (".py", ".toml"):
                digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()


def _commit() -> str | None:
    """Of the repository that the command was run in, if any."""
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
