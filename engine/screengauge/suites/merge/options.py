"""The options of ``screengauge merge``."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Any

from screengauge.options import (
    DEFAULT_VIABLE,
    By,
    Location,
    Option,
    Out,
    Viable,
)
from screengauge.suites.options import (
    RateOptions,
)


@dataclass
class MergeOptions(RateOptions):
    """Join all the shards of a run."""

    resumable = True
    stored_suite = None
    attachments = ("episodes",)

    shards: Annotated[
        Iterable[Location] | Location,
        Option("Run folders, or a folder of them.", "SHARD...", positional=True, command_type=list[Path]),
    ]
    out: Out = None
    _: KW_ONLY
    viable: Viable = DEFAULT_VIABLE
    by: By = None

    def result_settings(self) -> dict[str, Any]:
        return {"viable": self.viable, "by": self.by}
