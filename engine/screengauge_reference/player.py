"""The reference agent's pursuit of a goal: one click a tick, drawn by seed from its model's odds.

A goal is steps with semicolons between them. A step describes what to click, and with ``until "TEXT"`` is
repeated until the screen shows that text.
"""

import json
import random
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from screengauge.protocol import Frame, Mark, Perception
from screengauge.turns import Action, Decision, Turn
from screengauge_reference.scene import Scores

_TOP_K, _TRIES, _MOST_REPEATS = 5, 3, 8
_MOST_HISTORY, _KEPT_HISTORY = 5, 2
_UNTIL = re.compile(r'(?P<target>.+?)\s+until\s+"(?P<text>[^"]+)"', re.IGNORECASE | re.DOTALL)


class _Step(NamedTuple):
    words: str
    target: str
    until: str | None


class _Click(NamedTuple):
    step: str
    mark: Mark
    verification: str = ""

    def __str__(self) -> str:
        return f"{self.step}: clicked {_described(self.mark)}: {self.verification}"


class Player:
    def __init__(self, score: Callable[[Frame, Perception, str], Scores], temperature: float) -> None:
        self._score, self._temperature = score, temperature
        self.begin("", 0)

    def begin(self, goal: str, seed: int) -> None:
        self._goal, self._seed, self._summary = goal, seed, ""
        self._steps = [_step(words.strip()) for words in goal.split(";") if words.strip()]
        self._history: list[_Click] = []
        self._tried: list[_Click] = []
        """For the step at hand."""
        self._last: _Click | None = None

    def act(self, turn: Turn) -> Decision:
        self._record_outcome(turn)
        if not self._steps:
            return Decision(done=True)
        step, refuted = (
            self._steps[0],
            [click.mark for click in self._tried if click.verification == "refuted"],
        )
        marks = [mark for mark in turn.observation.marks if all(mark.box != old.box for old in refuted)]
        if not marks or len(refuted) >= _TRIES or len(self._tried) >= _MOST_REPEATS:
            return Decision(step=step.words, done=True)
        if len(self._history) >= _MOST_HISTORY:
            self._compact(turn)
        lines = [f"Goal: {self._goal}", f"So far: {self._summary}", *map(str, self._history)]
        lines += [f"Which mark is: {step.target}", *(f"{mark.number} {_described(mark)}" for mark in marks)]
        sampling = {"top_k": _TOP_K, "temperature": self._temperature}
        odds = json.loads(turn.ask("\n".join(lines), lambda: self._odds(turn, marks, step), **sampling))
        [number] = random.Random(f"{self._seed} {turn.tick}").choices(list(odds), list(odds.values()))
        mark = next(mark for mark in marks if mark.number == int(number))
        self._last = _Click(step.target, mark)
        return Decision((Action("click", mark.click, target=step.target, mark=mark.number),), step.words)

    def _record_outcome(self, turn: Turn) -> None:
        if self._last:
            click = self._last._replace(verification=next(iter(turn.verifications), "refuted"))
            self._last = None
            self._history.append(click)
            self._tried.append(click)
            if click.verification != "refuted" and self._steps[0].until is None:
                self._next_step()
        while self._steps and _shows(turn.observation, self._steps[0].until):
            self._next_step()

    def _next_step(self) -> None:
        self._steps, self._tried = self._steps[1:], []

    def _compact(self, turn: Turn) -> None:
        old, self._history = self._history[:-_KEPT_HISTORY], self._history[-_KEPT_HISTORY:]
        worked = dict.fromkeys(click.step for click in old if click.verification != "refuted")
        prompt = "\n".join(["Which steps are done?", self._summary, *map(str, old)])
        self._summary = turn.compact(prompt, lambda: "; ".join(filter(None, [self._summary, *worked])))

    def _odds(self, turn: Turn, offered: list[Mark], step: _Step) -> str:
        """Make the model's reply: the likeliest marks, with their probabilities."""
        numbers = [mark.number for mark in turn.observation.marks]
        # The last bits vary with the number of threads, and would break ties one way or the other.
        rounded = self._score(turn.frame, turn.observation, step.target).round(4)
        scores = dict(zip(numbers, rounded, strict=True))
        best = sorted((mark.number for mark in offered), key=lambda number: -scores[number])[:_TOP_K]
        weights = np.exp([(scores[number] - scores[best[0]]) / self._temperature for number in best])
        return json.dumps(dict(zip(best, (weights / weights.sum()).round(2).tolist(), strict=True)))


def _step(words: str) -> _Step:
    found = _UNTIL.fullmatch(words)
    return _Step(words, found["target"], found["text"]) if found else _Step(words, words, None)


def _shows(observation: Perception, text: str | None) -> bool:
    pattern = text and re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)
    return bool(pattern and any(pattern.search(line.text) for line in observation.texts))


def _described(mark: Mark) -> str:
    name = f"{mark.role} {mark.text!r}" if mark.text else mark.role
    return f"{name} at {[round(side) for side in mark.box]}"
