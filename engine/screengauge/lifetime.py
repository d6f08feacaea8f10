"""Make sure that a process which we started, and all that it started, ends when we do."""

import subprocess
import sys
from contextlib import suppress

import psutil

_SCRIPT = 'read _; kill -s "$1" -- "-$0" 2>/dev/null'


class Guard:
    """On POSIX the process must lead its own group."""

    def __init__(self, pid: int, signal: str = "KILL") -> None:
        self._pid = pid
        self._shell: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            # Its input closes when this process ends, even by kill -9. It then signals the group.
            command = ["/bin/sh", "-c", _SCRIPT, str(pid), signal]
            self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def end(self) -> None:
        if self._shell is None:
            with suppress(psutil.Error):
                for child in psutil.Process(self._pid).children(recursive=True):
                    child.kill()
        elif self._shell.returncode is None:
            self._shell.communicate()


def is_guard(process: psutil.Process) -> bool:
    return _SCRIPT in process.cmdline()
