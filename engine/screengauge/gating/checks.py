"""A finished run whose verdicts are absolute, with all that its folder holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl
from msgspec import structs

from screengauge.errors import UsageError
from screengauge.gating.judgement import Judgement
from screengauge.gating.sides import run_to_judge, side_of
from screengauge.gating.verdict import judge_absolutely
from screengauge.runs.folder import Run
from screengauge.runs.header import Header
from screengauge.suites.latency.summary import LatencySummary, summarise_timing
from screengauge.suites.latency.timing import Timing, read_timing
from screengauge.suites.profile.summary import Profile, read_profile
from screengauge.suites.replay.replays import Replayed, read_replays
from screengauge.suites.scenarios.summary import summarise_trials
from screengauge.suites.scenarios.trials import Trial, read_trials


@dataclass(frozen=True)
class Checks:
    header: Header
    rows: pl.DataFrame
    timing: Timing | None = None
    profile: Profile | None = None
    replays: list[Replayed] | None = None
    scenarios: list[Trial] | None = None

    @cached_property
    def judgement(self) -> Judgement:
        """What the gate says of it."""
        return judge_absolutely(side_of("", Run(self.header, self.rows)), 0)

    @cached_property
    def latency(self) -> LatencySummary | None:
        return summarise_timing(self.timing) if self.timing else None

    def to_json(self) -> bytes:
        fields: dict[str, object] = {}
        if self.profile is None:
            fields = {"verdict": self.judgement.verdict, "checks": self.judgement.checks}
        for part in filter(None, (self.latency, self.profile)):
            fields |= structs.asdict(part)
        if self.replays is not None:
            fields["sessions"] = {each.name: each.summary() for each in self.replays}
        if self.scenarios is not None:
            fields |= {"scenarios": summarise_trials(self.scenarios), "trials": self.scenarios}
        return msgspec.json.encode(fields | {"header": self.header})


def open_checks(run: str | Path) -> Checks:
    """A finished run of any suite but grounding and perception."""
    finished = run_to_judge(folder := Path(run))
    if not finished.header.absolute:
        raise UsageError(f"{run} is a {finished.header.suite} run, which has rates; use open_result")
    timing = read_timing(folder) if finished.header.suite in ("latency", "profile") else None
    profile = read_profile(folder) if finished.header.suite == "profile" else None
    replays = read_replays(folder) if finished.header.suite == "replay" else None
    trials = read_trials(folder) if finished.header.suite == "scenarios" else None
    return Checks(finished.header, finished.rows, timing, profile, replays, trials)
