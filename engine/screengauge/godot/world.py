"""What a check can read: the saved work, through the live editor and the running game."""

from collections.abc import Callable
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
    """The box round a node in world space, with a number for each axis."""

    node: str
    min: Vector
    max: Vector
    size: Vector
    centre: Vector


@dataclass(frozen=True)
class PlayResult:
    values: list[Any]
    """What was read by each get, expect, count and sent, in order."""
    errors: list[str]


class World:
    """A trial's saved work, as a check reads it.

    A ``file`` is named from the reserved folder, and a ``node`` by its path from the root, which is ".".
    """

    def __init__(self, bridge: Bridge, scene: str) -> None:
        self._bridge, self._scene = bridge, resource(scene)
        self._played = cache(lambda steps: _result_or_error(play, bridge, self._scene, steps))
        self.read_scene = False
        """Whether the scene was needed since this was last cleared."""
        reset(bridge)
        self._opened = _result_or_error(bridge.call, "scene", "open", self._scene)
        self._errors = _messages(bridge.call("engine", "errors", False)["errors"])

    def tree(self) -> dict[str, str]:
        """Return each node's class, by its path."""
        return {node["path"]: node["type"] for node in self._nodes()}

    def root_name(self) -> str:
        return str(self._nodes()[0]["name"])

    def get(self, node: str, name: str) -> Any:
        """Return the value of a node's property ``name``, as ``godot node get`` gives it."""
        return self._of_scene("node", "get", node, [name])["properties"][name]

    def bounds(self, node: str) -> Bounds:
        """Measure a node in world space, or its descendants if it has no shape itself."""
        found = self._of_scene("node", "bounds", node)
        return Bounds(node, *(tuple(found[name]) for name in ("min", "max", "size", "centre")))

    def signals(self, node: str) -> dict[str, list[str]]:
        """Return a node's signals, each with its arguments' names."""
        return dict(self._of_scene("signal", "list", node)["signals"])

    def connections(self, node: str) -> list[tuple[str, str, str]]:
        """Return the signal, target and method of each connection that the scene stores for a node."""
        found = self._of_scene("signal", "list", node)["connections"]
        return [(each["signal"], each["target"], each["method"]) for each in found]

    def errors(self) -> list[str]:
        """List the errors from opening the scene and compiling its scripts, not the worker's earlier ones."""
        scripts = {node["script"] for node in self._nodes() if node.get("script", "").endswith(".gd")}
        compiled = (error for script in sorted(scripts) for error in self._compiled(script))
        return list(dict.fromkeys([*self._errors, *compiled]))

    def script_errors(self, file: str) -> list[str]:
        """Compile one script, and list its errors."""
        return self._compiled(resource(file))

    def constant(self, of_class: str, name: str) -> int:
        """Return the number of the constant ``name`` of the class ``of_class``, in this build."""
        return int(self._bridge.call("engine", "constant", of_class, name)["value"])

    def choice(self, of_class: str, name: str, value: str) -> int:
        """Return the number of the named ``value`` of the property ``name`` of a class, in this build."""
        for each in self._bridge.call("engine", "class", of_class, name, True)["properties"]:
            if each["name"] == name and value in (named := each.get("values") or each.get("flags", {})):
                return int(named[value])
        raise GodotError(f"{of_class}.{name} has no value named {value!r}")

    def play(self, *steps: str) -> PlayResult:
        """Play the scene through ``steps``, each as ``godot play`` takes it, such as "wait 1".

        A step that does not hold fails the check. The same steps are played only once.
        """
        self.read_scene = True
        if isinstance(found := self._played(steps), GodotError):
            raise found
        for step in found["steps"]:
            if not step["ok"]:
                fault = step.get("error") or f"measured {step.get('value')!r}"
                raise AssertionError(f"{step['step']}: {fault}")
        values = [step["value"] for step in found["steps"] if "value" in step]
        return PlayResult(values, _messages(found["errors"]))

    def _compiled(self, script: str) -> list[str]:
        checked = self._bridge.call("script", "check", script)
        return [] if checked["ok"] else _messages(checked["errors"]) or [f"{script} does not compile"]

    def _nodes(self) -> list[dict[str, str]]:
        self.read_scene = True
        if isinstance(self._opened, GodotError):
            raise self._opened
        return list(self._opened["nodes"])

    def _of_scene(self, group: str, command: str, *arguments: object) -> dict[str, Any]:
        self._nodes()
        return self._bridge.call(group, command, *arguments)


def _result_or_error(call: Callable[..., dict[str, Any]], *arguments: object) -> dict[str, Any] | GodotError:
    try:
        return call(*arguments)
    except GodotError as error:
        return error


def _messages(errors: list[dict[str, Any]]) -> list[str]:
    return [f"{each['file']}:{each['line']}: {each['message']}" for each in errors]
