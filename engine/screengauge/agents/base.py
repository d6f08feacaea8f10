"""What the engine knows of any kind of agent: its settings, its builder, and what it has once loaded."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from screengauge.agents.python_host import PythonHost
from screengauge.displays import Geometry
from screengauge.errors import UsageError
from screengauge.geometry import Size
from screengauge.options import Notify
from screengauge.protocol import PATHS, Answer, Choice, Declaration, Frame, GroundingPath, Perception, Usage
from screengauge.store import NO_STORE, Store
from screengauge.turns import Decision, Turn

Perceive = Callable[[Frame], Perception]
Point = Callable[[Frame, str], Answer]
Choose = Callable[[Frame, Perception, str], Choice]
Transform = Callable[[Geometry, NDArray[np.float64]], NDArray[np.float64]]

START_TIMEOUT_S = 120.0


@dataclass(frozen=True)
class Workspace:
    """What a worker gives the agent that it builds."""

    scratch: Path
    """Shared by the workers, and removed afterwards."""
    log: Path
    timeout_s: float = 60
    perceive: Perceive | None = None
    """The agent file's ``[perception]``, for an agent that perceives its crops."""
    copied: tuple[Path, Path] | None = None
    """Where the agent's files are a commit's, or were sent to a cluster: the original root, and the copy."""
    profile_operators: bool = False
    """Whether an agent in another interpreter is to profile its ONNX operators."""
    start_limit_s: float | None = None
    """How long the agent may take to start, where that is known from another commit."""
    frame_sizes: tuple[Size, ...] = ()
    """Of each frame of the corpus, where there is one."""
    has_absent_targets: bool = False
    has_webp_frames: bool = False
    store: Store = NO_STORE

    @property
    def start_timeout_s(self) -> float:
        return self.start_limit_s or max(START_TIMEOUT_S, self.timeout_s)


@contextmanager
def temporary_workspace(timeout_s: float = 60) -> Iterator[Workspace]:
    """Make a workspace for an agent that is used outside a run."""
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        yield Workspace(Path(scratch), Path(scratch, "agent.log"), timeout_s)


@dataclass(frozen=True)
class LoadedAgent:
    declared: Declaration
    perceive: Perceive | None = None
    direct: Point | None = None
    marks: Choose | None = None
    refine: Point | None = None
    close: Callable[[], object] = lambda: None
    prepare: Callable[[Frame], object] | None = None
    """The engine's own work of handing a frame over, which can be done ahead of the calls."""
    tick: Callable[[], object] | None = None
    transform: Transform | None = None
    begin: Callable[[str, int], object] = lambda goal, seed: None
    act: Callable[[Turn], Decision] | None = None
    perceives_as: object = None
    """All that shapes its perception, where that is less than all that shapes its answers."""
    perception_declared: Declaration | None = None
    """Of a ``[perception]`` that is another agent's."""
    host: PythonHost | None = None
    """What holds a Python agent, and knows what it has imported."""
    perception_host: PythonHost | None = None
    images: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """By size of frame, the sizes that are ``sent`` to a model's server and ``seen`` by the model."""
    probes: Usage | None = None
    """The cost of the requests that were made to build it."""

    @property
    def paths(self) -> tuple[GroundingPath, ...]:
        return tuple(path for path in PATHS if getattr(self, path) is not None)

    @property
    def declared_whole(self) -> Declaration:
        """With the runtime and models of another agent's perception, where it uses one."""
        own, sight = self.declared, self.perception_declared or Declaration()
        return structs.replace(own, runtime=sight.runtime | own.runtime, models=(*own.models, *sight.models))


