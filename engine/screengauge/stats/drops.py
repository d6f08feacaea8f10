"""Whether a rate dropped by more than a rerun would show. docs/statistics.md has the tests in words.

Each test is monotone: it rests on changes that a further loss can only lower, and on nothing else of the
later run. A test that estimated a variance from those changes would let a concentrated loss hide itself.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from screengauge.stats.intervals import TAIL, wilson_high
from screengauge.stats.sign_flip import is_clearly_negative

_STEPS = 60
"""The steps a hit to which changes are rounded, which is exact for up to six trials."""
_MARGIN_STEPS = 200
_FRAMES_LOST_BY_CHANCE = 0.05
"""The most that a rerun is taken to lose of whole frames, where there are too few to show it."""
FEWEST_SUSPECT_FRAMES = 3
_SHARE_BY_SIZE = 0.625
"""The share of a tail that the test of the changes' sizes gets. The test of their signs gets the rest."""


@dataclass(frozen=True)
class Drop:
    """The changes of some pairs of one path, in hits."""

    changes: NDArray[np.float64]
    hits_before: NDArray[np.float64]
    sizes: NDArray[np.float64]
    """Each pair's number of rows in the baseline, for a trial."""
    frames: NDArray[np.intp]
    sessions: NDArray[np.intp]

    @classmethod
    def of(cls, pairs: pl.DataFrame, *, excuse_errors: bool = False, rate: float | None = None) -> Self:
        """Take the changes of ``pairs``. An error of the baseline counts as no change.

        With ``excuse_errors`` so does one of the later run, which is otherwise a miss. ``rate`` is the
        baseline's, where ``pairs`` are too few to show it.
        """
        before, after = pl.col("even_before"), pl.col("even_after")
        if excuse_errors:
            after = after + pl.col("errors_after") * before
        # Where totals differ, as precision's do, an added row is expected to hit at the earlier rate.
        shown = (pl.col("right_before").sum() / pl.col("total_before").sum()).fill_nan(0)
        expected = (shown if rate is None else rate) * (pl.col("total_after") - pl.col("total_before"))
        table = pairs.select(
            change=after * (1 - pl.col("errors_before")) - before - expected,
            before=before,
            size="total_before",
            frame=pl.col("frame_number").rank("dense") - 1,
            session=pl.col("session_number").rank("dense") - 1,
        )
        changes, hits_before, sizes, frames, sessions = (column.to_numpy() for column in table)
        return cls(changes, hits_before, sizes, frames.astype(np.intp), sessions.astype(np.intp))

    @cached_property
    def by_frame(self) -> NDArray[np.int64]:
        """Each frame's net change, in steps."""
        return _rounded(np.bincount(self.frames, self.changes), _STEPS)

    def is_clear(self, tail: float) -> bool:
        """Say whether the drop is one that a rerun would show at most ``tail`` of the time."""
        if self.by_frame.sum() >= 0:
            return False
        # Sizes show a deep loss in a few frames. Signs show one that whole frames' flips would drown.
        return (
            is_clearly_negative(self.by_frame, tail * _SHARE_BY_SIZE)
            or is_clearly_negative(np.sign(self.by_frame), tail * (1 - _SHARE_BY_SIZE))
            or self._is_collapse(tail)
        )

    def is_suspect(self, tail: float) -> bool:
        """Say whether a few frames lost what would be a clear drop if it were scattered, and none gained."""
        if (self.by_frame > 0).any() or (self.by_frame < 0).sum() < FEWEST_SUSPECT_FRAMES:
            return False
        return is_clearly_negative(_rounded(self.changes, _STEPS), tail)

    def is_wipe_out(self, fewest_hits: int) -> bool:
        """Say whether over three quarters are gone of at least so many hits, which lay in several frames."""
        hits, frames = self.hits_before.sum(), np.count_nonzero(np.bincount(self.frames, self.hits_before))
        return bool(hits >= fewest_hits and frames > 1 and -self.changes.sum() > 0.75 * hits)

    def rules_out(self, margin: float) -> bool:
        """Say whether a drop of ``margin`` or more is ruled out."""
        if not (targets := float(self.sizes.sum())) or self.sessions.max() == 0:
            return False
        mean = float(self.changes.sum()) / targets
        # However well they agree, a few dozen targets cannot rule out a change that would touch one or two.
        if max(mean, 0) - wilson_high(max(-mean, 0), targets, TAIL) < -margin:
            return False
        shortfalls = -(self.changes + margin * self.sizes)
        for clusters in (self.frames, self.sessions):
            sums = np.bincount(clusters, shortfalls)
            steps = _rounded(sums, _MARGIN_STEPS / math.sqrt(targets / len(sums)))
            # Under six clusters can never reach the tail, so then each one must be within the margin.
            if not ((sums < 0).all() or is_clearly_negative(steps, TAIL)):
                return False
        return True

    def _is_collapse(self, tail: float) -> bool:
        """Say whether most hits are gone, in too many frames for whole frames' flips to explain."""
        if 2 * self.changes.sum() >= -self.hits_before.sum():
            return False
        lost = int((2 * self.by_frame < -_STEPS * np.bincount(self.frames, self.hits_before)).sum())
        by_chance = scipy.special.bdtrc(lost - 1, len(self.by_frame), _FRAMES_LOST_BY_CHANCE)
        return bool(by_chance <= tail) and is_clearly_negative(_rounded(self.changes, _STEPS), tail)


def _rounded(values: NDArray[np.floating] | NDArray[np.intp], steps: float) -> NDArray[np.int64]:
    return np.rint(values * steps).astype(np.int64)
