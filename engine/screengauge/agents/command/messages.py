"""The lines of the protocol. ``docs/schemas/`` is made from these classes."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from screengauge.displays import Geometry
from screengauge.geometry import FramePoint
from screengauge.protocol import Declaration, Mark, TextLine, Usage
from screengauge.turns import Action, Purpose, Verification

PROTOCOL = 1

Method = Literal["perceive", "direct", "marks", "refine", "tick", "transform", "act"]
SessionMethod = Literal["begin", "generate", "resume"]
"""An agent that has act has these too."""
FrameFormat = Literal["png", "rgb"]


class FrameFile(Struct):
    """The file is replaced once the next frame is asked about. A new frame has a new path."""

    path: str
    format: FrameFormat
    width: int
    height: int
    trial: int


class Request(Struct, omit_defaults=True):
    """One line on the agent's standard input. The first is always hello."""

    id: int
    method: Method | SessionMethod | Literal["hello"]
    protocol: int | UnsetType = UNSET
    frame: FrameFile | UnsetType = UNSET
    description: str | UnsetType = UNSET
    marks: tuple[Mark, ...] | UnsetType = UNSET
    texts: tuple[TextLine, ...] | UnsetType = UNSET
    annotated: FrameFile | UnsetType = UNSET
    geometry: Geometry | UnsetType = UNSET
    points: list[tuple[int, int]] | UnsetType = UNSET
    goal: str | UnsetType = UNSET
    seed: int | UnsetType = UNSET
    tick: int | UnsetType = UNSET
    time_s: float | UnsetType = UNSET
    other_frames: list[FrameFile] | UnsetType = UNSET
    scene_class: str | UnsetType | None = UNSET
    verifications: tuple[Verification, ...] | UnsetType = UNSET
    prompt: str | UnsetType = UNSET
    sampling: dict[str, Any] | UnsetType = UNSET
    reply: str | UnsetType = UNSET


class Response(Struct, forbid_unknown_fields=True, kw_only=True):
    """The response to tick and to begin. Any response may give the milliseconds that its phases took."""

    id: int
    phases: dict[str, Annotated[float, Meta(ge=0, le=1e9)]] = {}  # msgspec copies an empty default.


class Hello(Response):
    """What the agent can do, and how it wants its frames."""

    protocol: int
    methods: frozenset[Method]
    frames: FrameFormat = "png"
    annotated: bool = False
    declaration: Declaration = Declaration()


class Perceived(Response):
    """The response to perceive."""

    marks: tuple[Mark, ...]
    texts: tuple[TextLine, ...] = ()
    scene_class: str | None = None


class Pointed(Response):
    """The response to direct and to refine. A null point abstains. With no point, reply is read."""

    point: FramePoint | UnsetType | None = UNSET
    reply: str = ""
    offered: tuple[FramePoint, ...] | None = None
    usage: Usage = Usage()


class Chosen(Response):
    """The response to marks. A null mark abstains. With no mark, reply is read."""

    mark: int | UnsetType | None = UNSET
    reply: str = ""
    usage: Usage = Usage()


class Transformed(Response):
    """The response to transform. A null is no click."""

    points: list[tuple[float, float] | None]


class Acted(Response):
    """The response to act and to resume: a prompt that needs a reply, or else the decision."""

    prompt: str | None = None
    sampling: dict[str, Any] = {}  # msgspec copies an empty default.
    purpose: Purpose = "decide"
    actions: tuple[Action, ...] = ()
    step: str = ""
    done: bool = False
    usage: Usage = Usage()


class Generated(Response):
    """The response to generate."""

    reply: str


class Failed(Response):
    """The response to any request that the agent cannot serve."""

    error: str


def schemas() -> dict[str, bytes]:
    """Give the JSON Schema of each line, by file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    kinds: list[type] = [Request, Response, *Response.__subclasses__()]
    documents = {
        kind.__name__.lower(): msgspec.json.encode(dialect | msgspec.json.schema(kind)) for kind in kinds
    }
    return {f"{name}.schema.json": msgspec.json.format(text) + b"\n" for name, text in documents.items()}