class AgentBuilder(ABC):
    """A small picklable value from which each worker builds its own agent."""

    knowable = False
    """Whether its settings and declaration are sure to change when its answers could."""
    has_user_code = False
    """Whether it runs code from the user's repository, which differs from commit to commit."""
    is_separate_process = False
    """Whether the worker only passes calls on, so that the worker's own time and memory do not count."""

    @property
    def cacheable(self) -> bool:
        return self.knowable

    @property
    def threads(self) -> int | None:
        """How many cores one agent uses. ``None`` is as many as it likes."""
        return None

    @property
    def concurrency(self) -> int | None:
        """For an agent that waits on a server: how many calls may be under way, over all workers."""
        return None

    @property
    def gpu_bytes(self) -> int:
        """The most that one agent holds on the GPU, where the engine is what limits it."""
        return 0

    def fingerprint(self) -> object:
        """All that shapes its answers, where that can be had without building it. Otherwise ``None``."""
        return None

    def unseen_code(self) -> object:
        """Identify code behind its answers that its declaration leaves out, for the cache's keys."""
        return None

    def program_files(self) -> list[Path]:
        """List the files of its code that the worker does not import."""
        return []

    def protocol_checks(self, workspace: Workspace) -> dict[str, Callable[[], object]]:
        """Give ``check-agent``'s trials that are particular to this kind, by name. One that fails raises."""
        return {}

    def warm_up(self, *, ticks: bool = False) -> None:  # noqa: B027  # Most kinds have no kernels.
        """Compile, in the parent, the kernels that its workers call, and with ``ticks`` its fast loop's."""

    def quantise(self, frames: Iterable[Frame], folder: Path) -> None:
        """Write to ``folder`` an int8 copy calibrated on ``frames``, with ``int8.toml`` and ``fp32.toml``."""
        raise UsageError('only an agent of kind = "reference" can be quantised here')

    def longest_call_s(self, workspace: Workspace) -> float:
        """After this, its worker is taken to have hung. An agent that times its own calls needs more."""
        return workspace.timeout_s

    def longest_start_s(self, workspace: Workspace) -> float:
        """Give the time after which a worker that is building it is taken to have hung."""
        return 2 * workspace.start_timeout_s

    def identity(self) -> object:
        """Its settings with nothing hidden, for the cache's keys."""
        return self.settings()

    @abstractmethod
    def settings(self) -> dict[str, object]:
        """Everything that shapes the answers, as JSON values and with no secret."""

    @abstractmethod
    def build(self, workspace: Workspace) -> LoadedAgent:
        """Load the models, or raise ``AgentError``."""


class AgentSettings:
    """The base of each kind's table in an agent file, which is a msgspec ``Struct`` tagged with the kind."""

    __slots__ = ()
    __struct_fields__: ClassVar[tuple[str, ...]]

    built_in: ClassVar[bool] = False
    """Whether it is ours: the engine sees all its code, and its transform and executor are the engine's."""
    borrows_perception: ClassVar[bool] = False
    """Whether it takes the default kind's marks where the agent file has no ``[perception]``."""
    cache: bool

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Check a table's fields, or raise ``msgspec.ValidationError`` or ``UsageError``."""
        return msgspec.convert(fields, cls)

    @classmethod
    def check_weights(cls) -> tuple[str, str]:
        """Tell ``doctor`` the state of the default weights, and the remedy if any are missing."""
        return "it has none", ""

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> AgentBuilder:
        """Make its builder, fetching any weights. ``folder`` is the agent file's.

        With ``grounds`` false it will be asked for no target.
        """
        raise NotImplementedError

    def perceives_crops(self) -> bool:
        """Say whether its ``refine`` can use the agent file's ``[perception]``."""
        return True

    def acts_by_marks(self) -> bool:
        """Say whether its ``act`` needs marks."""
        return True

    def most_calls_at_once(self) -> int | None:
        """Give the limit on calls under way, over all workers, for an agent that waits on a server."""
        return None

    def worker_modules(self) -> tuple[str, ...]:
        """List modules that a worker of one thread may import before it builds the agent."""
        return ()

    def implied_files(self) -> Iterable[str]:
        """List the files that it reads though no setting is their name, so that they reach a cluster."""
        return ()

    def installed_files(self) -> Iterable[str]:
        """List the settings' names of files that are installed on a machine, and do not go to a cluster."""
        return ()

    def modules(self, folder: Path) -> Iterable[tuple[str, list[Path]]]:
        """List its modules or scripts, each with the folders to look in, so that they reach a cluster."""
        return ()
