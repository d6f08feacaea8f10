"""The loop in an agent's own interpreter. The engine's requests are the public methods of ``Server``."""

import os
import sys
import threading
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import perf_counter_ns, process_time_ns
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screengauge.agents.guest import shared_frames, wire
from screengauge.agents.python_host import PythonHost
from screengauge.agents.user_code import module_files, watch_imports
from screengauge.displays import Geometry
from screengauge.errors import AgentError, CallError, describe
from screengauge.phases import HARNESS, Operator, Span, add_spans, recording
from screengauge.processes.stdio import ParentChannel
from screengauge.protocol import PATHS, Frame, Mark
from screengauge.turns import Call, Model, Turn

_NO_RESULT = ("tick", "begin", "close")
_METHODS = ("perceive", *PATHS, "transform", "act", *_NO_RESULT)


class _Interrupted(BaseException):
    """The engine has raised something that is no ``Exception``, and it is passing through the agent."""


class Server:
    def __init__(self) -> None:
        self._channel, self._lock = ParentChannel(), threading.Lock()
        self._serving_pid: int | None = None
        """This process's id while the engine awaits a reply, which is when it takes requests."""
        self._perception: object = None
        self._operators: Any = None

    def serve(self) -> None:
        while True:
            try:
                name, *arguments = self._receive()
                self._serving_pid = os.getpid()
                reply = "result", getattr(self, name)(*arguments)
            except _Interrupted:
                reply = "interrupted", None
            except SystemExit as error:
                reply = "exit", str(error)
            except Exception as error:
                reply = "stop" if isinstance(error, AgentError) else "error", describe(error)
            arguments = []  # So that its frames can be let go.
            with self._lock:
                self._serving_pid = None
                try:
                    self._send(*reply)
                except Exception as error:
                    self._send("error", f"its answer cannot leave its interpreter: {describe(error)}")

    def start(self, folder: str, copied: Sequence[str] | None, operators_folder: str | None) -> int:
        """Set up for the agent file in ``folder``, and give this process's id."""
        self._host = PythonHost(Path(folder))
        if copied:  # An editable install names the working tree, and the commit's files must come first.
            original, copy = map(Path, copied)
            entries = (Path(entry).resolve() for entry in sys.path)
            moved = (
                copy / entry.relative_to(original) for entry in entries if entry.is_relative_to(original)
            )
            sys.path[1:1] = [str(entry) for entry in moved if entry.exists()]
        if operators_folder:
            from screengauge.agents.onnx_operators import OperatorProfiler

            self._operators = OperatorProfiler(Path(operators_folder))
        return os.getpid()

    def search_first(self, places: list[str]) -> None:
        watch_imports()
        sys.path[:0] = places

    def load(self, factory: str, options: Mapping[str, Any]) -> tuple[object, ...]:
        """As ``PythonHost.load``, with the names of the agent's methods."""
        loaded = self._host.load(factory, [], options, None)
        self._methods = {name: method for name in _METHODS if (method := self._host.method(name))}
        return *loaded, list(self._methods)

    def query(self, name: str) -> object:
        return getattr(self._host, name)()

    def module_files(self) -> list[str]:
        return list(module_files().values())

    def operator_costs(self) -> tuple[Operator, ...]:
        return self._operators.costs() if self._operators else ()

    def call(self, name: str, arguments: tuple[Any, ...]) -> object:
        """Call one of the agent's methods."""
        if name == "marks":
            frame, perception, description = arguments
            self._perception = perception or self._perception
            arguments = frame, self._perception, description
        elif name == "act":
            turn = Turn(*arguments, answer=self._answer)  # type: ignore[misc]
            try:
                return self._methods[name](turn)
            finally:
                if turn.calls:
                    self.request("calls", turn.calls)
        result = self._methods[name](*arguments)
        if name == "transform" and hasattr(result, "__array__"):
            return np.asarray(result)
        return None if name in _NO_RESULT else result

    def timed_call(self, name: str, arguments: tuple[Any, ...]) -> tuple[object, list[Span], int, int]:
        """Give a call's result, its phases counted from its start, and its wall and CPU time."""
        with recording() as spans:
            cpu_ns, began_ns = process_time_ns(), perf_counter_ns()
            result = self.call(name, arguments)
            wall_ns, cpu_ns = perf_counter_ns() - began_ns, process_time_ns() - cpu_ns
        if self._operators:
            self._operators.note(spans)
        phases = [(str(phase), start - began_ns, end - began_ns) for phase, start, end in spans]
        return result, phases, wall_ns, cpu_ns

    def request(self, name: str, *arguments: object) -> Any:
        """Have the engine do something in the middle of one of its calls."""
        if self._serving_pid != os.getpid():  # Before the lock, which a fork may have copied while held.
            raise _unavailable(name)
        with self._lock:
            if self._serving_pid is None:
                raise _unavailable(name)
            began_ns = perf_counter_ns()
            self._send("request", (name, arguments))
            kind, value, work_ns = self._receive()
            add_spans([(HARNESS, began_ns + work_ns, perf_counter_ns())])
        if kind != "result":
            raise CallError(value) if kind == "error" else _Interrupted
        return value

    def _answer(self, call: Call, model: Model) -> str:
        recorded: str | None = self.request("answer", call)
        return model() if recorded is None else recorded

    def _receive(self) -> Any:
        dropped, message = wire.loads(b64decode(self._channel.receive()[len(wire.PREFIX) :].split(b'"')[1]))
        shared_frames.drop(dropped)
        return message

    def _send(self, kind: str, value: object) -> None:
        data = wire.dumps((shared_frames.take_released(), kind, value), wire.reduce_for_engine)
        self._channel.send(b'%b"%b"}' % (wire.PREFIX, b64encode(data)))


_server: Server | None = None


def annotate(frame: Frame, marks: Sequence[Mark]) -> NDArray[np.uint8]:
    """Give the frame's pixels with ``marks`` outlined and numbered. The engine draws them."""
    return cast("Frame", _request("annotate", frame.pixels, list(marks))).pixels


def to_injection(geometry: Geometry, points: ArrayLike) -> NDArray[np.float64]:
    """Give the coordinates to inject for each captured pixel in ``points``. The engine works them out."""
    return cast("NDArray[np.float64]", _request("to_injection", geometry, np.asarray(points)))


def _request(name: str, *arguments: object) -> object:
    if _server is None:
        raise _unavailable(name)
    return _server.request(name, *arguments)


def _unavailable(name: str) -> CallError:
    return CallError(f"{name} needs the engine, so it works only during a call, in the agent's first process")


def main() -> None:
    global _server
    if sys.platform != "win32":
        os.register_at_fork(before=shared_frames.keep_for_fork)
    _server = Server()
    _server.serve()
