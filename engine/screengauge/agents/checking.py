"""Put an agent through every call of the protocol, on drawn frames. Whether it is right is not judged."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screengauge.agents.assembly import AgentSpec
from screengauge.agents.command.agent import CommandAgent, CommandPart, DeclinedError
from screengauge.agents.command.messages import Response
from screengauge.agents.parts import Built, Workplace
from screengauge.contract import PATHS, Answer, Frame, GroundingPath, Mark, Perception
from screengauge.errors import CallError, describe
from screengauge.geometry import FrameBox

Finding = tuple[Literal["ok", "FAIL", "note"], str]

_BUTTON = FrameBox(420, 280, 560, 330)
_DESCRIPTIONS = ("the red Quit button", 'a "quoted" caf\xe9, \u8a2d\u5b9a \U0001f600\nback\\slash')


def check(spec: AgentSpec, workplace: Workplace) -> Iterator[Finding]:
    try:
        agent, _ = spec.build(workplace)
    except Exception as error:
        yield "FAIL", f"start: {describe(error)}"
        return
    yield "ok", "start"
    declared = agent.declared
    weights = [file for file in declared.models if file.role != "code"]
    for name, value in {
        "runtime": declared.runtime,
        "precision": declared.precision,
        "weights": weights,
    }.items():
        if not value:
            yield "note", f"{name} undeclared"
    if agent.perceive is None and not agent.paths:
        yield "FAIL", "it has none of perceive, direct, marks and refine"
    if agent.perceive is not None:
        yield _tried("perceive", partial(_perceives, agent))
    for path in PATHS:
        yield (
            _tried(path, partial(_answers, agent, path))
            if path in agent.paths
            else ("note", f"it lacks {path}")
        )
    agent.close()
    for part in (spec.grounder, spec.perceiver):
        if isinstance(part, CommandPart):
            yield _tried("an unknown method gets an error", partial(_declines, part, workplace))
            yield _tried("it exits when its input ends", partial(_exits, part, workplace))


def _tried(name: str, trial: Callable[[], None]) -> Finding:
    try:
        trial()
    except Exception as error:
        return "FAIL", f"{name}: {describe(error)}"
    return "ok", name


def _frames() -> list[Frame]:
    """One with a button, and a blank one of another size."""
    image = Image.new("RGB", (640, 360), (30, 34, 40))
    draw = ImageDraw.Draw(image)
    draw.rectangle(_BUTTON, (200, 30, 30), "white", 2)
    draw.text(_BUTTON.centre, "Quit", "white", ImageFont.load_default(26), anchor="mm")
    return [Frame(np.asarray(image)), Frame(np.asarray(Image.new("RGB", (333, 251))))]


def _perceives(agent: Built) -> None:
    assert agent.perceive is not None
    for frame in _frames():
        for mark in agent.perceive(frame).marks:
            if mark.box.clipped(frame.size).empty:
                raise CallError(
                    f"mark {mark.number}'s box {list(mark.box)} is outside the {frame.size} frame"
                )


def _answers(agent: Built, path: GroundingPath) -> None:
    perceptions = Perception((Mark(7, _BUTTON, _BUTTON.centre, "button", "Quit"),)), Perception(())
    for frame, perception in zip(_frames(), perceptions, strict=True):
        for description in _DESCRIPTIONS:
            answer: Answer = (
                agent.marks(frame, perception, description).as_answer(perception)
                if path == "marks" and agent.marks
                else getattr(agent, path)(frame, description)
            )
            if answer.unreadable or not all(map(math.isfinite, answer.point or ())):
                offered = [mark.number for mark in perception.marks]
                wanted = f"one of the marks {offered}" if path == "marks" else "a finite point"
                raise CallError(f"expected {wanted} or an abstention, and the reply was {answer.reply!r}")


def _declines(part: CommandPart, workplace: Workplace) -> None:
    agent = CommandAgent(part, workplace)
    try:
        agent.ask("no-such-method", Response)
    except DeclinedError:
        return
    finally:
        agent.close()
    raise CallError('expected {"id": ..., "error": "..."}')


def _exits(part: CommandPart, workplace: Workplace) -> None:
    if (status := CommandAgent(part, workplace).close()) != 0:
        raise CallError("it had to be killed" if status is None else f"its exit status was {status}")
