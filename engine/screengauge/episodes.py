"""The stored form of an episode: a recording, with its outcome and the app's own tree beside it.

The tree has a file of its own, which a replay never opens, so that no agent is ever handed it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from screengauge.apps.snapshot import Control, Snapshot
from screengauge.corpus.schema import TextLabel
from screengauge.errors import InputError
from screengauge.json_lines import decode_line, numbered_lines
from screengauge.protocol import Usage
from screengauge.sessions.schema import Number
from screengauge.store import key_of
from screengauge.turns import Action

EPISODES = "episodes"
"""The folder of a run that holds its episodes."""
OUTCOME, TREES = "outcome.json", "trees.jsonl"

Verdict = Literal["success", "failure", "error", "unchecked"]
Ending = Literal["done", "steps", "time", "app ended", "quota", "agent error", "app error", "check error"]


class Outcome(Struct, frozen=True, omit_defaults=True):
    """How an episode came out.

    Attributes:
        task: The task's id, in the app that is called ``app``.
        verdict: What the task's check said. ``error`` is no verdict, and ``unchecked`` has no check.
        ended: Why it stopped: the agent was done, a limit was reached, or the app or the agent failed.
        view: Such as "1280x720" or "960x540@2".
        detail: What the check said, or what failed.
        last_frame: The screen after the last action, as a file in the recording's folder.
        seconds: From the first screen to the end, of which the agent took ``agent_seconds``.
        solution: In an episode that failed, the steps of its task's solution, for blame.
    """

    app: str
    task: str
    trial: int
    verdict: Verdict
    ended: Ending
    view: str
    detail: str = ""
    last_frame: str | None = None
    steps: int = 0
    seconds: float = 0
    agent_seconds: float = 0
    usage: Usage = Usage()
    solution: tuple[Action, ...] = ()


class Tree(Struct, frozen=True, omit_defaults=True):
    """What the app's own tree said was in a tick's frame, before that tick's actions.

    The tick after the last one is the screen as the episode left it. The other fields are a ``Snapshot``'s.
    """

    tick: Number
    place: str = ""
    controls: tuple[Control, ...] = ()
    lines: tuple[TextLabel, ...] = ()
    exhaustive: bool = False
    covered: tuple[Control, ...] = ()
    disabled: tuple[Control, ...] = ()

    @classmethod
    def of(cls, tick: int, snapshot: Snapshot) -> "Tree":
        shown = snapshot.place, snapshot.controls, snapshot.lines, snapshot.exhaustive
        return cls(tick, *shown, snapshot.covered, snapshot.disabled)


@dataclass(frozen=True)
class Episode:
    """What an episode holds beyond its recording. A tick whose tree could not be read has none."""

    outcome: Outcome
    trees: dict[int, Tree]


def episode_name(task: str, trial: int) -> str:
    """Name an episode's folder, so that no two tasks share one even where letter case does not count."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", task):
        task = f"{re.sub(r'[^A-Za-z0-9_-]+', '_', task)[:80]}+{key_of(task)[:8]}"
    return f"{task}.{trial}"


def files_of(folder: Path) -> dict[str, bytes]:
    """Read all of an episode's files, by their paths in its folder."""
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def write_episode(folder: Path, outcome: Outcome, trees: Iterable[Tree]) -> None:
    """Make the closed recording in ``folder`` an episode. The outcome goes last, and marks it as whole."""
    (folder / TREES).write_bytes(msgspec.json.Encoder().encode_lines(list(trees)))
    (folder / OUTCOME).write_bytes(msgspec.json.encode(outcome) + b"\n")


def read_outcome(folder: Path) -> Outcome | None:
    """Read the outcome of the recording in ``folder``, or give ``None`` if it is no episode."""
    if not (file := folder / OUTCOME).exists():
        return None
    try:
        return msgspec.json.decode(file.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=Outcome)
    except msgspec.DecodeError as error:
        raise InputError(f"{file}: not an episode's outcome: {error}") from error


def read_episode(folder: Path) -> Episode | None:
    """Read the outcome and the trees of the recording in ``folder``, or give ``None`` if it is no episode."""
    if (outcome := read_outcome(folder)) is None:
        return None
    lines = numbered_lines(file) if (file := folder / TREES).exists() else ()
    trees = (decode_line(file, number, line, Tree, "an app's tree") for number, line in lines)
    return Episode(outcome, {tree.tick: tree for tree in trees})
