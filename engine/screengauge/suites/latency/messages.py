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


class Series(Struct, tag=True):
    """The next steps make one pyperf run."""

    call: str
    warmups: int
    values: int


class Step(Struct, tag=True):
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
    """With the last step of a series."""
    answered: bool | None = None
    """Whether it found something, for a call that looks for it."""


class Done(Struct, tag=True):
    operators: tuple[Operator, ...] = ()


class Failed(Struct, tag=True):
    error: str


Request = Start | Series | Step | Finish
Reply = Ready | Timed | Done | Failed
