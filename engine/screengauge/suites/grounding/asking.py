"""The worker's side of the suite. A worker is sent an image and descriptions; the boxes stay behind."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screengauge.contract import AgentSpec, Answer, Declaration, Frame, GroundingPath, Perception
from screengauge.errors import ImageError, describe
from screengauge.geometry import FramePoint
from screengauge.images import read_image


@dataclass(frozen=True)
class Questions:
    frame: str
    image: Path
    image_sha256: str
    descriptions: tuple[str, ...]
    paths: tuple[GroundingPath, ...]


@dataclass(frozen=True)
class Perceived:
    clicks: tuple[FramePoint, ...]


@dataclass(frozen=True)
class Response:
    index: int
    """Into ``Questions.descriptions``."""
    path: GroundingPath
    answer: Answer
    fault: Literal["bad_reply", "error"] | None = None


class Asker:
    def __init__(self, spec: AgentSpec) -> None:
        self._agent = spec.build()

    def identity(self) -> Declaration:
        return self._agent.declare()

    def handle(self, task: Questions) -> Iterator[Perceived | Response]:
        image = read_image(task.image)
        if image.sha256 != task.image_sha256:
            raise ImageError(f"image {task.image} changed during the run")
        image.pixels.flags.writeable = False
        frame = Frame(image.pixels)
        perception, failure = Perception(()), None
        if task.paths != ("direct",):
            try:
                perception = self._agent.perceive(frame)
                yield Perceived(tuple(mark.click for mark in perception.marks))
            except Exception as error:
                failure = Answer(None, describe(error))
        for path in task.paths:
            for index, description in enumerate(task.descriptions):
                if failure and path != "direct":
                    yield Response(index, path, failure, "error")
                    continue
                try:
                    answer, readable = self._ask(path, frame, perception, description)
                    yield Response(index, path, answer, None if readable else "bad_reply")
                except Exception as error:
                    yield Response(index, path, Answer(None, describe(error)), "error")

    def _ask(
        self, path: GroundingPath, frame: Frame, perception: Perception, description: str
    ) -> tuple[Answer, bool]:
        """The answer, and whether it is one: a finite point, a mark that exists, or an abstention."""
        if path == "marks":
            choice = self._agent.marks(frame, perception, description)
            click = next((mark.click for mark in perception.marks if mark.number == choice.mark), None)
            answer, readable = Answer(click, choice.reply), click is not None or choice.mark is None
        else:
            ask = self._agent.direct if path == "direct" else self._agent.refine
            answer, readable = ask(frame, description), True
        if answer.point is not None and not all(map(math.isfinite, answer.point)):
            return Answer(None, answer.reply, answer.offered), False
        return answer, readable
