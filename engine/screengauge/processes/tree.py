"""Make sure that a process which we started, and all that it started, ends when we do."""

import ctypes
import multiprocessing
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from typing import Any, cast

import psutil

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SCRIPT = 'read _; kill -s "$1" -- "-$0" 2>/dev/null'


if sys.platform == "win32":
    import pywintypes
    import win32api
    import win32con
    import win32job

    class _Watchdog:
        """A job, whose processes Windows ends when its one handle closes, however this process ends."""

        def __init__(self, pid: int, signal_name: str) -> None:
            # Its stub says that it returns nothing.
            self._job = cast("Any", win32job).CreateJobObject(None, "")
            limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
            self._take(pid)
            with suppress(psutil.Error):  # Only those that it starts from now on join by themselves.
                for child in psutil.Process(pid).children(recursive=True):
                    self._take(child.pid)

        def fire(self) -> None:
            win32job.TerminateJobObject(self._job, 1)

        def _take(self, pid: int) -> None:
            with suppress(pywintypes.error):  # It has ended already.
                rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
                win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, pid))

else:

    class _Watchdog:
        """A shell that signals a process group when its input closes, as it does even at our kill -9."""

        def __init__(self, pid: int, signal_name: str) -> None:
            command = ["/bin/sh", "-c", _SCRIPT, str(pid), signal_name]
            self._shell = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

        def fire(self) -> None:
            if self._shell.returncode is None:
                self._shell.communicate()


class ProcessTree:
    """A process and all that it starts, whose group is killed when this process ends, however it ends.

    Args:
        follow_orphans: Keep track even of those that leave the group, by a mark in their environment.
        signal_name: What the group is sent.
    """

    def __init__(self, *, follow_orphans: bool = False, signal_name: str = "KILL") -> None:
        self._mark = {f"SCREENGAUGE_TREE_{secrets.token_hex(8)}": "1"} if follow_orphans else {}
        self._signal_name = signal_name
        self._members: set[psutil.Process] = set()

    def start(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[bytes]:
        """Start its first process. ``options`` are those of ``Popen``."""
        variables = {**(os.environ if environment is None else environment), **self._mark}
        process = subprocess.Popen(command, env=variables, start_new_session=True, **options)
        self.adopt(process.pid)
        return process

    @contextmanager
    def running(
        self, command: Sequence[str], environment: Mapping[str, str] | None = None, **options: Any
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Start its first process, and kill the tree at the end of the block."""
        with self.start(command, environment, **options) as process:
            try:
                yield process
            finally:
                self.kill_members()
                self.kill_group()

    def adopt(self, pid: int) -> None:
        """Take as its first process one that leads its own group, or is about to."""
        self._watchdog = _Watchdog(pid, self._signal_name)
        if self._mark:
            with suppress(psutil.Error):  # It and its children are then known even if they clear the mark.
                self._members.add(psutil.Process(pid))

    def members(self) -> set[psutil.Process]:
        """Find its processes, with ``follow_orphans``."""
        for process in psutil.process_iter() if self._mark else ():
            with suppress(psutil.Error, OSError):
                if process.parent() in self._members or self._mark.keys() <= process.environ().keys():
                    self._members.add(process)
        return self._members

    def kill_members(self, sparing: Set[psutil.Process] = frozenset()) -> list[str]:
        """Kill its processes but ``sparing``, and give the names of those that were running."""
        return kill_all(lambda: self.members() - sparing)

    def kill_group(self) -> None:
        self._watchdog.fire()


def kill_all(find: Callable[[], Iterable[psutil.Process]]) -> list[str]:
    """Kill what ``find`` gives until it gives nothing new, and give the names of those that were running."""
    names: dict[psutil.Process, str] = {}
    while fresh := set(find()) - names.keys():
        for process in fresh:
            names[process] = ""
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    names[process] = process.name()
                process.kill()
    return sorted(set(names.values()) - {""})


def is_watchdog(process: psutil.Process) -> bool:
    return _SCRIPT in process.cmdline()


def lead_own_tree() -> None:
    """In a child of ``multiprocessing``: lead a group that the parent can adopt, and die with the parent."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform != "win32":
        os.setsid()
    if sys.platform == "linux":
        # The kernel's signal also ends a process that is stopped, or stuck holding the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def inherit_orphans() -> None:
    """On Linux, become the parent of any descendant that loses its own, however it has detached."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
