"""The reserved folder, which exists only while a scenario runs."""

import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from screengauge.errors import GodotError
from screengauge.godot.world import SANDBOX

_MARK = ".in-use"
# Its input closes when this process is killed. By the end of its pause, the worker is gone too.
_CLEANUP_SCRIPT = 'read _ || { sleep 1; rm -rf -- "$0"; }'


def require_free(project: Path) -> None:
    folder = project / SANDBOX
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise GodotError(
            f"{folder} is reserved and would be deleted, but it is a link or holds something; move it away, "
            "or wait if another run is using it"
        )


@contextmanager
def reserved(project: Path) -> Iterator[Path]:
    require_free(project)
    (folder := project / SANDBOX).mkdir(exist_ok=True)
    (folder / _MARK).touch(exist_ok=False)
    command = ["/bin/sh", "-c", _CLEANUP_SCRIPT, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as cleanup:
        try:
            yield folder
        finally:
            remove(folder)
            cleanup.communicate(b"done\n")


def empty(folder: Path, keep: Path | None = None) -> None:
    """Delete what the folder holds, after copying it to ``keep`` if that is given."""
    _make_writable(folder)
    if keep:
        with suppress(shutil.Error):  # It goes on past what cannot be copied, such as a socket.
            shutil.copytree(folder, keep, symlinks=True, ignore=shutil.ignore_patterns(_MARK))
    for entry in folder.iterdir():
        if entry.name != _MARK:
            remove(entry)


def remove(path: Path) -> None:
    """Delete a file or a folder. A link is removed, and never followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
    for child in folder.iterdir():
        if child.is_dir() and not child.is_symlink():
            _make_writable(child)
