"""A commit's files in a scratch folder. The repository, its index and its working tree are not touched."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import TypeGuard

from screengauge.agents.commit_files import CommitAgent, Export
from screengauge.agents.commit_imports import python_environment
from screengauge.errors import UsageError
from screengauge.options import AgentSource
from screengauge.processes.tree import ProcessTree
from screengauge.runs.writer import RunWriter
from screengauge.suites.ignored_files import lend_ignored
from screengauge.suites.options import PacedOptions

_SUBMODULE_MODE = "160000"


def agent_at_commit(options: PacedOptions, run: RunWriter) -> CommitAgent | None:
    """Write out the commit that ``--commit`` names, if it names one, and give the agent as it was then."""
    if options.commit is None:
        if options.build:
            raise UsageError("--build is run in a commit's files, so it needs --commit or --against COMMIT")
        return None
    agent = options.agent
    if (files := options.exports.get(options.commit)) is None:
        _, commit = named_commit("--commit", options.commit, folder_of(agent))
        files = export(commit, folder_of(agent), run.scratch, options.build)
    if not isinstance(agent, str | Path):
        return CommitAgent(files, agent, own_file=False)
    own_file = has_file(files.repository, files.commit, Path(agent))
    if not own_file and not Path(agent).is_file():
        raise UsageError(f"agent file {agent} is neither in {options.commit} nor in the working tree")
    if not own_file:
        options.say(f"{files.commit[:10]} has no {agent}, so that file is used as it is now.")
    return CommitAgent(files, files.agent_file(Path(agent)), own_file)


def names_commit(against: AgentSource) -> TypeGuard[str]:
    """Say whether ``--against`` is a commit, which it is where it is text that names no agent file."""
    return isinstance(against, str) and not (Path(against).is_file() or against.lower().endswith(".toml"))


def folder_of(agent: AgentSource) -> Path:
    """Give the folder from which an agent's repository is looked for."""
    return Path(agent).resolve().parent if isinstance(agent, str | Path) else Path()


def named_commit(option: str, revision: str, near: Path) -> tuple[Path, str]:
    """Give the repository and the full name of the commit that an option names."""
    repository, commit = _find(revision, near)
    if not repository:
        raise UsageError(f"{option} {revision}: neither the agent nor this folder is in a git repository")
    if not commit:
        raise UsageError(
            f"{option}: {revision!r} is not a commit of {repository}; check the name, or fetch it"
        )
    return repository, commit


def _find(revision: str, near: Path) -> tuple[Path | None, str | None]:
    """Find the repository that holds ``near``, or else the current folder, and a commit of it."""
    top = git(near, "rev-parse", "--show-toplevel") or git(Path(), "rev-parse", "--show-toplevel")
    if not top:
        return None, None
    return Path(top).resolve(), git(
        Path(top), "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
    )


def has_file(repository: Path, commit: str, file: Path) -> bool:
    """Say whether a commit has a file, which is named by its place in the working tree."""
    if not (file := file.resolve()).is_relative_to(repository):
        return False
    return (
        git(repository, "cat-file", "-e", f"{commit}:{file.relative_to(repository).as_posix()}") is not None
    )


def export(
    revision: str, near: Path, scratch: Path, build: str | None, build_timeout_s: float | None = None
) -> Export:
    """Write out a commit of the repository that holds ``near``, build it, and lend it the ignored data."""
    repository, commit = _find(revision, near)
    if not repository or not commit:
        where = f"a commit of {repository}" if repository else "a commit, since this is no git repository"
        raise UsageError(f"{revision} is not an agent file, nor {where}")
    home = Path(tempfile.mkdtemp(dir=scratch)).resolve()
    folder, site = home / (repository.name or "files"), home / ".site"
    folder.mkdir()
    _write_out(repository, commit, folder, home / ".index")
    if build:
        _build(build, revision, folder, build_timeout_s)
    ignored = git(repository, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    lend_ignored(repository, filter(None, (ignored or "").split("\0")), folder)
    return Export(
        commit, repository, folder, build, python_environment(repository, folder, site), site / "used"
    )


def _write_out(repository: Path, commit: str, folder: Path, index: Path) -> None:
    """Write a commit's files, and those of each submodule that the working tree has."""
    for step in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={folder.as_posix()}/"]):
        if git(repository, "-c", "core.splitIndex=false", *step, GIT_INDEX_FILE=str(index)) is None:
            raise UsageError(f"git could not write out {commit[:10]}: `git {step[0]}` failed in {repository}")
    index.unlink(missing_ok=True)
    if (folder / ".gitmodules").exists():
        for entry in (git(repository, "ls-tree", "-rz", commit) or "").split("\0"):
            fields, _, name = entry.partition("\t")
            if fields.startswith(_SUBMODULE_MODE) and (repository / name / ".git").exists():
                _write_out(repository / name, fields.split()[2], folder / name, index)


def _build(command: str, revision: str, folder: Path, timeout_s: float | None) -> None:
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
        with ProcessTree().running(command, None, shell=True, cwd=folder, **streams) as process:
            try:
                status = process.wait(timeout_s)
            except subprocess.TimeoutExpired as error:
                raise UsageError(
                    f"--build hung on {revision}, and was ended after {timeout_s:.0f} s"
                ) from error
        if status:
            output.seek(0)
            said = output.read()[-2000:].decode(errors="replace")
            raise UsageError(f"--build failed on {revision}, with exit status {status}:\n{said}")


def git(folder: Path, *arguments: str, **environment: str) -> str | None:
    """Run git in a folder, and give what it printed, or ``None`` if it failed."""
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, env=os.environ | environment)
    except FileNotFoundError as error:
        raise UsageError("git is needed to read a commit, and is not on the PATH; install it") from error
    return None if done.returncode else os.fsdecode(done.stdout).strip()
