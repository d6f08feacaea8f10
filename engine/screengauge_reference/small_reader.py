"""Read a line with our own small reader, which also says how sure it is."""

from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screengauge_reference.inference import Model
from screengauge_reference.text_lines import Glyph

HEIGHT = 24
OTHER = "\ufffd"
"""What the reader says for a letter that it does not know: one with an accent, or of another script."""

_STEP = 4


class Reading(NamedTuple):
    glyphs: list[Glyph]
    certainties: NDArray[np.float32]
    """At even steps along the line, from 0 to 1: that no character there is wrong, missing or doubled."""

    @property
    def is_foreign(self) -> bool:
        """Whether it has several unknown letters, and so may have more that passed for known ones."""
        return sum(glyph.character == OTHER for glyph in self.glyphs) > 1


def normalised(grey: cv2.typing.MatLike) -> NDArray[np.float32]:
    """Scale a grey line to the reader's height, a mean of 0 and a deviation near 1."""
    width = max(round(grey.shape[1] * HEIGHT / grey.shape[0] / _STEP), 2) * _STEP
    method = cv2.INTER_AREA if len(grey) > HEIGHT else cv2.INTER_LINEAR
    line = np.asarray(cv2.resize(grey, (width, HEIGHT), interpolation=method), np.float32)
    mean, deviation = (float(each[0, 0]) for each in cv2.meanStdDev(line))
    return (line - mean) / (deviation + 2)


class SmallReader:
    """The network gives each character at a run of steps, and a blank between two that are the same."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._characters = ["", *model.metadata["character"].split("\n")]
        # A doubt between "c" and "C", or about a space, is no reason for a second reading.
        folded = [character.lower().strip() for character in self._characters]
        self._folding = np.eye(len(folded), dtype=np.float32)[[folded.index(each) for each in folded]]
        self._space = self._characters.index(" ")

    def read(self, pixels: NDArray[np.uint8]) -> Reading:
        line = normalised(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        probabilities = self.model.run(line[None, None])[0][0]
        folded, codes = probabilities @ self._folding, probabilities.argmax(axis=1)
        runs = _runs(folded.argmax(axis=1).tolist())
        certainties = _unrivalled(folded, runs)
        strengths, pitch = folded.max(axis=1).tolist(), pixels.shape[1] / len(codes)
        spaces, glyphs = ((np.flatnonzero(codes == self._space) + 0.5) * pitch).tolist(), list[Glyph]()
        for _, start, stop in runs:
            if glyphs and (gap := [x for x in spaces if glyphs[-1].x < x < start * pitch]):
                glyphs.append(Glyph(" ", 1.0, fmean(gap)))
            step = max(range(start, stop), key=strengths.__getitem__)
            glyphs.append(Glyph(self._characters[codes[step]], strengths[step], (start + stop) / 2 * pitch))
            certainties[step] = (
                0 if glyphs[-1].character == OTHER else min(certainties[step], strengths[step])
            )
        return Reading(glyphs, certainties)


class _Run(NamedTuple):
    kind: int
    start: int
    stop: int


def _runs(kinds: list[int]) -> list[_Run]:
    """List the runs of steps that give one character."""
    runs, start = [], 0
    for kind, steps in groupby(kinds):
        stop = start + len(list(steps))
        if kind:
            runs.append(_Run(kind, start, stop))
        start = stop
    return runs


def _unrivalled(probabilities: NDArray[np.float32], runs: list[_Run]) -> NDArray[np.float32]:
    """Give, at each step, the probability that no character is missing there or is another."""
    rivals = probabilities.copy()
    rivals[:, 0] = 0
    edged = [_Run(0, 0, 0), *runs, _Run(0, len(rivals), len(rivals))]
    for before, run, after in zip(edged, runs, edged[2:], strict=False):
        # Where a character ends does not matter, so it is no rival within its neighbours' runs.
        rivals[before.start : after.stop, run.kind] = 0
        if run.stop - run.start > 2:  # A blank within a run would make it two.
            rivals[run.start + 1 : run.stop - 1, 0] = probabilities[run.start + 1 : run.stop - 1, 0]
        if run.kind == before.kind:  # With no blank between them, two would be one.
            rivals[before.stop, 0] = 1 - probabilities[before.stop : run.start, 0].max()
    return np.asarray(1 - rivals.max(axis=1))
