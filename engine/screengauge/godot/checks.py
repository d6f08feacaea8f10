"""For a scenario's ``checks.py``: ``check``, assertions that give the measured value, and mutations."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screengauge.errors import GodotError
from screengauge.godot.client import Bridge
from screengauge.godot.game_runner import alike
from screengauge.godot.world import Bounds as Bounds
from screengauge.godot.world import World as World


@dataclass(frozen=True)
class Mutation:
    words: str
    apply: Callable[[Bridge, Path], object]
    """To the reference solution, given the editor with its scene open, and the reserved folder."""
    edits_scene: bool = True


@dataclass(frozen=True)
class Check:
    name: str
    test: Callable[[World], object]
    broken_by: Mutation | None
    essential: bool
    alone: bool


defined: ContextVar[list[Check]] = ContextVar("defined")
"""Collects the checks of the file that is being read."""


def check(
    broken_by: Mutation | None = None, *, essential: bool = False, alone: bool = False, name: str = ""
) -> Callable[[Callable[[World], object]], Check]:
    """``alone`` says that the mutation must fail no other check. ``name`` is by default the function's."""
    if not isinstance(broken_by, Mutation | None):
        raise TypeError("check takes a mutation, as in @check(set_property(...))")

    def define(test: Callable[[World], object]) -> Check:
        made, checks = Check(name or test.__name__, test, broken_by, essential, alone), defined.get([])
        if any(each.name == made.name for each in checks):
            raise ValueError(f"two checks are named {made.name}; rename one, or give each a name=")
        checks.append(made)
        return made

    return define


def equal(what: str, measured: object, expected: object, tolerance: float = 1e-3) -> None:
    """The tolerance is for numbers, alone or in lists."""
    if not alike(measured, expected, tolerance):
        raise AssertionError(f"{what}: expected {expected!r}, measured {measured!r}")


def touches(first: Bounds, second: Bounds, axis: Literal["x", "y", "z"], tolerance: float = 1e-3) -> None:
    """``second`` begins on that axis where ``first`` ends, and their faces meet over some area."""
    names, along = f"{first.node} and {second.node}", "xyz".index(axis)
    if abs(gap := second.min[along] - first.max[along]) > tolerance:
        how = "a gap" if gap > 0 else "an overlap"
        raise AssertionError(f"{names} should touch on {axis}: measured {how} of {abs(gap):.4g}")
    for i in set(range(len(first.min))) - {along}:
        if (shared := min(first.max[i], second.max[i]) - max(first.min[i], second.min[i])) <= tolerance:
            raise AssertionError(f"{names} pass each other: measured {-shared:.4g} apart on {'xyz'[i]}")


def set_property(node: str, name: str, value: object) -> Mutation:
    text = json.dumps(value)
    return Mutation(
        f"{node} {name}={text}", lambda editor, _: editor.call("node", "set", node, [[name, text]])
    )


def remove_node(node: str) -> Mutation:
    return Mutation(f"remove {node}", lambda editor, _: editor.call("node", "remove", node))


def rename_node(node: str, name: str) -> Mutation:
    return Mutation(f"rename {node} to {name}", lambda editor, _: editor.call("node", "rename", node, name))


def replace_text(file: str, old: str, new: str) -> Mutation:
    def apply(editor: Bridge, sandbox: Path) -> None:
        if old not in (text := (sandbox / file).read_text("utf-8")):
            raise GodotError(f"the solution's {file} does not hold {old!r}")
        (sandbox / file).write_text(text.replace(old, new), "utf-8")

    return Mutation(f"{file}: {old!r} to {new!r}", apply, edits_scene=False)


def delete_file(file: str) -> Mutation:
    return Mutation(f"delete {file}", lambda _, sandbox: (sandbox / file).unlink(), edits_scene=False)
