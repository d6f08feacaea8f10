"""Each scenario's score, and its pass rate over trials."""

from statistics import fmean

import numpy as np
from msgspec import Struct

from screengauge.stats.intervals import rate_interval
from screengauge.stats.rates import Share
from screengauge.suites.scenarios.trials import Trial, by_scenario


class ScenarioSummary(Struct, frozen=True):
    trials: int
    score: float
    passes: Share
    """A trial is the unit, since its checks stand or fall together."""
    worker_s: float
    harness_s: float


def summarise_trials(trials: list[Trial]) -> dict[str, ScenarioSummary]:
    summaries = {}
    for name, own in by_scenario(trials).items():
        passed = np.array([trial.passed for trial in own], int)
        passes = Share(int(passed.sum()), *rate_interval(passed, np.ones_like(passed)))
        score, *seconds = (fmean(getattr(t, key) for t in own) for key in ("score", "worker_s", "harness_s"))
        summaries[name] = ScenarioSummary(len(own), score, passes, *seconds)
    return summaries
