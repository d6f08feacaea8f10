"""Calls to the bridge. It imports little, since each of a worker's commands is a new process."""

import json
import os
import socket
from typing import Any

from screengauge.errors import GodotError

VARIABLE = "SCREENGAUGE_GODOT"
"""The environment variable that holds the bridge's address, as PORT:TOKEN."""
_TIMEOUT_S = 60


def decode_json(data: bytes) -> Any:
    """Decode Godot's JSON, whose floats are single, and whose strings may hold control characters."""
    return json.loads(data, strict=False, parse_float=lambda text: round(float(text), 6))


class Bridge:
    """A client of the plug-in in a running editor, at ``address`` or the one in the environment."""

    def __init__(self, address: str | None = None) -> None:
        self.address = os.environ.get(VARIABLE, "") if address is None else address
        port, _, self._token = self.address.partition(":")
        if not (port.isdecimal() and int(port) < 2**16 and self._token):
            raise GodotError(f"{VARIABLE} names no editor; start one with: screengauge godot open PROJECT")
        self._port = int(port)

    def call(self, group: str, command: str, *arguments: object) -> dict[str, Any]:
        request = {"token": self._token, "group": group, "command": command, "arguments": arguments}
        try:
            with socket.create_connection(("127.0.0.1", self._port), _TIMEOUT_S) as connection:
                connection.sendall(json.dumps(request, ensure_ascii=False).encode() + b"\n")
                with connection.makefile("rb") as stream:
                    response = decode_json(stream.readline())
        except UnicodeEncodeError as error:
            raise GodotError("an argument is not UTF-8 text") from error
        except (OSError, ValueError) as error:
            raise GodotError(f"the editor gave no answer to {group} {command} ({error})") from error
        if "error" in response:
            raise GodotError(response["error"])
        result: dict[str, Any] = response["result"]
        return result
