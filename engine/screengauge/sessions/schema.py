"""The lines of a recording and of its labels. docs/recording.md describes them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from screengauge.geometry import FrameBox
from screengauge.protocol import Declaration, Perception, fields_without_secrets
from screengauge.redaction import without_secrets
from screengauge.structs import Meta, Struct, replace
from screengauge.turns import Action, Call, Verification

FORMAT_VERSION = 1
SESSION, EXPECTED, LABELS = "session.jsonl", "expected.jsonl", "labels.jsonl"

Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Number = Annotated[int, Meta(ge=0)]
Seed = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
GameState = Literal["running", "ended", "crashed", "hung"]


class _Line(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Start(_Line, frozen=True):
    """The first line."""

    screengauge_session: int
    goal: str
    seed: Seed
    declared: Declaration = Declaration()
    game: str = ""
    agent: dict[str, Any] = {}  # noqa: RUF012  # A struct copies an empty default.
    started_at: str | None = None
    of: str | None = None
    """In expected.jsonl: the digest of the recording that it was made from."""
    extra: Any = None

    def of_agent(self, declared: Declaration | None, settings: Mapping[str, Any]) -> "Start":
        """Give this line with an agent's declaration and settings, and none of its credentials."""
        declared = declared or Declaration()
        declared = replace(declared, **fields_without_secrets(declared))
        return replace(self, declared=declared, agent=without_secrets(dict(settings)))


class RightAction(_Line, frozen=True):
    """An action that is right at a tick: anywhere in ``box``, and meant by any words in ``targets``."""

    kind: str = "click"
    box: FrameBox | None = None
    button: int = 1
    text: str = ""
    targets: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.box and self.box.empty:
            raise ValueError("a box is [x1, y1, x2, y2], with some area")


class TrueText(_Line, frozen=True):
    """Text that is really on the screen, within ``box`` where that is given."""

    text: Annotated[str, Meta(pattern=r"\S", max_length=10_000)]
    box: FrameBox | None = None

    def __post_init__(self) -> None:
        if self.box and self.box.empty:
            raise ValueError("a box is [x1, y1, x2, y2], with some area")


class Truth(_Line, frozen=True):
    """What was so at a tick, by a label or by the game's own state. What is left out is not known.

    Attributes:
        steps: The steps of a plan that lead to the goal from here.
        actions: Any one of them is right. With none, it is right to do nothing.
        texts: What must be read rightly to decide here, such as a counter.
    """

    steps: tuple[str, ...] | None = None
    actions: tuple[RightAction, ...] | None = None
    texts: tuple[TrueText, ...] = ()


class Label(Truth, frozen=True, kw_only=True):
    tick: Number
    labelled_by: str = ""
    note: str = ""


class Tick(_Line, frozen=True):
    tick: Number
    time_s: Seconds
    frames: tuple[str, ...] = ()
    observation: Perception | None = None
    calls: tuple[Call, ...] = ()
    step: str = ""
    actions: tuple[Action, ...] = ()
    done: bool = False
    verifications: tuple[Verification, ...] = ()
    """One for each action."""
    received: tuple[Action, ...] | None = None
    """The input that an independent observer saw arrive."""
    game: GameState | None = None
    """After the actions."""
    truth: Truth | None = None
    extra: Any = None
    sha256: str | None = None
    """Of the file of its first frame, so that a page can tell that this has changed."""


class End(_Line, frozen=True):
    """The last line, unless the recorder was cut off."""

    end: str
    time_s: Seconds
