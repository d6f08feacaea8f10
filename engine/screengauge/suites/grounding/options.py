"""The options of ``screengauge run grounding``."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from screengauge.options import (
    DEFAULT_VIABLE,
    Edges,
    Option,
    Viable,
)
from screengauge.suites.options import (
    FrameOptions,
)

Paths = Annotated[
    str | Iterable[str],
    Option(
        "Any of direct (point), marks (pick a numbered mark) and refine (point, then zoom in).",
        "LIST",
    ),
]
ALL_PATHS = "direct,marks,refine"


@dataclass(kw_only=True)
class GroundingOptions(FrameOptions):
    """Measure whether the agent can point at what it is asked for."""

    paths: Paths = ALL_PATHS
    edges: Edges = None
    viable: Viable = DEFAULT_VIABLE

    def result_settings(self) -> dict[str, Any]:
        return {"viable": self.viable, "by": self.by}
