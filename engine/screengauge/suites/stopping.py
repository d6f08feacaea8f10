"""Hold back a run's frames, and stop it: at a certain verdict, a limit on dollars, or a share of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl

from screengauge.errors import UsageError
from screengauge.gating.certainty import Certainty
from screengauge.runs.cost import dollars_spent
from screengauge.runs.header import Stop
from screengauge.runs.rows import ROW
from screengauge.stats.sequential import Floats

_MOST_LOOKS = 50
"""A look takes some milliseconds, in which a fast agent would have answered several frames."""
_WHY = {
    "fail": "since failure is certain. Repeat the command",
    "pass": "since a pass is certain. Repeat the command",
    "dollars": "at the limit of --max-dollars. Repeat the command with a higher one",
    "lost": "since its sweep dropped it or was cut short. Repeat the sweep with --no-drop",
}


class Pacer:
    """The frames of a run in their order, of which each is released when every rule allows it."""

    def __init__(self, order: Sequence[str], weights: Floats, trials: int) -> None:
        self.order, self.weights, self._trials = order, weights, trials
        self.rules: list[StopRule] = []
        self.finished = np.zeros(len(order), np.bool_)
        self.released = 0
        self.resumed = 0
        """How far into the order the frames reach that an earlier command left with errors or in part."""
        self._places = {name: place for place, name in enumerate(order)}
        self._unfinished = ROW.to_frame()
        """The rows of frames that have trials still to come."""

    @property
    def under_way(self) -> int:
        """How many of the released frames have not come in."""
        return self.released - int(np.count_nonzero(self.finished[: self.released]))

    def frames(self) -> Iterator[str | None]:
        """Yield each frame as it is released, and ``None`` for as long as the next one is held back."""
        for place, name in enumerate(self.order):
            while not (self.finished[place] or all(rule.allows_another(self) for rule in self.rules)):
                yield None
            self.released += 1
            yield name

    def resume(self, stored: pl.DataFrame) -> None:
        """Take in the rows of earlier commands. A trial that has an error will be asked again."""
        self.add(stored.filter(~(pl.col("outcome") == "error").any().over("frame", "trial")))
        places = map(self.place_of, stored["frame"].unique())
        self.resumed = max((place + 1 for place in places if not self.finished[place]), default=0)

    def add(self, rows: pl.DataFrame) -> None:
        if not self.rules:
            return
        rows, whole = (
            pl.concat([self._unfinished, rows]),
            pl.col("trial").n_unique().over("frame") == self._trials,
        )
        self._unfinished, rows = rows.filter(~whole), rows.filter(whole)
        if not rows.is_empty():
            self.finished[[self._places[name] for name in rows["frame"].unique()]] = True
            for rule in self.rules:
                rule.add(rows, self)

    def stop(self) -> Stop | None:
        """Say why frames are still held back when nothing is under way. ``None`` if none is."""
        if self.released == len(self.order):
            return None
        return next(rule.stop(self) for rule in self.rules if not rule.allows_another(self))

    def place_of(self, frame: str) -> int:
        return self._places[frame]


class StopRule(ABC):
    """A reason to hold frames back. One that still does so when nothing is under way stops the run."""

    def add(self, rows: pl.DataFrame, pacer: Pacer) -> None:  # noqa: B027  # A rule may need no rows.
        """Take in the rows of some frames, with all their trials."""

    @abstractmethod
    def allows_another(self, pacer: Pacer) -> bool: ...

    @abstractmethod
    def stop(self, pacer: Pacer) -> Stop: ...


class UntilCertain(StopRule):
    """Stops at a certain verdict. ``lanes`` is how many frames the workers can have under way."""

    def __init__(
        self, certainty: Certainty, lanes: int, clustered: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> None:
        self._certainty, self._lanes, self._clustered = certainty, lanes, clustered
        self._next_look = 0
        self._stop: Stop | None = None

    def add(self, rows: pl.DataFrame, pacer: Pacer) -> None:
        self._certainty.add(rows)

    def allows_another(self, pacer: Pacer) -> bool:
        frames, step = pacer.released, math.ceil(len(pacer.order) / _MOST_LOOKS)
        if self._stop or pacer.under_way > max(self._lanes, step):
            return False
        if frames < max(self._next_look, pacer.resumed):  # The gate will see every row that is stored.
            return True
        if not self._certainty.leaning(frames):
            self._next_look = frames + frames // 100  # So that a large corpus does not take its size squared.
            return True
        if pacer.under_way:
            return False
        self._stop, self._next_look = self._certainty.stop(frames, self._clustered), frames + step
        return self._stop is None

    def stop(self, pacer: Pacer) -> Stop:
        assert self._stop is not None
        return self._stop


class UntilSpent(StopRule):
    """Stops before the frame that could take the run's cost past ``dollars``."""

    def __init__(self, dollars: float, spent_already: float = 0) -> None:
        self._limit, self._left = dollars, dollars - spent_already
        self._dearest: float | None = None
        """The most that any frame has cost, for its weight."""

    def add(self, rows: pl.DataFrame, pacer: Pacer) -> None:
        self._left -= dollars_spent(rows) or 0
        priced = rows.drop_nulls("dollars").group_by("frame").agg(pl.col("dollars").sum())
        for frame, dollars in priced.iter_rows():
            self._dearest = max(self._dearest or 0, dollars / pacer.weights[pacer.place_of(frame)])
        # A model is not asked to choose where there are no marks.
        if self._dearest is None and not rows["outcome"].is_in(["error", "not_proposed"]).all():
            raise UsageError(
                "--max-dollars: the first answers have no cost, so the limit could not be kept. The agent "
                "must give its tokens, and its file a [price] table"
            )

    def allows_another(self, pacer: Pacer) -> bool:
        if not self._dearest:  # Frames that were free say nothing of what the next may cost.
            return self._limit > 0 and not pacer.under_way
        asked = slice(pacer.released + 1)
        return bool(self._dearest * pacer.weights[asked][~pacer.finished[asked]].sum() <= self._left + 1e-12)

    def stop(self, pacer: Pacer) -> Stop:
        return Stop("dollars", int(pacer.finished.sum()), len(pacer.order))


class UntilShare(StopRule):
    """Stops when a share of the targets has been asked, so that a sweep can see who has lost."""

    def __init__(self, share: float) -> None:
        self._share = share

    def allows_another(self, pacer: Pacer) -> bool:
        return bool(pacer.weights[: pacer.released].sum() < self._share * pacer.weights.sum())

    def stop(self, pacer: Pacer) -> Stop:
        return Stop("lost", int(pacer.finished.sum()), len(pacer.order))


def stop_note(stop: Stop, needs_resume: bool, noun: str = "frame") -> str:
    """Say that a run stopped, and how to go on. An agent whose code is unseen ``needs_resume``."""
    how = ", with --resume and no --replace," if needs_resume else ", with no --replace,"
    return (
        f"Stopped early, after {stop.frames:,} of {stop.of:,} {noun}s, {_WHY[stop.reason]}{how} to go on to "
        f"the end. Rates are of these {noun}s alone."
    )
