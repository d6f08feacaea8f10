"""The protocol of an agent that pursues a goal. The same code acts live and in a replay."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, Protocol

from msgspec import Meta, Struct

from screengauge.protocol import Frame, Perception

Verification = Literal["confirmed", "refuted", "inconclusive"]
Purpose = Literal["decide", "compact"]
Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Model = Callable[[], str]
"""Really calls the model, and returns its reply."""


class Action(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    kind: str
    """Such as "click" or "key"."""
    point: tuple[Coordinate, Coordinate] | None = None
    """In frame pixels."""
    button: int = 1
    text: str = ""
    """Keys joined by +, or what is typed."""
    details: dict[str, Any] = {}  # msgspec copies an empty default.
    target: str = ""
    """What the agent meant to act on, in words. A replay compares neither this nor ``mark``."""
    mark: int | None = None

    def __str__(self) -> str:
        point = self.point and f"({self.point[0]:g}, {self.point[1]:g})"
        button = f"button {self.button}" * (self.button != 1)
        target = f"on {self.target!r}" * bool(self.target)
        return " ".join(map(str, filter(None, (self.kind, point, button, self.text, self.details, target))))

    def matches(self, other: "Action", tolerance_px: float = 0) -> bool:
        if self.point and other.point:
            near = all(abs(a - b) <= tolerance_px for a, b in zip(self.point, other.point, strict=True))
        else:
            near = self.point == other.point
        fields = "kind", "button", "text", "details"
        return near and all(getattr(self, name) == getattr(other, name) for name in fields)


class Decision(Struct, frozen=True):
    actions: tuple[Action, ...] = ()
    step: str = ""
    """The step of its plan that the agent is at, in words."""
    done: bool = False
    """It will take no more turns."""


class Call(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    prompt: str
    reply: str
    sampling: dict[str, Any] = {}  # msgspec copies an empty default.
    purpose: Purpose = "decide"


class Turn:
    """One tick, as the agent has it. Every call to a model goes through ``ask`` or ``compact``."""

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
        """Of the last tick's actions."""
        self.calls: list[Call] = []
        self._answer = answer

    def ask(self, prompt: str, model: Model, /, **sampling: object) -> str:
        """The model's reply. In a replay it is the recorded one, and ``model`` is not called."""
        return self._call(Call(prompt, "", sampling), model)

    def compact(self, prompt: str, model: Model, /, **sampling: object) -> str:
        """As ``ask``, for a summary of the history, which a replay never makes again."""
        return self._call(Call(prompt, "", sampling, "compact"), model)

    def _call(self, call: Call, model: Model) -> str:
        if not isinstance(call.prompt, str):
            raise TypeError(f"a prompt is text, not {type(call.prompt).__name__}; give messages as JSON")
        if not isinstance(reply := self._answer(call, model), str):
            raise TypeError(f"a model's reply is text, not {type(reply).__name__}")
        self.calls.append(Call(call.prompt, reply, call.sampling, call.purpose))
        return reply


class Acts(Protocol):
    def begin(self, goal: str, seed: int) -> None:
        """Forget any earlier session. All of the agent's chance must come from ``seed``."""

    def act(self, turn: Turn) -> Decision: ...
