"""A finished run of the transform suite."""

from collections.abc import Iterable

from screengauge.reports.wording import (
    agent_lines,
)
from screengauge.results import Checks


class TransformsResult(Checks):
    row_noun = "configuration"
    purpose = "In each configuration of displays, a pixel of a captured image had to lead to that very pixel."

    def subject_lines(self) -> Iterable[str]:
        return agent_lines(self.header) if self.header.agent else ["The built-in transform"]
