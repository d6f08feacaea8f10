"""The options of ``screengauge profile``."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from screengauge.options import (
    OUT,
    Agent,
    Corpus,
    Location,
    Processes,
)
from screengauge.suites.options import (
    TimingOptions,
)

DEFAULT_OUT = Path("runs/profile")


@dataclass
class ProfileOptions(TimingOptions):
    """Measure what a perception change did to time, memory and accuracy."""

    corpus: Corpus
    agent: Agent = None
    out: Annotated[Location | None, OUT._replace(command_default=DEFAULT_OUT)] = None
    _: KW_ONLY
    processes: Processes = 6
