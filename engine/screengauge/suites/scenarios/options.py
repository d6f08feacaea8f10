"""The options of ``screengauge run scenarios``."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from screengauge.options import (
    Godot,
    Location,
    Option,
    Out,
    Trials,
)
from screengauge.suites.options import (
    CheckOptions,
)

Folder = Annotated[
    Location | None, Option("A scenario, or a folder of them. Default: ours.", "FOLDER", positional=True)
]
Project = Annotated[
    Location | None, Option("For scenarios: a Godot project in git. Default: a small game.", "DIR")
]
Deadline = Annotated[float, Option("The time for each trial of a scenario.", "SECONDS", (0.1, 86_400))]
DEFAULT_DEADLINE_S = 900


@dataclass
class ScenariosOptions(CheckOptions):
    """Check that a worker can build what it is asked for, in a live Godot editor."""

    attachments = ("scenarios.json", "transcripts")

    folder: Folder = None
    worker: Annotated[
        str | Sequence[str] | None, Option("It reads its task. Default: the reference solutions.", "COMMAND")
    ] = None
    out: Out = None
    _: KW_ONLY
    project: Project = None
    godot: Godot = None
    trials: Trials = 1
    deadline: Deadline = DEFAULT_DEADLINE_S
