"""What a check can read: the saved work, through the live editor and the running game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from screengauge.errors import GodotError
from screengauge.godot.client import Bridge
from screengauge.godot.game_runner import play

SANDBOX = "screengauge_sandbox"
"""The folder of the project that is reserved for a scenario's work."""

Vector = tuple[float, ...]


def resource(name: str) -> str:
    return f"res://{SANDBOX}/{name}"


def reset(bridge: Bridge) -> None:
    """Make the editor forget what it holds of the reserved folder, and read it from disk."""
    bridge.call("scene", "reset", resource(""))


@dataclass(frozen=True)
class Bounds:
    node: str
    min: Vector
    max: Vector
    size: Vector
    centre: Vector


@dataclass(frozen=True)
class Play:
    values: list[Any]
    """Of each get, expect, count and sent, in order."""
    errors: list[str]


class World:
    """Files are named from the reserved folder, and nodes from the scene's root, which is "."."""

    def __init__(self, bridge: Bridge, scene: str) -> None:
        self._bridge, self._scene = bridge, resource(scene)
        self._played = cache(self._play)
        self.read_scene = False
        """Whether the scene was needed since this was last cleared."""
        reset(bridge)
        self._opened = self._open()
        self._errors = _messages(bridge.call("engine", "errors", False)["errors"])

    def tree(self) -> dict[str, str]:
        """Each node's class, by its path."""
        return {node["path"]: node["type"] for node in self._nodes()}

    def root_name(self) -> str:
        return str(self._nodes()[0]["name"])

    def get(self, node: str, name: str) -> Any:
        return self._of_scene("node", "get", node, [name])["properties"][name]

    def bounds(self, node: str) -> Bounds:
        found = self._of_scene("node", "bounds", node)
        return Bounds(node, *(tuple(found[name]) for name in ("min", "max", "size", "centre")))

    def signals(self, node: str) -> dict[str, list[str]]:
        """Each with its arguments' names."""
        return dict(self._of_scene("signal", "list", node)["signals"])

    def connections(self, node: str) -> list[tuple[str, str, str]]:
        """The signal, target and method of those that the scene stores."""
        found = self._of_scene("signal", "list", node)["connections"]
        return [(each["signal"], each["target"], each["method"]) for each in found]

    def errors(self) -> list[str]:
        """From opening the scene and compiling its scripts. The worker's earlier mistakes do not count."""
        scripts = {node["script"] for node in self._nodes() if node.get("script", "").endswith(".gd")}
        compiled = (error for script in sorted(scripts) for error in self._compiled(script))
        return list(dict.fromkeys([*self._errors, *compiled]))

    def script_errors(self, file: str) -> list[str]:
        return self._compiled(resource(file))

    def constant(self, of_class: str, name: str) -> int:
        return int(self._bridge.call("engine", "constant", of_class, name)["value"])

    def choice(self, of_class: str, name: str, value: str) -> int:
        """The number of one of a property's named values, in this build."""
        for each in self._bridge.call("engine", "class", of_class, name, True)["properties"]:
            if each["name"] == name and value in (named := each.get("values") or each.get("flags", {})):
                return int(named[value])
        raise GodotError(f"{of_class}.{name} has no value named {value!r}")

    def play(self, *steps: str) -> Play:
        """As ``godot play``. A step that does not hold fails the check. The same steps are played once."""
        self.read_scene = True
        if isinstance(found := self._played(steps), GodotError):
            raise found
        for step in found["steps"]:
            if not step["ok"]:
                fault = step.get("error") or f"measured {step.get('value')!r}"
                raise AssertionError(f"{step['step']}: {fault}")
        return Play([step["value"] for step in found["steps"] if "value" in step], _messages(found["errors"]))

    def _compiled(self, script: str) -> list[str]:
        checked = self._bridge.call("script", "check", script)
        return [] if checked["ok"] else _messages(checked["errors"]) or [f"{script} does not compile"]

    def _play(self, steps: Sequence[str]) -> dict[str, Any] | GodotError:
        try:
            return play(self._bridge, self._scene, steps)
        except GodotError as error:
            return error

    def _open(self) -> dict[str, Any] | GodotError:
        try:
            return self._bridge.call("scene", "open", self._scene)
        except GodotError as error:
            return error

    def _nodes(self) -> list[dict[str, str]]:
        self.read_scene = True
        if isinstance(self._opened, GodotError):
            raise self._opened
        return list(self._opened["nodes"])

    def _of_scene(self, group: str, command: str, *arguments: object) -> dict[str, Any]:
        self._nodes()
        return self._bridge.call(group, command, *arguments)


def _messages(errors: list[dict[str, Any]]) -> list[str]:
    return [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]
