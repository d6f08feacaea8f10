"""The engine's side of ``python = "path"``: start an agent's own interpreter, and pass calls to it."""

import os
import shutil
import threading
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter_ns
from typing import Any, cast

from msgspec import Struct

from screengauge.agents.base import Workspace
from screengauge.agents.guest import wire
from screengauge.agents.guest.shared_frames import FrameSender
from screengauge.agents.python_host import PythonHost
from screengauge.agents.user_code import installed_folders
from screengauge.errors import AgentCrash, AgentError, CallError, describe
from screengauge.phases import HARNESS, Operator, add_spans, is_recording
from screengauge.processes.channel import Channel
from screengauge.protocol import Frame, Perception
from screengauge.turns import Model, Turn

_OVERLAY = Path(__file__).with_name("overlay")
_OUR_ENVIRONMENT = ("PYTHONHOME", "PYTHONEXECUTABLE", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__")
_EXIT_PATIENCE_S = 2.0
_FAULTS = {"stop": AgentError, "exit": SystemExit, "error": CallError}


class _Line(Struct):
    pickled: bytes = b""
    unfit: str = ""
    """Why the interpreter cannot hold an agent."""


class GuestHost(PythonHost):
    """A ``PythonHost`` in the interpreter ``python``.

    Calls have no deadline here. Whatever watches the worker ends it, and the interpreter goes with it.
    """

    def __init__(self, folder: Path, python: str, workspace: Workspace) -> None:
        super().__init__(folder)
        self._frames, self._lock = FrameSender(), threading.RLock()
        self._perception: Perception | None = None
        self._turn: Turn | None = None
        self._interruption: BaseException | None = None
        self._methods: list[str] = []
        self.cpu_ns = 0
        """The CPU time that its timed calls have taken."""
        program = _find_interpreter(python, folder, workspace.copied)
        self._channel = Channel(
            [program, str(_OVERLAY)],
            Path.cwd(),
            log=None,
            environment=_environment(program),
            noun="it",
            reply_prefix=wire.PREFIX,
            pass_fds=self._frames.descriptors,
        )
        try:
            cause = self._channel.ask(_Line(), _Line, workspace.start_timeout_s).unfit
        except CallError as error:
            cause = f"{error}; name a Python interpreter, such as .venv/bin/python"
        if cause:
            self.stop()
            raise AgentError(f'python = "{python}" cannot run the agent: {cause}')
        copied = workspace.copied and tuple(map(str, workspace.copied))
        scratch = str(workspace.scratch) if workspace.profile_operators else None
        self.pid: int = self._request("start", str(folder), copied, scratch)

    def load(
        self, factory: str, places: list[str], options: Mapping[str, Any], pickled: bytes | None
    ) -> tuple[str | None, object]:
        self._request("search_first", places)  # An option may be of a class that lies there.
        try:
            source, declared, self._methods = self._request("load", factory, options)
        except AgentError:
            raise
        except Exception as error:
            raise AgentError(f"{factory} cannot be given its options there: {describe(error)}") from error
        return source, declared

    def method(self, name: str) -> Callable[..., Any] | None:
        if name not in self._methods:
            return None
        special: dict[str, Callable[..., Any]] = {"marks": self._marks, "act": self._act}
        return special.get(name, partial(self._call, name))

    def stop(self) -> None:
        self._channel.close(_EXIT_PATIENCE_S)
        self._frames.close()

    def imported_files(self) -> list[str]:
        return cast("list[str]", self._request("query", "imported_files"))

    def missed_files(self) -> list[str]:
        return cast("list[str]", self._request("query", "missed_files"))

    def installed_code(self) -> list[str]:
        return cast("list[str]", self._request("query", "installed_code"))

    def search_path(self) -> list[str]:
        return cast("list[str]", self._request("query", "search_path"))

    def module_files(self) -> list[str]:
        return cast("list[str]", self._request("module_files"))

    def operator_costs(self) -> tuple[Operator, ...]:
        return cast("tuple[Operator, ...]", self._request("operator_costs"))

    def _marks(self, frame: Frame, perception: Perception, description: str) -> object:
        """Send a perception once, however many questions are about it."""
        sent, self._perception = self._perception, None  # If the call fails, it may not have arrived.
        answer = self._call("marks", frame, None if perception is sent else perception, description)
        self._perception = perception
        return answer

    def _act(self, turn: Turn) -> object:
        self._turn = turn
        try:
            return self._call(
                "act", turn.tick, turn.time_s, turn.frames, turn.observation, turn.verifications
            )
        finally:
            self._turn = None

    def _call(self, name: str, *arguments: object) -> object:
        """Call a method of the agent. Where that is timed, all but its own time is the harness's."""
        if not is_recording():
            return self._request("call", name, arguments)
        began_ns = perf_counter_ns()
        result, spans, wall_ns, cpu_ns = self._request("timed_call", name, arguments)
        self.cpu_ns += cpu_ns
        add_spans((phase, began_ns + start, began_ns + end) for phase, start, end in spans)
        add_spans([(HARNESS, began_ns + wall_ns, perf_counter_ns())])
        return result

    def _request(self, *request: object) -> Any:
        """Have the server run one of its methods, and serve the requests that it makes meanwhile."""
        with self._lock:
            kind, value = self._exchange(request)
            while kind == "request":
                kind, value = self._exchange(self._serve(*value))
        if kind == "interrupted" and self._interruption:
            raise self._interruption
        if kind != "result":
            raise _FAULTS[kind](value)
        return value

    def _exchange(self, message: tuple[object, ...]) -> tuple[str, Any]:
        line = _Line(wire.dumps((self._frames.take_dropped(), message), self._frames.reduce))
        try:
            released, kind, value = wire.loads(self._channel.ask(line, _Line).pickled)
        except BaseException as error:  # Even after Ctrl-C it cannot go on, since a reply is still owed.
            self._methods = []
            self._channel.close()
            if isinstance(error, CallError):
                raise AgentCrash(self._channel.exit_status or 0) from error
            raise
        self._frames.release(released)
        return kind, value

    def _serve(self, name: str, arguments: tuple[Any, ...]) -> tuple[str, object, int]:
        """Do for the agent what needs the engine. Give how that ended, its value, and the time it took."""
        began_ns, value = perf_counter_ns(), cast("object", None)
        try:
            if name == "annotate":
                value = Frame(resolve_name("screengauge:annotate")(Frame(arguments[0]), arguments[1]))
            elif name == "to_injection":
                value = resolve_name("screengauge:to_injection")(*arguments)
            elif self._turn and name == "answer":
                value = self._turn.answer(arguments[0], cast("Model", lambda: None))  # None: ask the model.
            elif self._turn:
                self._turn.calls = arguments[0]
        except Exception as error:
            return "error", describe(error), 0
        except BaseException as interruption:  # Such as a replay's, where it has no reply to give.
            self._interruption = interruption
            return "interrupted", None, 0
        return "result", value, perf_counter_ns() - began_ns


def _find_interpreter(python: str, folder: Path, copied: tuple[Path, Path] | None) -> str:
    """Find it from the agent file, or on the PATH. A link is kept: it is what makes a virtual environment."""
    homes = [folder]
    if copied and folder.is_relative_to(copied[1]):  # No environment is committed, or sent to a cluster.
        homes.append(copied[0] / folder.relative_to(copied[1]))
    places = [os.path.normpath(home / Path(python).expanduser()) for home in homes]
    for place in [python, *places] if Path(python).name == python else places:
        if found := shutil.which(place):
            return str(Path(found).absolute())
    where = f"{places[-1]} or on the PATH" if Path(python).name == python else places[-1]
    raise AgentError(
        f'python = "{python}": there is no program at {where}; '
        "name the interpreter of an environment that has numpy, such as .venv/bin/python"
    )


def _environment(program: str) -> dict[str, str]:
    """Give this process's variables without our Python's, so that the agent's children work as it does."""
    environment = {name: value for name, value in os.environ.items() if name not in _OUR_ENVIRONMENT}
    entries = (Path(each).absolute() for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each)
    theirs = (str(each) for each in entries if not f"{each}{os.sep}".startswith(installed_folders()))
    return environment | {
        "PYTHONPATH": os.pathsep.join([str(_OVERLAY), *theirs]),
        "PATH": os.pathsep.join([str(Path(program).parent), os.environ.get("PATH", os.defpath)]),
    }
