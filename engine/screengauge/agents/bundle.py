"""An agent with the files that its agent file names, for a machine that shares no disk with this one."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from screengauge.agents.agent_file import AgentFile
from screengauge.agents.base import AgentSettings
from screengauge.errors import AgentError

MAX_BYTES = 2**30


@dataclass(frozen=True)
class AgentBundle:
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


def bundle_of(agent: AgentFile) -> AgentBundle:
    """What is named by an absolute path, or is installed, is the other machine's own."""
    named = (path for settings in agent.settings for path in _named(settings, agent.folder))
    files = {Path(os.path.normpath(path)): path for path in named if os.path.isfile(path)}  # noqa: PTH113  # It may be no path.
    files |= {place: file for settings in agent.settings for file, place in _code(settings, agent.folder)}
    if (size := sum(file.stat().st_size for file in files.values())) > MAX_BYTES:
        raise AgentError(
            f"the files that the agent names take {size / 2**30:.1f} GiB, and the limit for a cluster is 1; "
            f"put {max(files.values(), key=os.path.getsize).name} on the workers, and give its absolute path"
        )
    origin = Path(os.path.commonpath([agent.folder, *files]))
    contents = {
        place.relative_to(origin).as_posix(): (file.stat().st_mode | 0o600, file.read_bytes())
        for place, file in files.items()
    }
    at_folder = partial(AgentFile, grounder=agent.grounder, perceiver=agent.perceiver)
    return AgentBundle(at_folder, agent.folder.relative_to(origin).as_posix(), str(origin), contents)


def _named(settings: AgentSettings, folder: Path) -> Iterator[Path]:
    def relative(names: Iterator[str]) -> Iterator[Path]:
        paths = (Path(name.replace("\\", "/")) for name in names)
        return (folder / path for path in paths if not path.anchor)

    names = _strings(msgspec.to_builtins(settings, enc_hook=lambda value: None))
    yield from relative(name for name in names if name not in settings.installed_files())
    yield from relative(iter(settings.implied_files()))


def _code(settings: AgentSettings, folder: Path) -> Iterator[tuple[Path, Path]]:
    """The source beside a module that is not installed: each file, and its place by the agent file."""
    for module, homes in settings.modules(folder):
        top = re.split(r"[./\\]", module.removeprefix("./"))[0]
        for home in homes if top else ():
            if files := [*home.glob(f"{glob.escape(top)}.py"), *(home / top).rglob("*.py")]:
                yield from ((file, folder / file.relative_to(home)) for file in (*files, *home.glob("*.py")))
                break


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
