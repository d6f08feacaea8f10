"""What a timing worker is told, and answers. It may be another commit's, hence the version."""

from msgspec import Struct

from screengauge.phases import Operator, Span
from screengauge.protocol import Declaration, Perception

VERSION = 1


class Start(Struct, tag=True):
    version: int
    agent: bytes
    """An agent file's path, its content or a factory, pickled."""
    perception_only: bool
    scratch: str
    log: str
    timeout_s: float
    operators: bool = False
    copied: tuple[str, str] | None = None
    """For an agent as it was at a commit: the repository, and the folder of that commit's files."""


class Series(Struct, tag=True):
    """The next calls make one pyperf run."""

    call: str
    warmups: int
    values: int


class TimeCall(Struct, tag="Step"):
    """Make one call. ``stamp`` is hidden in the image's last pixels."""

    call: str
    image: str | None = None
    stamp: int = 0
    description: str = ""
    perception: Perception | None = None


class Finish(Struct, tag=True):
    pass


class Ready(Struct, tag=True):
    calls: tuple[str, ...]
    declared: Declaration
    perception_declared: Declaration | None
    modules: list[str]
    """The files of all that is imported."""
    guests: tuple[int, ...] = ()
    """The ids of the agent's own interpreters, which read their own CPU clocks."""


class Timed(Struct, tag=True):
    ms: float
    cpu_ms: float
    phases: dict[str, float]
    spans: list[Span]
    """The whole call first."""
    perception: Perception | None
    unreadable: str | None
    """The reply, if it was no answer."""
    pyperf: str | None = None
    """With the last call of a series."""
    answered: bool | None = None
    """Whether it found something, for a call that looks for it."""
    guest_cpu_ms: float = 0


class Done(Struct, tag=True):
    operators: tuple[Operator, ...] = ()


class Failed(Struct, tag=True):
    error: str


Request = Start | Series | TimeCall | Finish
Reply = Ready | Timed | Done | Failed
