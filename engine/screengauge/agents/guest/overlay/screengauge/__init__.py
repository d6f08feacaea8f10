"""``import screengauge`` in an agent's own interpreter: the protocol, from the engine's own files.

A module of this folder takes the place of the engine's module of that name.
"""

import ast
from importlib import import_module
from pathlib import Path

_ENGINE = Path(__file__).parents[4]
_AVAILABLE = ("protocol", "turns", "geometry", "displays", "phases", "errors", "sessions", "agents.guest")
_FROM_THE_ENGINE = ("annotate", "to_injection")

__path__.append(str(_ENGINE))

_homes = {
    alias.name: str(node.module)
    for node in ast.parse((_ENGINE / "__init__.pyi").read_bytes()).body
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
} | dict.fromkeys(_FROM_THE_ENGINE, "agents.guest.server")
"""The module of each public name, as the engine exports them."""

__all__ = [name for name, home in _homes.items() if home.startswith(_AVAILABLE)]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name in __all__:
        globals()[name] = getattr(import_module(f"{__name__}.{_homes[name]}"), name)
        return globals()[name]
    if name in _homes:  # `from ... import` would lose an AttributeError's message.
        raise ImportError(
            f"screengauge.{name} is not available in an agent's own interpreter, which has the protocol's "
            "types, phase, Recorder, annotate and to_injection; call it from where screengauge is installed"
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
