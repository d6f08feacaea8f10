"""``replay.json``: for each session of a replay, what was expected and what came."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from screengauge.runs.attachments import read_stored
from screengauge.sessions.reading import describe_actions
from screengauge.sessions.schema import Tick

FILE = "replay.json"

Stage = Literal["observation", "compaction", "prompt", "sampling", "reply", "action"]


class Difference(Struct, frozen=True):
    """A tick that was not as expected. Another observation or reply is harmless until it shows later."""

    got: Tick
    stage: Stage
    """The first that differed."""
    details: list[str]
    diverged: bool
    unanswered: bool = False
    """The recording has no reply to the last of its calls, so the replay ended here."""


class Replayed(Struct, frozen=True):
    name: str
    game: str
    goal: str
    seed: int
    duration_s: float
    expected: list[Tick]
    """With the recording's frames and verifications."""
    reached: int = 0
    """How many ticks were replayed."""
    differences: list[Difference] = []
    elapsed_s: float = 0
    error: str | None = None
    changed_runtime: bool = False
    trial: int = 0
    recorded_replies: int = 0
    """How many calls to the model were answered from the recording."""
    agent_changes: list[str] = []
    """What is known to differ between the agent that was recorded and this one."""

    @property
    def divergence(self) -> Difference | None:
        return next((difference for difference in self.differences if difference.diverged), None)

    def summary(self) -> dict[str, object]:
        """Give its keys of ``--json``."""
        names = "reached", "duration_s", "elapsed_s", "error", "recorded_replies", "agent_changes"
        fields = {name: getattr(self, name) for name in names}
        first = self.divergence and {
            "tick": (tick := self.divergence.got.tick),
            "stage": self.divergence.stage,
            "frame": self.expected[tick].frames[0],
            "diff": [f"{sign} {number} {action}" for number, sign, action in self.action_diff()],
            "details": self.divergence.details,
        }
        return {"ticks": len(self.expected), **fields, "divergence": first}

    def action_diff(self) -> list[tuple[int, str, str]]:
        """List the actions as a diff: each line's tick, its sign, and its action."""
        diverged = {each.got.tick: each for each in self.differences if each.diverged}
        lines = []
        for tick in self.expected[: self.reached]:
            if (difference := diverged.get(tick.tick)) is None:
                lines.append((tick.tick, " ", describe_actions(tick)))
            elif difference.unanswered:
                lines += [
                    (tick.tick, "-", describe_actions(tick)),
                    (tick.tick, "+", "(its call has no recorded reply)"),
                ]
            elif (tick.actions, tick.done) == (difference.got.actions, difference.got.done):
                lines.append((tick.tick, "!", f"{describe_actions(tick)}, with a changed call to the model"))
            else:
                lines += [
                    (tick.tick, "-", describe_actions(tick)),
                    (tick.tick, "+", describe_actions(difference.got)),
                ]
        return lines + [
            (tick.tick, "?", f"{describe_actions(tick)}, not reached")
            for tick in self.expected[self.reached :]
        ]


def read_replays(folder: Path) -> list[Replayed]:
    return read_stored(folder / FILE, list[Replayed], "run the replay again")
