"""``kind = "python"``: an object made by the user's factory, in each worker."""

import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import cloudpickle
from msgspec import Meta, structs

from screengauge.agents.base import LoadedAgent, Notify, Point, Workspace
from screengauge.agents.user_agent import Threads, UserAgentBuilder, UserAgentSettings
from screengauge.agents.user_code import distrust_old_bytecode, imported_files, installed_code, joint_digest
from screengauge.agents.validation import as_answer, as_choice, as_decision, as_events, as_perception, checked
from screengauge.errors import AgentError, describe
from screengauge.protocol import Agent, Declaration, ModelFile
from screengauge.turns import Acts


class PythonSettings(UserAgentSettings, frozen=True, tag="python"):
    factory: Annotated[str, Meta(pattern=r"^[^:]+:[^:]+$")]
    """``module:name``."""
    options: dict[str, Any] = {}  # noqa: RUF012  # msgspec copies an empty default.
    """The factory's keyword arguments."""
    threads: Threads | None = None

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> "PythonSettings":
        if cls is PythonSettings and callable(function := fields.get("factory")):
            name = f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"
            return _GivenFactory.parse({**fields, "factory": name, "function": function})
        return super().parse(fields)

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "PythonBuilder":
        return PythonBuilder(self, folder)

    def modules(self, folder: Path) -> Iterable[tuple[str, list[Path]]]:
        return [(self.factory.partition(":")[0], [folder, Path.cwd()])]


class _GivenFactory(PythonSettings, frozen=True, kw_only=True, tag="python"):
    """The settings of a factory that was given to the Python API as an object."""

    function: Any


class PythonBuilder(UserAgentBuilder[PythonSettings]):
    has_user_code = True

    def __init__(self, chosen: PythonSettings, folder: Path) -> None:
        self._pickled = None
        if isinstance(chosen, _GivenFactory):  # Only cloudpickle can send it to a worker.
            self._pickled, chosen = pickled(chosen.function), structs.replace(chosen, function=None)
        super().__init__(chosen, folder)
        self._places = [str(folder), str(Path.cwd())]

    def identity(self) -> object:
        return super().identity(), self._pickled

    @property
    def threads(self) -> int | None:
        return self.chosen.threads

    def unseen_code(self) -> object:
        return installed_code()

    @property
    def import_folder(self) -> Path:
        return self.folder

    def build(self, workspace: Workspace) -> LoadedAgent:
        distrust_old_bytecode()
        try:
            factory, module = self._unpickled() if self._pickled else self._imported()
            code = [Path(source).absolute()] if (source := getattr(module, "__file__", None)) else []
            os.chdir(self.folder)
            agent = factory(**self.chosen.options)
            declare = _method(agent, "declare")
            declared = checked(declare(), Declaration) if declare else Declaration()
        except (Exception, SystemExit) as error:
            raise AgentError(f"{self.chosen.factory} could not be built: {_with_place(error)}") from error
        declared = self.completed(declared, *code)
        if imported := imported_files().difference(code):
            models = *declared.models, ModelFile("code", "its imports", joint_digest(imported))
            declared = structs.replace(declared, models=models)
        convention = self.chosen.chosen_convention()
        perceive, marks = _method(agent, "perceive"), _method(agent, "marks")
        transform, act = _method(agent, "transform"), _method(agent, "act")

        def pointing(name: str) -> Point | None:
            method = _method(agent, name)
            return method and (lambda frame, text: as_answer(method(frame, text), frame, convention))

        return LoadedAgent(
            declared,
            perceive=perceive and (lambda frame: as_perception(perceive(frame))),
            direct=pointing("direct"),
            marks=marks and (lambda frame, perception, text: as_choice(marks(frame, perception, text))),
            refine=pointing("refine"),
            tick=_method(agent, "tick"),
            transform=transform
            and (lambda geometry, points: as_events(transform(geometry, points.astype(int)), len(points))),
            begin=_method(agent, "begin") or (lambda goal, seed: None),
            act=act and (lambda turn: as_decision(act(turn))),
            close=_method(agent, "close") or (lambda: None),
        )

    def _unpickled(self) -> tuple[Any, object]:
        """One that can be imported was sent by name, so its module is its code."""
        sys.path.append(str(self.folder))  # Where its module lies on a cluster.
        factory = cloudpickle.loads(self._pickled)
        name = getattr(getattr(factory, "func", factory), "__module__", "__main__")
        return factory, None if name == "__main__" else sys.modules.get(name)

    def _imported(self) -> tuple[Any, object]:
        """Looked for beside the agent file, then in the current folder, then among installed packages."""
        sys.path[:0] = self._places
        module_name, names = self.chosen.factory.split(":")
        module = importlib.import_module(module_name.removesuffix(".py").replace("/", "."))
        return reduce(getattr, names.split("."), module), module


def pickled(agent: object) -> bytes:
    """By value where need be, so that a factory from a script or a notebook reaches the workers."""
    try:
        data: bytes = cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"the factory cannot be sent to a worker ({describe(error)}); make that inside the factory"
        ) from error
    return data


def _method(agent: object, name: str) -> Callable[..., Any] | None:
    """A method that a subclass of the protocol merely inherits is not one that it has."""
    method = getattr(agent, name, None)
    inherited = inspect.ismethod(method) and method.__func__.__module__ in (Agent.__module__, Acts.__module__)
    return method if callable(method) and not inherited else None


def _with_place(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = last.filename.startswith(("<", str(Path(__file__).parent)))
    return describe(error) if ours else f"{describe(error)} (at {last.filename}:{last.lineno})"
