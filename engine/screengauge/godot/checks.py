"""For a scenario's ``checks.py``: ``check``, assertions that give the measured value, and mutations."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screengauge.errors import GodotError
from screengauge.godot.client import Bridge
from screengauge.godot.game_runner import nearly_equal
from screengauge.godot.world import Bounds as Bounds
from screengauge.godot.world import World as World


@dataclass(frozen=True)
class Mutation:
    """A change to the reference solution that must make a check fail."""

    description: str
    apply: Callable[[Bridge, Path], object]
    """Makes the change, given the editor with the solution's scene open, and the reserved folder."""
    edits_scene: bool = True


@dataclass(frozen=True)
class Check:
    name: str
    test: Callable[[World], object]
    broken_by: Mutation | None
    essential: bool
    alone: bool


defined_checks: ContextVar[list[Check]] = ContextVar("defined")
"""The checks of the file that is being read."""


def check(
    broken_by: Mutation | None = None, *, essential: bool = False, alone: bool = False, name: str = ""
) -> Callable[[Callable[[World], object]], Check]:
    """Make a decorator that registers a function of a ``World`` as a check. It fails by raising.

    Args:
        broken_by: A mutation of the solution that must make the check fail, for ``screengauge prove``.
        essential: Whether failing it in any trial fails the scenario.
        alone: Whether the mutation must fail no other check.
        name: By default the function's. Checks made in a loop each need one.
    """
    if not isinstance(broken_by, Mutation | None):
        raise TypeError("check takes a mutation, as in @check(set_property(...))")

    def define(test: Callable[[World], object]) -> Check:
        made, checks = Check(name or test.__name__, test, broken_by, essential, alone), defined_checks.get([])
        if any(each.name == made.name for each in checks):
            raise ValueError(f"two checks are named {made.name}; rename one, or give each a name=")
        checks.append(made)
        return made

    return define


def equal(what: str, measured: object, expected: object, tolerance: float = 1e-3) -> None:
    """Assert that ``measured`` is ``expected``, and name it as ``what`` if not.

    Numbers, alone or in lists, may differ by ``tolerance``.
    """
    if not nearly_equal(measured, expected, tolerance):
        raise AssertionError(f"{what}: expected {expected!r}, measured {measured!r}")


def touches(first: Bounds, second: Bounds, axis: Literal["x", "y", "z"], tolerance: float = 1e-3) -> None:
    """Assert that ``second`` begins on ``axis`` where ``first`` ends, and that their faces share an area.

    A gap or an overlap of up to ``tolerance`` is allowed.
    """
    names, along = f"{first.node} and {second.node}", "xyz".index(axis)
    if abs(gap := second.min[along] - first.max[along]) > tolerance:
        how = "a gap" if gap > 0 else "an overlap"
        raise AssertionError(f"{names} should touch on {axis}: measured {how} of {abs(gap):.4g}")
    for i in set(range(len(first.min))) - {along}:
        if (shared := min(first.max[i], second.max[i]) - max(first.min[i], second.min[i])) <= tolerance:
            raise AssertionError(f"{names} pass each other: measured {-shared:.4g} apart on {'xyz'[i]}")


def set_property(node: str, name: str, value: object) -> Mutation:
    """Make a mutation that sets a node's property ``name`` to ``value``, which is any JSON value."""
    text = json.dumps(value)
    return _node_mutation(f"{node} {name}={text}", "set", node, [[name, text]])


def remove_node(node: str) -> Mutation:
    """Make a mutation that removes the node at this path from the root, with its descendants."""
    return _node_mutation(f"remove {node}", "remove", node)


def rename_node(node: str, name: str) -> Mutation:
    """Make a mutation that renames the node at the path ``node`` to ``name``."""
    return _node_mutation(f"rename {node} to {name}", "rename", node, name)


def replace_text(file: str, old: str, new: str) -> Mutation:
    """Make a mutation that replaces each ``old`` with ``new`` in a ``file`` of the reserved folder."""

    def apply(editor: Bridge, sandbox: Path) -> None:
        if old not in (text := (sandbox / file).read_text("utf-8")):
            raise GodotError(f"the solution's {file} does not hold {old!r}")
        (sandbox / file).write_text(text.replace(old, new), "utf-8")

    return Mutation(f"{file}: {old!r} to {new!r}", apply, edits_scene=False)


def delete_file(file: str) -> Mutation:
    """Make a mutation that deletes a ``file`` of the reserved folder."""
    return Mutation(f"delete {file}", lambda _, sandbox: (sandbox / file).unlink(), edits_scene=False)


def _node_mutation(description: str, command: str, *arguments: object) -> Mutation:
    return Mutation(description, lambda editor, _: editor.call("node", command, *arguments))
