"""The options of ``screengauge run perception``."""

from dataclasses import dataclass

from screengauge.suites.options import (
    FrameOptions,
)


@dataclass
class PerceptionOptions(FrameOptions):
    """Measure whether the agent sees the text and the elements that are there."""
