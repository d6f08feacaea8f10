"""The distribution of failures' causes over sessions. Its fields are the keys of ``blame --json``."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from screengauge.sessions.reading import Recording
from screengauge.stats.blame_rules import CAUSES, Cause, Failure, failures
from screengauge.stats.intervals import rate_interval
from screengauge.stats.rates import Share


class Blame(Struct, frozen=True):
    sessions: int
    ticks: int
    labelled_ticks: int
    """The ticks at which a label, or the game's own state, says what was right."""
    causes: dict[Cause, Share]
    """Each cause's share of the failures. It is empty where nothing failed."""
    failures: list[Failure]


def blame_of(recordings: Mapping[str, Recording]) -> Blame:
    found, labelled = [], 0
    for name, recording in recordings.items():
        truths = recording.truths()
        labelled += sum(truth.actions is not None for truth in truths.values())
        found += failures(name, recording.ticks, truths)
    sizes, counts = Counter(f.session for f in found), Counter((f.session, f.cause) for f in found)
    causes = {}
    for cause in CAUSES if found else ():
        own = np.array([counts[session, cause] for session in sizes])
        causes[cause] = Share(int(own.sum()), *rate_interval(own, np.array(list(sizes.values()))))
    ticks = sum(len(each.ticks) for each in recordings.values())
    return Blame(len(recordings), ticks, labelled, causes, found)
