"""An input layer, given as a command. docs/safety.md has the protocol."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from msgspec import Struct

from screengauge.errors import CallError
from screengauge.processes.channel import Channel, ReplyShapeError
from screengauge.processes.tree import ProcessTree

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
    """A running input layer, which is told of one display and of no other desktop."""

    def __init__(self, chosen: ExecutorCommand, display: str, log: Path) -> None:
        environment = {name: value for name, value in os.environ.items() if name not in _OTHER_DESKTOPS}
        environment |= {"DISPLAY": display, "XDG_SESSION_TYPE": "x11"}
        self.tree = ProcessTree(follow_orphans=True)
        self._channel = Channel(chosen.command, chosen.folder, log, environment, tree=self.tree)
        self._chosen, self._ids = chosen, count()

    def hello(self, window: int, dry_run: bool = False) -> int:
        """Greet it, and give the id of the process that it says takes the agent's requests."""
        fields = {"protocol": PROTOCOL, "window": window, "panic_key": self._chosen.panic_key}
        return self.pid_from("hello", fields | {"dry_run": dry_run})

    def pid_from(self, method: str, fields: Mapping[str, object]) -> int:
        reply = self.ask(method, **fields)
        if reply.pid is None:
            raise CallError(f"the executor answered {method} with {reply.error or 'no pid'}")
        return reply.pid

    def tell(self, method: str) -> None:
        """Send a last request, whose reply is not awaited."""
        self._channel.send({"id": next(self._ids), "method": method})

    def ask(self, method: str, **fields: object) -> Reply:
        """Send a request. An error in the reply is a refusal, which is the executor's right."""
        request = {"id": (number := next(self._ids)), "method": method, **fields}
        try:
            return self._channel.ask(
                request, Reply, self._chosen.timeout_s, request_id=number, subject=method
            )
        except ReplyShapeError as error:
            raise self._channel.fail(f"broke the protocol: {error}") from None

    def close(self) -> None:
        self.tree.kill_members()
        self._channel.close()
