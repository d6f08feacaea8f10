"""The options of ``screengauge run replay``."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from screengauge.options import (
    SEED_LIMITS,
    Agent,
    Cache,
    Option,
    Out,
    Sessions,
    Workers,
)
from screengauge.suites.options import (
    AgentCheckOptions,
)


@dataclass
class ReplayOptions(AgentCheckOptions):
    """Check that the agent takes the recorded actions, with no game running."""

    attachments = ("replay.json",)

    sessions: Sessions
    agent: Agent = None
    out: Out = None
    _: KW_ONLY
    recorded_observations: Annotated[bool, Option("Do not perceive the frames again.")] = False
    ask_again: Annotated[bool, Option("Call the model, instead of using its recorded replies.")] = False
    tolerance: Annotated[float, Option("How far a point may move on each axis.", "PIXELS", (0, 100_000))] = 0
    seed: Annotated[int | None, Option("Default: each recording's own.", "N", SEED_LIMITS)] = None
    trials: Annotated[int, Option("Replay each N times. All must agree.", "N", (1, 1000))] = 1
    workers: Workers = None
    cache: Cache = True
