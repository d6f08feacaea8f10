"""An agent with the files that its agent file names, for a machine that shares no disk with this one."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec

from screengauge.agents.agent_file import AgentFile, Settings
from screengauge.agents.command.agent import CommandSettings
from screengauge.agents.python_agent import PythonSettings
from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.agents.reference.weights import FOLDER_FILES, NAMED_SOURCES
from screengauge.errors import AgentError

MAX_BYTES = 2**30


@dataclass(frozen=True)
class Parcel:
    at_folder: Callable[[Path], AgentFile]
    folder: str
    """The agent file's. It and the files are named from ``origin``."""
    origin: str
    files: dict[str, tuple[int, bytes]]
    """Each one's mode and content."""

    def unpacked(self, root: Path) -> AgentFile:
        for name, (mode, data) in self.files.items():
            (file := root / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(mode)
        (folder := root / self.folder).mkdir(parents=True, exist_ok=True)
        return self.at_folder(folder)


def parcel_of(agent: AgentFile) -> Parcel:
    """What is named by an absolute path, or is installed, is the other machine's own."""
    named = (path for settings in agent.settings for path in _named(settings, agent.folder))
    files = {Path(os.path.normpath(path)) for path in named if os.path.isfile(path)}  # noqa: PTH113  # It may be no path.
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        raise AgentError(
            f"the files that the agent names take {size / 2**30:.1f} GiB, and the limit for a cluster is 1; "
            f"put {max(files, key=os.path.getsize).name} on the workers, and name it by an absolute path"
        )
    origin = Path(os.path.commonpath([agent.folder, *files]))
    contents = {
        file.relative_to(origin).as_posix(): (file.stat().st_mode | 0o600, file.read_bytes())
        for file in files
    }
    at_folder = partial(AgentFile, grounder=agent.grounder, perceiver=agent.perceiver)
    return Parcel(at_folder, agent.folder.relative_to(origin).as_posix(), str(origin), contents)


def _named(settings: Settings, folder: Path) -> Iterator[Path]:
    def relative(names: Iterator[str]) -> Iterator[Path]:
        paths = (Path(name.replace("\\", "/")) for name in names)
        return (folder / path for path in paths if not path.anchor)

    yield from relative(_strings(msgspec.to_builtins(settings, enc_hook=lambda value: None)))
    modules: list[str] = []
    match settings:
        case ReferenceSettings():
            sources = (getattr(settings, name) for name in NAMED_SOURCES)
            own = (
                source
                for source, usual in zip(sources, NAMED_SOURCES.values(), strict=True)
                if source not in usual
            )
            yield from (weights / name for weights in relative(own) for name in FOLDER_FILES)
        case PythonSettings():
            modules = [settings.factory.partition(":")[0].removesuffix(".py").replace("/", ".")]
        case CommandSettings():
            modules = [name for flag, name in pairwise(settings.command) if flag == "-m"]
            modules += [name.removesuffix(".py") for name in settings.command if name.endswith(".py")]
    for module in modules:
        yield from folder.glob("*.py")
        if (package := module.replace("/", ".").partition(".")[0]).isidentifier():
            yield from (folder / package).rglob("*.py")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
