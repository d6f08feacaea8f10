"""``screengauge godot scene``, ``node``, ``script``, ``signal`` and ``engine``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.godot.output import call

GROUPS = scene, node, script, signal, engine = tuple(
    typer.Typer(name=name, help=text, no_args_is_help=True)
    for name, text in {
        "scene": "Make, open, save, close and list scenes.",
        "node": "Add and remove nodes, set and read their properties, and measure their bounds.",
        "script": "Write, read, compile and attach GDScript.",
        "signal": "List and connect a node's signals.",
        "engine": "Look up classes, properties, constants and input actions in this very build.",
    }.items()
)

File = Annotated[str, typer.Argument(metavar="PATH", help="As res://folder/name.")]
Node = Annotated[str, typer.Argument(metavar="NODE", help='A path from the root, which is ".".')]
Name = Annotated[str, typer.Argument(metavar="NAME")]
Class = Annotated[str, typer.Argument(metavar="CLASS")]
Signal = Annotated[str, typer.Argument(metavar="SIGNAL")]
Target = Annotated[str, typer.Argument(metavar="TARGET_NODE")]
Method = Annotated[str, typer.Argument(metavar="METHOD")]
Search = Annotated[str, typer.Option(metavar="TEXT", help="Only names that hold this, or any of a,b,c.")]
_VALUES = (
    'A VALUE is JSON, or plain text. A vector is [1,2,3], a colour "#ff8800" or [1,0.5,0,1], an enum its '
    'number, and a resource res://path or {"type":"CircleShape2D","radius":8}.'
)


@scene.command("new")
def _(path: File, root_class: Class, name: Name) -> None:
    """Make a scene whose root has this class and name, and open it."""
    call("scene", "new", path, root_class, name)


@scene.command("open")
def _(path: File) -> None:
    """Open a scene, or turn to it. To see a file that changed on disk, close it first."""
    call("scene", "open", path)


@scene.command("save")
def _() -> None:
    """Write the open scene to its file."""
    call("scene", "save")


@scene.command("close")
def _() -> None:
    """Close the open scene, and drop what is unsaved."""
    call("scene", "close")


@scene.command("tree")
def _() -> None:
    """List the open scene's nodes."""
    call("scene", "tree")


@node.command("add")
def _(
    parent: Annotated[str, typer.Argument(metavar="PARENT", help='A node, or "." for the root.')],
    name: Name,
    kind: Annotated[str, typer.Argument(metavar="CLASS", help="Or a res:// scene, to instance it.")],
    settings: Annotated[list[str] | None, typer.Argument(metavar="[PROPERTY=VALUE]...", help=_VALUES)] = None,
) -> None:
    """Add a node, and set its properties."""
    call("node", "add", parent, name, kind, _pairs(settings or []))


@node.command("set")
def _(
    path: Node, settings: Annotated[list[str], typer.Argument(metavar="PROPERTY=VALUE...", help=_VALUES)]
) -> None:
    """Set properties in order, and read them back. Angles are in radians, or in rotation_degrees."""
    call("node", "set", path, _pairs(settings))


@node.command("get")
def _(path: Node, names: Annotated[list[str] | None, typer.Argument(metavar="[PROPERTY]...")] = None) -> None:
    """Read properties: by default, all that the inspector shows."""
    call("node", "get", path, names or [])


@node.command("properties")
def _(path: Node, search: Search = "") -> None:
    """List a node's properties, with their types and their enums' values."""
    call("node", "properties", path, search)


@node.command("bounds")
def _(path: Node) -> None:
    """The box round a node in world space, or round its descendants if it has no shape itself."""
    call("node", "bounds", path)


@node.command("rename")
def _(path: Node, name: Name) -> None:
    """Rename a node."""
    call("node", "rename", path, name)


@node.command("remove")
def _(path: Node) -> None:
    """Remove a node and its descendants."""
    call("node", "remove", path)


@script.command("write")
def _(
    path: File,
    file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Default: standard input.")
    ] = None,
) -> None:
    """Write a script, or replace it, and compile it. It is written even if it has errors."""
    text = (file.read_bytes() if file else sys.stdin.buffer.read()).decode("utf-8-sig", "replace")
    if not text.strip():
        raise typer.BadParameter("the script is empty; give its text on standard input, or with --from")
    call("script", "write", path, text)


@script.command("read")
def _(path: File) -> None:
    """A script's text."""
    call("script", "read", path)


@script.command("check")
def _(path: File) -> None:
    """Compile a script as it is on disk, and give its errors."""
    call("script", "check", path)


@script.command("attach")
def _(to: Node, path: File) -> None:
    """Give a node a script."""
    call("script", "attach", to, path)


@signal.command("list")
def _(path: Node) -> None:
    """A node's signals, and the connections that the scene stores for them."""
    call("signal", "list", path)


@signal.command("connect")
def _(path: Node, name: Signal, target: Target, method: Method) -> None:
    """Connect a signal to a method of a node, in the scene."""
    call("signal", "connect", path, name, target, method)


@signal.command("disconnect")
def _(path: Node, name: Signal, target: Target, method: Method) -> None:
    """Undo that."""
    call("signal", "disconnect", path, name, target, method)


@engine.command("classes")
def _(search: Search = "", inherits: Annotated[str, typer.Option(metavar="CLASS")] = "Object") -> None:
    """List classes."""
    call("engine", "classes", search, inherits)


@engine.command("class")
def _(
    name: Class,
    search: Search = "",
    inherited: Annotated[bool, typer.Option("--inherited", help="With its ancestors' members.")] = False,
) -> None:
    """A class's properties with their enums' values, and its signals, methods and constants."""
    call("engine", "class", name, search, inherited)


@engine.command("constant")
def _(of: Class, name: Name) -> None:
    """The number of a constant, such as: TextServer AUTOWRAP_WORD."""
    call("engine", "constant", of, name)


@engine.command("actions")
def _() -> None:
    """List the project's input actions."""
    call("engine", "actions")


def _pairs(settings: list[str]) -> list[list[str]]:
    if bad := [setting for setting in settings if "=" not in setting]:
        raise typer.BadParameter(f"expected PROPERTY=VALUE, found {bad[0]!r}; quote a value that has spaces")
    return [setting.split("=", 1) for setting in settings]
