"""A Python agent's object, and what its interpreter has imported. It runs in a guest interpreter too."""

import importlib
import inspect
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from screengauge.agents import user_code
from screengauge.errors import AgentError, describe
from screengauge.protocol import Agent, Declaration
from screengauge.turns import Acts


class PythonHost:
    """The holder of one agent in this interpreter. ``folder`` is the agent file's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._agent: object = None
        self._imported: tuple[int, list[str]] = 0, []

    def load(
        self, factory: str, places: list[str], options: Mapping[str, Any], pickled: bytes | None
    ) -> tuple[str | None, object]:
        """Make the agent, and give the file of its factory and what it declares, unchecked.

        ``factory`` is looked for in ``places`` and then among installed packages, unless it is ``pickled``.
        """
        user_code.watch_imports()
        try:
            make, module = self._unpickle(pickled) if pickled else _import(factory, places)
            source = str(Path(file).absolute()) if (file := getattr(module, "__file__", None)) else None
            os.chdir(self.folder)
            self._agent = make(**options)
            declare = self.method("declare")
            return source, declare() if declare else Declaration()
        except (Exception, SystemExit) as error:
            raise AgentError(f"{factory} could not be built: {_with_place(error)}") from error

    def method(self, name: str) -> Callable[..., Any] | None:
        """Give one of the agent's methods. One that it merely inherits from the protocol does not count."""
        method = getattr(self._agent, name, None)
        if inspect.ismethod(method) and method.__func__.__module__ in (Agent.__module__, Acts.__module__):
            return None
        return method if callable(method) else None

    def close(self) -> None:
        """Call the agent's ``close``, and stop."""
        try:
            if close := self.method("close"):
                close()
        finally:
            self.stop()

    def stop(self) -> None:
        """End any process that was started for the agent."""

    def imported_files(self) -> list[str]:
        """List the user's modules that are imported by now."""
        if self._imported[0] != (count := user_code.import_count()):
            self._imported = count, user_code.imported_files()
        return self._imported[1]

    def missed_files(self) -> list[str]:
        return user_code.missed_files()

    def installed_code(self) -> list[str]:
        return user_code.installed_code()

    def search_path(self) -> list[str]:
        return [str(Path(entry).absolute()) for entry in sys.path]

    def _unpickle(self, pickled: bytes) -> tuple[Any, object]:
        """Give a factory and its module. One that can be imported was sent by name, so that is its code."""
        sys.path.append(str(self.folder))  # Where its module lies on a cluster.
        factory = pickle.loads(pickled)
        name = getattr(getattr(factory, "func", factory), "__module__", "__main__")
        return factory, None if name == "__main__" else sys.modules.get(name)


def _import(factory: str, places: list[str]) -> tuple[Any, object]:
    sys.path[:0] = places
    module_name, names = factory.split(":")
    module = importlib.import_module(module_name.removesuffix(".py").replace("/", "."))
    return reduce(getattr, names.split("."), module), module


def _with_place(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = last.filename.startswith(("<", f"{Path(__file__).parents[1]}{os.sep}"))
    return describe(error) if ours else f"{describe(error)} (at {last.filename}:{last.lineno})"
