"""``kind = "python"``: an object made by the user's factory, in each worker."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import cloudpickle
from msgspec import Meta, structs

from screengauge.agents.base import LoadedAgent, Point, Workspace
from screengauge.agents.python_host import PythonHost
from screengauge.agents.user_agent import Threads, UserAgentBuilder, UserAgentSettings
from screengauge.agents.user_code import joint_digest
from screengauge.agents.validation import as_answer, as_choice, as_decision, as_events, as_perception, checked
from screengauge.errors import AgentError, UsageError, describe
from screengauge.options import Notify
from screengauge.protocol import Declaration, ModelFile


class PythonSettings(UserAgentSettings, frozen=True, tag="python"):
    factory: Annotated[str, Meta(pattern=r"^[^:]+:[^:]+$")]
    """``module:name``."""
    options: dict[str, Any] = {}  # noqa: RUF012  # msgspec copies an empty default.
    """The factory's keyword arguments."""
    threads: Threads | None = None
    python: Annotated[str, Meta(min_length=1)] | None = None
    """The agent's own interpreter. Without one, it runs in the worker."""

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> "PythonSettings":
        if cls is PythonSettings and callable(function := fields.get("factory")):
            if fields.get("python") is not None:
                raise UsageError('with python, the factory is imported there, so name it as "module:name"')
            name = f"{function.__module__}:{getattr(function, '__qualname__', type(function).__name__)}"
            return _GivenFactory.parse({**fields, "factory": name, "function": function})
        return super().parse(fields)

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "PythonBuilder":
        return PythonBuilder(self, folder)

    def installed_files(self) -> Iterable[str]:
        return [self.python] if self.python else []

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
        self.is_separate_process = chosen.python is not None
        self._places = [str(folder), str(Path.cwd())]

    def identity(self) -> object:
        return super().identity(), self._pickled

    @property
    def threads(self) -> int | None:
        return self.chosen.threads

    def build(self, workspace: Workspace) -> LoadedAgent:
        host = PythonHost(self.folder)
        if self.chosen.python:
            from screengauge.agents.guest.host import GuestHost

            host = GuestHost(self.folder, self.chosen.python, workspace)
        try:
            declared = self._load(host)
        except BaseException:
            host.stop()
            raise
        convention = self.chosen.chosen_convention()
        perceive, marks, transform, act = map(host.method, ("perceive", "marks", "transform", "act"))

        def pointing(name: str) -> Point | None:
            method = host.method(name)
            return method and (lambda frame, text: as_answer(method(frame, text), frame, convention))

        return LoadedAgent(
            declared,
            perceive=perceive and (lambda frame: as_perception(perceive(frame))),
            direct=pointing("direct"),
            marks=marks and (lambda frame, perception, text: as_choice(marks(frame, perception, text))),
            refine=pointing("refine"),
            tick=host.method("tick"),
            transform=transform
            and (lambda geometry, points: as_events(transform(geometry, points.astype(int)), len(points))),
            begin=host.method("begin") or (lambda goal, seed: None),
            act=act and (lambda turn: as_decision(act(turn))),
            close=host.close,
            host=host,
        )

    def _load(self, host: PythonHost) -> Declaration:
        """Call the factory, and give the agent's declaration with the digests of its code."""
        factory = self.chosen.factory
        source, declaration = host.load(factory, self._places, self.chosen.options, self._pickled)
        try:
            declared = checked(declaration, Declaration)
        except ValueError as error:
            raise AgentError(f"{factory} could not be built: {describe(error)}") from error
        code = [Path(source)] if source else []
        declared = self.completed(declared, *code)
        if imported := [Path(file) for file in host.imported_files() if file != source]:
            models = *declared.models, ModelFile("code", "its imports", joint_digest(imported))
            declared = structs.replace(declared, models=models)
        return declared


def pickled(agent: object) -> bytes:
    """Pickle by value where need be, so that a factory from a script or a notebook reaches the workers."""
    try:
        data: bytes = cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"the factory cannot be sent to a worker ({describe(error)}); make that inside the factory"
        ) from error
    return data
