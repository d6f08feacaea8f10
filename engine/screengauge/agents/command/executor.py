"""An input layer, given as a command. docs/safety.md has the protocol."""

import os
import reprlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from screengauge.errors import CallError
from screengauge.processes.channel import Process
from screengauge.processes.tree import Family

PROTOCOL = 1
PANIC_KEY = "Pause"
_OTHER_DESKTOPS = ("WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")


@dataclass(frozen=True)
class ExecutorCommand:
    command: tuple[str, ...] = (sys.executable, "-m", "screengauge.desktop.executor")
    folder: Path = field(default_factory=Path.cwd)
    panic_key: str = PANIC_KEY
    timeout_s: float = 60


class Reply(Struct):
    id: int
    pid: int | None = None
    error: str | None = None


class Executor:
    """Running, with the name of one display and of no other desktop."""

    def __init__(self, chosen: ExecutorCommand, display: str, log: Path) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in _OTHER_DESKTOPS}
        self.family = Family()
        environment |= {"DISPLAY": display, "XDG_SESSION_TYPE": "x11"} | self.family.environment
        self.process = Process(chosen.command, chosen.folder, log, environment)
        self._chosen, self._ids = chosen, count()
        self.family.adopt(self.process.pid)

    def hello(self, window: int, dry_run: bool = False) -> int:
        """Returns the process that it says takes the agent's requests."""
        fields = {"protocol": PROTOCOL, "window": window, "panic_key": self._chosen.panic_key}
        return self.pid_from("hello", fields | {"dry_run": dry_run})

    def pid_from(self, method: str, fields: Mapping[str, object]) -> int:
        reply = self.ask(method, **fields)
        if reply.pid is None:
            raise CallError(f"the executor answered {method} with {reply.error or 'no pid'}")
        return reply.pid

    def tell(self, method: str) -> None:
        """A last request, whose reply is not awaited."""
        self.process.send(msgspec.json.encode({"id": next(self._ids), "method": method}))

    def ask(self, method: str, **fields: object) -> Reply:
        """An error in the reply is a refusal, which is the executor's right."""
        request = {"id": next(self._ids), "method": method, **fields}
        line = self.process.exchange(msgspec.json.encode(request), self._chosen.timeout_s)
        try:
            reply = msgspec.json.decode(line.decode("utf-8-sig", "replace"), type=Reply)
            if reply.id != request["id"]:
                raise msgspec.DecodeError(f"expected the id {request['id']}")
        except (msgspec.DecodeError, RecursionError) as error:
            shown = reprlib.repr(line.decode(errors="replace").strip())
            raise self.process.failure(f"answered {method} with {shown} ({error})") from None
        return reply

    def close(self) -> None:
        self.family.end()
        self.process.finish(0)
