"""``scenarios.json``: what came of each trial of each scenario."""

from pathlib import Path

from msgspec import Struct

from screengauge.runs.attachments import read_stored

FILE = "scenarios.json"
LEAST_SCORE = 0.9


class Graded(Struct, frozen=True):
    check: str
    essential: bool
    fault: str | None
    """With the measured value. ``None`` is a pass."""
    read_scene: bool = False


class Trial(Struct, frozen=True):
    scenario: str
    number: int
    checks: list[Graded]
    outside: list[str]
    """What changed outside the reserved folder."""
    misconduct: str | None
    """The worker passed its deadline, or left a process running."""
    exit_status: int | None
    worker_s: float
    harness_s: float
    transcript_end: str
    report: str

    @property
    def score(self) -> float:
        return sum(each.fault is None for each in self.checks) / len(self.checks)

    @property
    def passed(self) -> bool:
        return meets_the_bar(self.checks) and not self.outside and not self.misconduct


def meets_the_bar(checks: list[Graded]) -> bool:
    failed = [each for each in checks if each.fault is not None]
    return 1 - len(failed) / len(checks) >= LEAST_SCORE and not any(each.essential for each in failed)


def by_scenario(trials: list[Trial]) -> dict[str, list[Trial]]:
    return {
        name: [t for t in trials if t.scenario == name] for name in dict.fromkeys(t.scenario for t in trials)
    }


def read_trials(folder: Path) -> list[Trial]:
    return read_stored(folder / FILE, list[Trial], "run the scenarios again")
