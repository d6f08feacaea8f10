"""Run the real command in a fresh process, forked from one that has imported the slow libraries already.

Importing them takes most of a short command's time. The project's own modules are not preloaded, so each
command still imports those as it would for a user.
"""

import atexit
import gc
import importlib
import json
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

_PRELOADED = """numpy cv2 polars PIL.Image msgspec psutil filelock jinja2 httpx2 rich.progress rich.table
scipy.special scipy.cluster.hierarchy multiprocessing.connection platformdirs tomllib"""
_READ_AT_START = re.compile("PYTHON|LANG|LC_|LD_|TZ$|NUMBA_|POLARS_|OPENCV_|.*_NUM_THREADS")
"""The variables that are read before the fork. Each set of their values gets a server of its own."""
_PYTHONPATH = os.environ.get("PYTHONPATH")


def start(command, environment):
    """Start a Python script with its output piped, by a fork where that is safe."""
    # Another path may hide a library that the server would import.
    if sys.platform == "linux" and environment.get("PYTHONPATH") == _PYTHONPATH:
        return ForkedProcess(command, environment)
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", env=environment)


def variables_read_at_start(environment):
    return frozenset(item for item in environment.items() if _READ_AT_START.match(item[0]))


class ForkedProcess:
    """The part of ``subprocess.Popen`` that tests use."""

    def __init__(self, command, environment):
        server = _server(variables_read_at_start(environment))
        (out, their_out), (err, their_err) = os.pipe(), os.pipe()
        self.stdout, self.stderr = (os.fdopen(each, encoding="utf-8") for each in (out, err))
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(server, [b"!"], [theirs.fileno(), their_out, their_err])
            os.close(their_out)
            os.close(their_err)
            ours.sendall(json.dumps([command, environment, str(Path.cwd())]).encode() + b"\n")
            self._replies = ours.makefile()
        self.pid, self.returncode = int(self._replies.readline()), None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stdout.close()
        self.stderr.close()
        self.wait()

    def communicate(self):
        with ThreadPoolExecutor(1) as background:
            stderr = background.submit(self.stderr.read)
            return self.stdout.read(), stderr.result()

    def terminate(self):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGTERM)

    def wait(self):
        if self.returncode is None:
            with self._replies:
                self.returncode = int(self._replies.readline())
        return self.returncode


@cache
def _server(variables):
    """Start a server, which ends when its socket closes."""
    environment = {name: value for name, value in os.environ.items() if not _READ_AT_START.match(name)}
    environment.update(variables)
    ours, theirs = socket.socketpair()
    # Python sets its streams up for what they are at its start, so they are pipes here too.
    streams = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with theirs:
        server = subprocess.Popen([sys.executable, "-P", __file__], env=environment, **streams)
    atexit.register(server.wait)
    atexit.register(ours.close)
    with server.stdout:
        if output := server.stdout.read():
            raise RuntimeError(f"the fork server did not start cleanly: {output.decode()}")
    return ours


def _preload():
    import numba
    import typer

    def command(number: int = 0): ...

    for name in _PRELOADED.split():
        importlib.import_module(name)
    # These two import most of themselves on first use.
    numba.njit(lambda: 0)()
    (app := typer.Typer()).command()(command)
    app([], standalone_mode=False)
    gc.freeze()


def _fork_for_each_request():
    """Return only in a forked process, with its command, environment and folder."""
    with socket.socket(fileno=os.dup(0)) as requests, Path(os.devnull).open("r+b", 0) as nothing:
        for stream in range(3):
            os.dup2(nothing.fileno(), stream)
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            connection, stdout, stderr = descriptors
            if (pid := os.fork()) == 0:
                os.dup2(stdout, 1)
                os.dup2(stderr, 2)
            os.close(stdout)
            os.close(stderr)
            if pid == 0:
                with os.fdopen(connection) as request:
                    return json.loads(request.readline())
            threading.Thread(target=_report, args=(pid, connection), daemon=True).start()
    os._exit(0)


def _report(pid, connection):
    """Send a command's process id, and its exit status when it ends."""
    with socket.socket(fileno=connection) as client, suppress(OSError):
        client.sendall(b"%d\n" % pid)
        client.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _run(command, environment, folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    sys.path.insert(0, str(Path(command[0]).parent))
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    _preload()
    _run(*_fork_for_each_request())
