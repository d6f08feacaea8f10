"""The options of ``screengauge run tasks``."""

from dataclasses import dataclass
from typing import Annotated

from screengauge.options import Agent, Location, Option
from screengauge.suites.options import PacedOptions, ResumableOut


@dataclass
class TasksOptions(PacedOptions):
    """Measure whether the agent finishes tasks in a live app."""

    attachments = ("episodes",)

    tasks: Annotated[
        Location, Option("A task file, a folder of them, or miniwob.", "FILE_OR_FOLDER", positional=True)
    ]
    agent: Agent = None
    out: ResumableOut = None
