"""What a profile adds to a timing. Its fields are among the keys of ``profile --json``."""

from pathlib import Path

import polars as pl
from msgspec import Struct

from screengauge.phases import Operator
from screengauge.runs.attachments import read_stored
from screengauge.stats.paired import Difference
from screengauge.suites.latency.timing import SideName
from screengauge.suites.perception.summary import Estimates

_MOST_FRAMES = 5


class SlowFrame(Struct, frozen=True):
    frame: str
    ms: float
    against_ms: float | None
    costliest_phase: str | None


class Profile(Struct, frozen=True):
    accuracy: dict[SideName, Estimates]
    changes: dict[str, Difference]
    """The agent's accuracy minus the other's, paired."""
    cause: dict[str, str]
    slowest_frames: list[SlowFrame]
    operators: dict[SideName, tuple[Operator, ...]]


def slowest_frames(samples: pl.DataFrame) -> list[SlowFrame]:
    medians = (
        samples.group_by("side", "frame", "phase").agg(pl.col("ms").median()).sort("ms", descending=True)
    )
    slowest = []
    for frame, ms in (
        medians.filter(side="agent", phase="perceive").select("frame", "ms").head(_MOST_FRAMES).rows()
    ):
        here = medians.filter(frame=frame)
        other = here.filter(side="against", phase="perceive")["ms"]
        phases = here.filter(pl.col("phase") != "perceive", side="agent")["phase"].str.strip_prefix(
            "perceive."
        )
        slowest.append(SlowFrame(frame, ms, next(iter(other), None), next(iter(phases), None)))
    return slowest


def read_profile(run: Path) -> Profile:
    return read_stored(run / "profile.json", Profile, "profile again")
