"""All of a project that lies outside the reserved folder, as digests, so that any change to it shows.

git status alone misses a second edit to a dirty file, a commit, a hook, an empty folder and a change of mode.
"""

import hashlib
import os
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

from screengauge.errors import GodotError, NoVerdictError
from screengauge.godot.world import SANDBOX

Snapshot = dict[str, str]
_EDITOR_CACHE = ".godot"


def git(project: Path, *arguments: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(project), *arguments]
    try:
        return os.fsdecode(subprocess.run(command, capture_output=True, check=True, env=inherited).stdout)
    except (OSError, subprocess.CalledProcessError) as error:
        said = os.fsdecode(getattr(error, "stderr", b"")).strip() or error
        raise GodotError(f"no baseline can be taken of {project}, which must be in git: {said}") from error


def take(project: Path) -> Snapshot:
    top, store = map(Path, git(project, "rev-parse", "--show-toplevel", "--absolute-git-dir").splitlines())
    # The index is rewritten by a mere git status, so it is judged by what it lists.
    skipped = {project / SANDBOX, project / _EDITOR_CACHE, store / "index"}
    found = {"the git index": hashlib.sha256(os.fsencode(git(top, "ls-files", "--stage", "-z"))).hexdigest()}
    listed = git(top, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames").split("\0")
    dirty = [top / line[3:] for line in listed if line and not (top / line[3:]).is_relative_to(project)]
    for root in (project, *dirty, *([] if store.is_relative_to(project) else [store])):
        found |= {os.path.relpath(path, project): state for path, state in _states(root, skipped)}
    return found


def changes(before: Snapshot | None, project: Path) -> list[str]:
    if not before:
        raise NoVerdictError(f"there is no baseline of {project}, so nothing shows that it is unchanged")
    try:
        after = take(project)
    except (GodotError, OSError) as error:
        return [str(error)]
    return differences(before, after)


def differences(before: Snapshot, after: Snapshot) -> list[str]:
    found = []
    for name in (name for name in sorted(before | after) if before.get(name) != after.get(name)):
        how = "added" if name not in before else "changed" if name in after else "removed"
        found.append(f"{how}: {os.fsencode(name).decode(errors='replace')}")
    return found


def _states(path: Path, skipped: set[Path]) -> Iterator[tuple[Path, str]]:
    if path in skipped:
        return
    if not os.path.lexists(path):
        yield path, "deleted"
        return
    mode, content = path.lstat().st_mode, ""
    if stat.S_ISLNK(mode):
        content = str(path.readlink())
    elif stat.S_ISREG(mode):
        with path.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").hexdigest()
    yield path, f"{mode:o} {content}"
    for child in path.iterdir() if stat.S_ISDIR(mode) else ():
        yield from _states(child, skipped)
