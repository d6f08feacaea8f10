"""The types in which scripts and their faults are written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Step:
    """One action, with the ways in which the agent may word its target.

    `control` is the `data-ref` of the element that is clicked. `shift` and `scale` then move the point.
    """

    kind: str
    control: str = ""
    wordings: tuple[str, ...] = ("",)
    text: str = ""
    thought: str = ""
    shift: tuple[int, int] = (0, 0)
    scale: float = 1.0


def click(control: str, *wordings: str) -> Step:
    return Step("click", control, wordings)


def write(text: str, *wordings: str) -> Step:
    return Step("type", text=text, wordings=("", *wordings))


def press(key: str) -> Step:
    return Step("key", text=key)


def scroll(thought: str) -> Step:
    return Step("scroll", thought=thought)


def wait(thought: str) -> Step:
    return Step("wait", thought=thought)


def stop(thought: str) -> Step:
    return Step("stop", thought=thought)


@dataclass(frozen=True)
class Loss:
    """Input that is lost between the engine and the browser, each time that it is sent.

    `click` loses a whole click on `control`, and `press` loses its button but moves the pointer.
    `text` loses the first `characters` of what is typed. `key` and `wheel` lose every key or scroll.
    """

    kind: Literal["click", "press", "text", "key", "wheel"]
    control: str = ""
    characters: int = 1000


@dataclass(frozen=True)
class Fault:
    """One planted fault, which takes effect at step `at` of the task's solution.

    That step may land `onto` another control, be moved by `shift` or `scale`, be worded as `saying`, and be
    made `tries` times. Or `instead` takes the place of `replaces` steps from there.
    `unmarked`, `merged` and `misread` change what the agent perceives, for the whole episode.
    """

    cause: str
    mechanism: str
    at: int
    onto: str = ""
    shift: tuple[int, int] = (0, 0)
    scale: float = 1.0
    saying: str = ""
    tries: int = 1
    instead: Sequence[Step] | None = None
    replaces: int = 1
    unmarked: str = ""
    merged: tuple[str, ...] = ()
    misread: dict[str, str] = field(default_factory=dict)
    loss: Loss | None = None

    def applied_to(self, solution: Sequence[Step]) -> list[Step]:
        """Return the steps that an agent with this fault takes."""
        before, after = solution[: self.at], solution[self.at + self.replaces :]
        if self.instead is not None:
            return [*before, *self.instead, *after]
        meant = solution[self.at]
        taken = replace(
            meant,
            control=self.onto or meant.control,
            wordings=(self.saying,) if self.saying else meant.wordings,
            shift=self.shift,
            scale=self.scale,
        )
        return [*before, *[taken] * self.tries, *after]


@dataclass(frozen=True)
class Script:
    """A task's solution, and the faults of its trials from 1 on. Trial 0 has none."""

    task: str
    solution: Sequence[Step]
    faults: Sequence[Fault]
