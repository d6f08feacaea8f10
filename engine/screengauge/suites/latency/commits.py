"""A commit's files in a scratch folder. The repository, its index and its working tree are not touched."""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from screengauge.errors import UsageError


@dataclass(frozen=True)
class Export:
    commit: str
    repository: Path
    folder: Path

    def counterpart(self, path: Path) -> Path | None:
        """Find the commit's copy of a path in the working tree."""
        if not (path := path.resolve()).is_relative_to(self.repository):
            return None
        there = self.folder / path.relative_to(self.repository)
        return there if there.exists() else None

    def agent_file(self, file: Path) -> Path:
        """Give the commit's agent file. One that it lacks is copied there, to name the commit's files."""
        if (file := file.resolve()).is_relative_to(self.repository) and not self.counterpart(file):
            there = self.folder / file.relative_to(self.repository)
            there.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, there)
        return self.counterpart(file) or file


def export(revision: str, near: Path, scratch: Path, build: str | None) -> Export:
    """Write out a commit of the repository that holds ``near``, or else the current folder."""
    top = _git(near, "rev-parse", "--show-toplevel") or _git(Path(), "rev-parse", "--show-toplevel")
    commit = top and _git(Path(top), "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not top or not commit:
        where = f"a commit of {top}" if top else "a commit, since this is no git repository"
        raise UsageError(f"{revision} is not an agent file, nor {where}")
    folder = Path(tempfile.mkdtemp(dir=scratch)).resolve()
    index = {"GIT_INDEX_FILE": str(folder.with_suffix(".index"))}
    for step in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={folder.as_posix()}/"]):
        if _git(Path(top), *step, **index) is None:
            raise UsageError(f"git could not write out {revision}: `git {step[0]}` failed in {top}")
    if build:
        done = subprocess.run(build, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            said = done.stdout[-2000:].decode(errors="replace")
            raise UsageError(f"--build failed on {revision}, with exit status {done.returncode}:\n{said}")
    return Export(commit, Path(top).resolve(), folder)


def _git(folder: Path, *arguments: str, **environment: str) -> str | None:
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment)
    return None if done.returncode else os.fsdecode(done.stdout).strip()
