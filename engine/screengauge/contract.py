"""The protocol that every agent implements, the reference agent included.

For each frame the engine calls ``perceive`` at most once, then one method for each target and path.
An exception in a call makes that call's rows ``error``, and the run goes on.
"""

from dataclasses import dataclass
from typing import Literal, Protocol, get_args

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from screengauge.geometry import FrameBox, FramePoint, Size

GroundingPath = Literal["direct", "marks", "refine"]
PATHS: tuple[GroundingPath, ...] = get_args(GroundingPath)


@dataclass(frozen=True, eq=False)
class Frame:
    """All calls about one frame get the same object, so an agent may key its own work on it."""

    pixels: NDArray[np.uint8]
    """Height x width x RGB, read-only."""

    @property
    def size(self) -> Size:
        return Size(self.pixels.shape[1], self.pixels.shape[0])


class TextLine(Struct, frozen=True):
    text: str
    box: FrameBox


class Mark(Struct, frozen=True):
    """Something that could be clicked."""

    number: int
    box: FrameBox
    click: FramePoint
    role: str
    text: str = ""
    confidence: float = 1.0


class Perception(Struct, frozen=True):
    marks: tuple[Mark, ...]
    texts: tuple[TextLine, ...] = ()


class Answer(Struct, frozen=True):
    point: FramePoint | None
    """``None`` abstains."""
    reply: str = ""
    """The agent's own words, stored with the row."""
    offered: tuple[FramePoint, ...] = ()
    """For ``refine``: the click points of the marks found in the crop."""


class Choice(Struct, frozen=True):
    mark: int | None
    """A mark's number. ``None`` abstains."""
    reply: str = ""


class ModelFile(Struct, frozen=True):
    role: str
    source: str
    sha256: str
    precision: str | None = None


class Declaration(Struct, frozen=True):
    """What is really loaded, for the run's header."""

    runtime: dict[str, str]
    """Library name to version."""
    provider: str
    precision: str
    models: tuple[ModelFile, ...] = ()
    seed: int | None = None
    """``None`` for an agent that draws no random numbers."""


class Agent(Protocol):
    def declare(self) -> Declaration: ...

    def perceive(self, frame: Frame) -> Perception:
        """Find what could be clicked, without knowing what will be asked."""

    def direct(self, frame: Frame, description: str) -> Answer:
        """Point at the described thing, from the whole frame and with no marks."""

    def marks(self, frame: Frame, perception: Perception, description: str) -> Choice:
        """Choose one of the frame's marks."""

    def refine(self, frame: Frame, description: str) -> Answer:
        """Answer coarsely, then again on a crop round that answer. The point is in frame pixels."""


class AgentSpec(Protocol):
    """A small picklable value from which each worker builds its own agent."""

    @property
    def threads(self) -> int:
        """How many cores one agent uses."""

    def settings(self) -> dict[str, object]:
        """Everything that shapes the answers, as JSON values and with no secret."""

    def build(self) -> Agent:
        """Load the models, or raise ``AgentError``."""
