"""Tie a cached result to the user's modules that were imported when it was worked out.

An agent may import a module in the middle of a call, so that a cache's key cannot know of it. Each entry
therefore names a list of files and their digests, and is used only while those files are unchanged.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from screengauge.agents.python_host import PythonHost
from screengauge.agents.user_code import digest_of
from screengauge.store import Store, key_of


class ImportLists:
    """The lists in one store, of what ``hosts`` import. A file beside the agent file is named from there."""

    def __init__(self, store: Store, hosts: Sequence[PythonHost]) -> None:
        self._store, self._hosts, self._folder = store, hosts, hosts[0].folder
        self._latest: tuple[list[str] | None, str] = None, ""
        self._unchanged: dict[str, bool] = {}

    def current(self) -> str:
        """Store the list of what is imported now, and give its name."""
        imported = [file for host in self._hosts for file in (*host.imported_files(), *host.missed_files())]
        if self._latest[0] != imported:
            files = {self._name(file): digest_of(Path(file)) for file in imported}
            self._store.put(f"imports/{key_of(files)}", msgspec.json.encode(files))
            self._latest = imported, key_of(files)
        return self._latest[1]

    def is_unchanged(self, name: str) -> bool:
        """Say whether each file of a stored list is as it was."""
        if name not in self._unchanged and (data := self._store.get(f"imports/{name}")) is not None:
            files = msgspec.json.decode(data, type=dict[str, str])
            self._unchanged[name] = all(digest_of(self._folder / file) == old for file, old in files.items())
        return self._unchanged.get(name, False)

    def environment(self) -> object:
        """Identify the installed packages, and where modules are looked for, which decides what a name is."""
        return [(host.installed_code(), list(map(self._name, host.search_path()))) for host in self._hosts]

    def _name(self, path: str) -> str:
        file = Path(path)
        return (file.relative_to(self._folder) if file.is_relative_to(self._folder) else file).as_posix()
