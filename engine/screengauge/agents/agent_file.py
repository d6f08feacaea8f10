"""Agent files: TOML that says which agent to measure."""

import tomllib
from pathlib import Path

import msgspec

from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.errors import AgentError

MAX_FILE_BYTES = 2**20


def read_agent_file(file: Path | None) -> ReferenceSettings:
    """With no file, the reference agent's defaults."""
    if file is None:
        return ReferenceSettings()
    if not file.is_file():
        raise AgentError(f"agent file {file} does not exist")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise AgentError(f"{file}: an agent file is at most 1 MiB")
    try:
        settings = msgspec.convert(tomllib.loads(file.read_text("utf-8-sig")), ReferenceSettings)
    except UnicodeDecodeError as error:
        raise AgentError(f"{file}: not UTF-8 text; save the file as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise AgentError(f"{file}: not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        known = ", ".join(ReferenceSettings.__struct_fields__)
        raise AgentError(f'{file}: {error}; kind = "reference" takes: {known}') from error
    return settings.relative_to(file.parent)
