"""The options of ``screengauge run transforms``."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from screengauge.options import (
    Agent,
    Location,
    Option,
    Out,
    Workers,
)
from screengauge.suites.options import (
    AgentCheckOptions,
)


@dataclass
class TransformsOptions(AgentCheckOptions):
    """Check that a click on a captured pixel lands on that pixel, on any monitors at any scale."""

    configurations: Annotated[
        Location | None, Option("Configurations of your own.", "FILE", positional=True)
    ] = None
    agent: Agent = None
    out: Out = None
    _: KW_ONLY
    only: Annotated[bool, Option("Leave out the shipped configurations.")] = False
    live: Annotated[bool, Option("Also click on a Qt window, on a private display.")] = False
    quick: Annotated[bool, Option("Check each row and column, not each pixel.")] = False
    workers: Workers = None
