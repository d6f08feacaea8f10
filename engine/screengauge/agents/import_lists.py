"""Tie a cached result to the user's modules that were imported when it was worked out.

An agent may import a module in the middle of a call, so that a cache's key cannot know of it. Each entry
therefore names a list of files and their digests, and is used only while those files are unchanged.
"""

import sys
from pathlib import Path

import msgspec

from screengauge.agents.user_code import digest_of, imported_files
from screengauge.store import Store, key_of


class ImportLists:
    """The lists in one store. A file in ``folder``, the agent file's, is named from there."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder = store, folder
        self._latest = 0, ""
        self._unchanged: dict[str, bool] = {}

    def current(self) -> str:
        """Store the list of what is imported now, and give its name."""
        if self._latest[0] != (modules := len(sys.modules)):
            files = {self._name(file): digest_of(file) for file in imported_files()}
            self._store.put(f"imports/{key_of(files)}", msgspec.json.encode(files))
            self._latest = modules, key_of(files)
        return self._latest[1]

    def is_unchanged(self, name: str) -> bool:
        """Say whether each file of a stored list is as it was."""
        if name not in self._unchanged and (data := self._store.get(f"imports/{name}")) is not None:
            files = msgspec.json.decode(data, type=dict[str, str])
            self._unchanged[name] = all(digest_of(self._folder / file) == old for file, old in files.items())
        return self._unchanged.get(name, False)

    def search_path(self) -> list[str]:
        """List where modules are looked for, since another place may hold another module of a name."""
        return [self._name(Path(entry).absolute()) for entry in sys.path]

    def _name(self, file: Path) -> str:
        return (file.relative_to(self._folder) if file.is_relative_to(self._folder) else file).as_posix()
