"""The protocol of an agent that pursues a goal. The same code acts live and in a replay."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Protocol

from screengauge.protocol import Frame, Perception, Usage
from screengauge.structs import Meta, Struct

Verification = Literal["confirmed", "refuted", "inconclusive"]
Purpose = Literal["decide", "compact"]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Model = Callable[[], str]
"""A function that really calls the model, and returns its reply."""


class Action(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One input to the screen.

    Attributes:
        kind: Such as "click" or "key".
        point: Where, in frame pixels.
        button: The mouse button. 1 is the left.
        text: Keys joined by +, or what is typed.
        details: Anything else that it needs, as JSON values.
        target: What the agent meant to act on, in words. A replay does not compare it.
        mark: The number of the mark that it meant. A replay does not compare it.
    """

    kind: str
    point: tuple[Coordinate, Coordinate] | None = None
    button: int = 1
    text: str = ""
    details: dict[str, Any] = {}  # noqa: RUF012  # A struct copies an empty default.
    target: str = ""
    mark: int | None = None

    def __str__(self) -> str:
        point = self.point and f"({self.point[0]:g}, {self.point[1]:g})"
        button = f"button {self.button}" if self.button != 1 else ""
        target = self.target and f"on {self.target!r}"
        return " ".join(map(str, filter(None, (self.kind, point, button, self.text, self.details, target))))

    def matches(self, other: "Action", tolerance_px: float = 0) -> bool:
        """Say whether two are the same input, with points up to ``tolerance_px`` apart on each axis."""
        if self.point and other.point:
            near = all(abs(a - b) <= tolerance_px for a, b in zip(self.point, other.point, strict=True))
        else:
            near = self.point == other.point
        fields = "kind", "button", "text", "details"
        return near and all(getattr(self, name) == getattr(other, name) for name in fields)


class Decision(Struct, frozen=True):
    """What to do at a tick.

    ``step`` is where the agent is in its plan, ``done`` ends the session, and ``usage`` is what it cost.
    """

    actions: tuple[Action, ...] = ()
    step: str = ""
    done: bool = False
    usage: Usage = Usage()


class Call(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One call to a model, as it is recorded."""

    prompt: str
    reply: str
    sampling: dict[str, Any] = {}  # noqa: RUF012  # A struct copies an empty default.
    purpose: Purpose = "decide"


class Turn:
    """One tick, as the agent has it. Every call to a model goes through ``ask`` or ``compact``.

    Attributes:
        tick: Its number, from 0.
        time_s: Seconds since the session began.
        frame: The screen. ``frames`` has it first, and then any others that perception read.
        observation: What was perceived.
        verifications: How each of the last tick's actions fared.
        calls: The calls to a model so far.
        answer: What replies to a call: the model itself or, in a replay, the recording.
    """

    def __init__(
        self,
        tick: int,
        time_s: float,
        frames: Sequence[Frame],
        observation: Perception,
        verifications: tuple[Verification, ...],
        answer: Callable[[Call, Model], str] = lambda call, model: model(),
    ) -> None:
        self.tick, self.time_s, self.observation = tick, time_s, observation
        self.frame, self.frames = frames[0], tuple(frames)
        self.verifications = verifications
        self.calls: list[Call] = []
        self.answer = answer

    def ask(self, prompt: str, model: Model, /, **sampling: object) -> str:
        """Give the reply to ``prompt``: what ``model()`` returns or, in a replay, what was recorded.

        ``sampling`` holds the settings that shape the reply, such as ``temperature``. A replay compares them.
        """
        return self._call(Call(prompt, "", sampling), model)

    def compact(self, prompt: str, model: Model, /, **sampling: object) -> str:
        """Ask for a summary of the history, which a replay never makes again."""
        return self._call(Call(prompt, "", sampling, "compact"), model)

    def _call(self, call: Call, model: Model) -> str:
        if not isinstance(call.prompt, str):
            raise TypeError(f"a prompt is text, not {type(call.prompt).__name__}; give messages as JSON")
        if not isinstance(reply := self.answer(call, model), str):
            raise TypeError(f"a model's reply is text, not {type(reply).__name__}")
        self.calls.append(Call(call.prompt, reply, call.sampling, call.purpose))
        return reply


class Acts(Protocol):
    def begin(self, goal: str, seed: int) -> None:
        """Forget any earlier session. All of the agent's chance must come from ``seed``."""

    def act(self, turn: Turn) -> Decision:
        """Decide what to do at one tick."""
