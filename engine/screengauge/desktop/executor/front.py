"""The process that the agent speaks to. It presses nothing, and releases only if its guardian dies."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe

from Xlib import error

from screengauge.desktop.executor.guardian import Guardian
from screengauge.desktop.executor.injector import Injector, Request

assert sys.platform == "linux", "the reference executor needs Linux and X11"

_CHILD_LIFE_S = 60
_FAULTS = ValueError, TypeError, LookupError, OverflowError, error.XError, error.DisplayError


class FrontEnd:
    def __init__(self, hello: Request) -> None:
        self._pipe, theirs = Pipe()
        pidfd = os.pidfd_open(os.getpid())

        def guard() -> None:
            os.setsid()  # A signal to the agent's whole group must not reach it.
            self._pipe.close()
            signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            try:
                guardian = Guardian(hello)
            except _FAULTS as fault:
                theirs.send(f"{type(fault).__name__}: {fault}")
            else:
                theirs.send(None)
                guardian.serve(theirs, pidfd)

        self._guardian = _fork(guard)
        theirs.close()
        if cause := self._pipe.recv():
            raise ValueError(cause)
        self._backup, self._lock = Injector(), threading.Lock()
        self._dry_run = hello["dry_run"]
        self._watch = threading.Thread(target=self._outlive_guardian, daemon=True)
        self._watch.start()

    def answer(self, request: Request) -> Request:
        method = request["method"]
        if method == "spawn":
            return {"pid": _fork(lambda: time.sleep(_CHILD_LIFE_S))}
        if method not in ("press", "release", "move", "stop"):
            raise ValueError(f"there is no method {method!r}")
        if method == "move":
            request |= {axis: int(request[axis]) for axis in "xy"}
        with self._lock:
            self._backup.inputs(request)
            if method == "press" and not self._dry_run:
                self._backup.remember(request)
        try:
            self._pipe.send(request)
            refusal = self._pipe.recv()
        except (EOFError, OSError):
            self._watch.join()
            raise
        if method == "release":
            with self._lock:
                self._backup.forget(request)
        return {"error": refusal} if refusal else {}

    def _outlive_guardian(self) -> None:
        os.waitpid(self._guardian, 0)
        with self._lock, suppress(error.ConnectionClosedError):
            self._backup.release_all()
        os._exit(1)


def main() -> None:
    front = None
    for line in filter(str.strip, sys.stdin):
        response: Request = {"id": None}
        try:
            request = json.loads(line)
            response["id"] = request["id"]
            if front is None:
                front = FrontEnd(request)
                response["pid"] = os.getpid()
            else:
                response |= front.answer(request)
        except _FAULTS as fault:
            response["error"] = str(fault) if isinstance(fault, ValueError) else repr(fault)
        sys.stdout.write(json.dumps(response) + "\n")
        sys.stdout.flush()
    if front:
        front.answer({"method": "stop"})


def _fork(work: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        os.closerange(0, 2)  # The agent must see the front's output end when the front does.
        work()
    finally:
        os._exit(0)
