"""Make sure that a process which we started, and all that it started, ends when we do."""

import secrets
import subprocess
import sys
from collections.abc import Set
from contextlib import suppress
from typing import Any, cast

import psutil

_SCRIPT = 'read _; kill -s "$1" -- "-$0" 2>/dev/null'


if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32con
    import win32job

    class Guard:
        """A job, whose processes Windows ends when its one handle closes, however this process ends."""

        def __init__(self, pid: int, signal: str = "KILL") -> None:
            # Its stub says that it returns nothing.
            self._job = cast("Any", win32job).CreateJobObject(None, "")
            limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
            self._take(pid)
            with suppress(psutil.Error):  # Only those that it starts from now on join by themselves.
                for child in psutil.Process(pid).children(recursive=True):
                    self._take(child.pid)

        def end(self) -> None:
            win32job.TerminateJobObject(self._job, 1)

        def _take(self, pid: int) -> None:
            with suppress(pywintypes.error):  # It has ended already.
                rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
                win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, pid))

else:

    class Guard:
        """The process must lead its own group."""

        def __init__(self, pid: int, signal: str = "KILL") -> None:
            # Its input closes when this process ends, even by kill -9. It then signals the group.
            command = ["/bin/sh", "-c", _SCRIPT, str(pid), signal]
            self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

        def end(self) -> None:
            if self._shell.returncode is None:
                self._shell.communicate()


def is_guard(process: psutil.Process) -> bool:
    return _SCRIPT in process.cmdline()


class Family:
    """All that a process starts, known by a mark in their environment, since one may lose its parent."""

    def __init__(self) -> None:
        self.environment = {f"SCREENGAUGE_FAMILY_{secrets.token_hex(8)}": "1"}
        self._members: set[psutil.Process] = set()

    def adopt(self, pid: int) -> None:
        """So that it and its children are known even with the mark cleared."""
        with suppress(psutil.Error):
            self._members.add(psutil.Process(pid))

    def members(self) -> set[psutil.Process]:
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.parent() in self._members or self.environment.keys() <= process.environ().keys():
                    self._members.add(process)
        return self._members

    def end(self, sparing: Set[psutil.Process] = frozenset()) -> list[str]:
        """Returns the names of those that were running."""
        ended: dict[psutil.Process, str] = {}
        while fresh := self.members() - ended.keys() - sparing:
            for process in fresh:
                ended[process] = ""
                with suppress(psutil.Error):
                    if process.status() != psutil.STATUS_ZOMBIE:
                        ended[process] = process.name()
                    process.kill()
        return sorted(set(ended.values()) - {""})
