"""The protocol that every agent implements, the reference agent included.

An agent has any of the methods of ``Agent``, and lacks the paths whose methods it leaves out. The engine
calls ``perceive`` at most once for a frame, and one method for each target and path. An exception in a
call makes that call's rows ``error``, and the run goes on.
"""

from functools import cached_property
from typing import Any, Literal, Protocol, get_args

import numpy as np
import xxhash
from msgspec import Struct, structs
from numpy.typing import ArrayLike, NDArray

from screengauge.displays import Geometry
from screengauge.geometry import FrameBox, FramePoint, Size
from screengauge.redaction import without_secrets

GroundingPath = Literal["direct", "marks", "refine"]
PATHS: tuple[GroundingPath, ...] = get_args(GroundingPath)


class Frame:
    """All calls about one frame get the same object, so an agent may key its own work on it."""

    trial = 0
    """With ``--trials``, which one this is. An agent that seeds its sampling should add it to the seed."""

    def __init__(self, pixels: NDArray[np.uint8]) -> None:
        self._pixels = pixels

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """Height x width x RGB, read-only."""
        return self._pixels

    @property
    def size(self) -> Size:
        return Size(self.pixels.shape[1], self.pixels.shape[0])

    @cached_property
    def digest(self) -> str:
        """Frames with one digest have the same pixels."""
        return f"{self.size}:{xxhash.xxh3_128_hexdigest(np.ascontiguousarray(self.pixels).data)}"


class TextLine(Struct, frozen=True):
    text: str
    box: FrameBox


class Mark(Struct, frozen=True):
    """Something that could be clicked."""

    number: int
    box: FrameBox
    click: FramePoint
    role: str = "element"
    text: str = ""
    confidence: float = 1.0


class Perception(Struct, frozen=True):
    marks: tuple[Mark, ...]
    texts: tuple[TextLine, ...] = ()
    scene_class: str | None = None


class Usage(Struct, frozen=True):
    """What the model calls behind one answer cost."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency_ms: float | None = None
    server: str | None = None
    """The fingerprint that the server gave."""


class Answer(Struct, frozen=True):
    point: FramePoint | None
    """``None`` abstains, unless the reply was ``unreadable``."""
    reply: str = ""
    """The agent's own words, stored with the row."""
    offered: tuple[FramePoint, ...] | None = None
    """For a ``refine`` that uses marks: the click points of those found in the crop."""
    unreadable: bool = False
    shown: Size | None = None
    """Where the point was read from ``reply``: the size at which the model was shown the whole frame."""
    usage: Usage = Usage()


class Choice(Struct, frozen=True):
    mark: int | None
    """A mark's number. ``None`` abstains, unless the reply was ``unreadable``."""
    reply: str = ""
    unreadable: bool = False
    usage: Usage = Usage()

    def as_answer(self, perception: Perception) -> Answer:
        """The chosen mark's click point. A mark that does not exist is unreadable."""
        click = next((mark.click for mark in perception.marks if mark.number == self.mark), None)
        unreadable = self.unreadable or (click is None and self.mark is not None)
        return Answer(click, self.reply, unreadable=unreadable, usage=self.usage)


class ModelFile(Struct, frozen=True):
    role: str
    source: str
    sha256: str | None = None
    precision: str | None = None


def models_without_secrets(models: tuple[ModelFile, ...]) -> tuple[ModelFile, ...]:
    """Hide any credential in the addresses that the files came from."""
    return tuple(
        structs.replace(each, source=without_secrets(each.source)) if "://" in each.source else each
        for each in models
    )


def fields_without_secrets(declared: Any) -> dict[str, Any]:
    """Give the fields that a declaration shares with a run's header, with any credential in them hidden."""
    names = ("runtime", "libraries", "provider", "precision")
    fields = {name: without_secrets(getattr(declared, name)) for name in names}
    return fields | {"models": models_without_secrets(declared.models)}


class Declaration(Struct, frozen=True, forbid_unknown_fields=True):
    """What is really loaded, for the run's header. What is left out shows as undeclared."""

    runtime: dict[str, str] = {}  # msgspec copies an empty default.
    """The inference library or server, to its version. The gate gives no verdict across a change of it."""
    provider: str | None = None
    precision: str | None = None
    models: tuple[ModelFile, ...] = ()
    seed: int | None = None
    libraries: dict[str, str] = {}
    """Other versions that could shape an answer."""


PointLike = Answer | tuple[float, float] | str | None
"""A point is in frame pixels. Text is a model's reply, read under the agent file's convention."""
MarkLike = Choice | int | str | None


class Declares(Protocol):
    def declare(self) -> Declaration: ...


class Perceives(Protocol):
    def perceive(self, frame: Frame) -> Perception:
        """Find what could be clicked, without knowing what will be asked."""


class Points(Protocol):
    def direct(self, frame: Frame, description: str) -> PointLike:
        """Point at the described thing, from the whole frame and with no marks."""


class ChoosesMarks(Protocol):
    def marks(self, frame: Frame, perception: Perception, description: str) -> MarkLike:
        """Choose one of the frame's marks."""


class Refines(Protocol):
    def refine(self, frame: Frame, description: str) -> PointLike:
        """Answer coarsely, then again on a crop round that answer. The point is of the whole frame."""


class Ticks(Protocol):
    def tick(self) -> object:
        """For the latency suite: one turn of the fast loop, on the screen that ``DISPLAY`` names."""


class Transforms(Protocol):
    def transform(self, geometry: Geometry, points: NDArray[np.int64]) -> ArrayLike:
        """For the transform suite: for each captured pixel, the coordinates to inject. NaN is no click."""


class Agent(Declares, Perceives, Points, ChoosesMarks, Refines, Protocol):
    """An agent with every method. It may also have ``close()``, which is called when a run ends well."""
