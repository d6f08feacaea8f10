"""Put an agent through every call of the protocol, on drawn frames. Whether it is right is not judged."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.displays import Geometry, Monitor, Rectangle
from screengauge.errors import CallError, WorkerError, describe
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.geometry import FrameBox
from screengauge.protocol import PATHS, Answer, Frame, GroundingPath, Mark, Perception
from screengauge.runs.header import stack_of
from screengauge.turns import Turn

ProtocolCheck = tuple[Literal["ok", "FAIL", "note"], str]

_CALLS_IN_A_TRIAL = 4
_BUTTON = FrameBox(420, 280, 560, 330)
_SCREEN = Monitor((0, 0), (640, 360))
_WHOLE = Rectangle(_SCREEN.origin, _SCREEN.size)
_GEOMETRY = Geometry("x11", (_SCREEN,), _WHOLE, _WHOLE.size, _WHOLE, logical=False)
_DESCRIPTIONS = ("the red Quit button", 'a "quoted" caf\xe9, \u8a2d\u5b9a \U0001f600\nback\\slash')


class _Trials:
    """The trials, run in a worker so that an agent that hangs or exits fails only that trial."""

    def __init__(self, spec: AgentSpec, workspace: Workspace, lanes: int) -> None:
        self._agent = agent = spec.build(workspace)[0]
        self._trials: dict[str, Callable[[], object]] = {}
        if agent.transform is not None:
            self._trials["transform"] = partial(agent.transform, _GEOMETRY, np.array([[0.0, 0], [639, 359]]))
        if agent.perceive is not None:
            self._trials["perceive"] = partial(_try_perceive, agent)
        self._trials |= {path: partial(_try_path, agent, path) for path in agent.paths}
        if agent.act is not None:
            self._trials["act"] = partial(_try_act, agent)
        self._idle = not (self._trials or agent.tick)
        self._trials["close"] = agent.close
        for prefix, builder in zip(("", "[perception]: "), spec.builders, strict=False):
            self._trials |= {
                prefix + name: trial for name, trial in builder.protocol_checks(workspace).items()
            }

    def identity(self) -> tuple[list[ProtocolCheck], list[str]]:
        """Give what can be said with no trial, and the trials' names."""
        undeclared = (name for name in stack_of(self._agent.declared).undeclared if name != "provider")
        findings: list[ProtocolCheck] = [("note", f"{name} undeclared") for name in undeclared]
        findings += [("note", f"it lacks {path}") for path in PATHS if path not in self._agent.paths]
        if self._idle:
            findings.append(
                ("FAIL", "it has none of perceive, direct, marks, refine, act, tick and transform")
            )
        return findings, list(self._trials)

    def handle(self, name: str) -> Iterator[ProtocolCheck]:
        try:
            self._trials[name]()
        except Exception as error:
            yield "FAIL", f"{name}: {describe(error)}"
        else:
            yield "ok", name

    def close(self) -> None:
        pass


def check(spec: AgentSpec, workspace: Workspace) -> Iterator[ProtocolCheck]:
    """Yield the outcome of each trial of an agent, and notes on what it lacks."""
    with agent_pool(_Trials, spec, workspace, plan_for(spec, 1, 1), calls=_CALLS_IN_A_TRIAL) as pool:
        try:
            findings, trials = pool.identity()
            yield from [("ok", "start"), *findings]
            for job in chain.from_iterable(pool.run(trials)):
                yield job.items[0] if job.error is None else ("FAIL", f"{job.task}: {job.error}")
        except WorkerError as error:
            yield "FAIL", f"start: {error}"


def _frames() -> list[Frame]:
    """Draw one frame with a button, and a blank one of another size."""
    image = Image.new("RGB", (640, 360), (30, 34, 40))
    draw = ImageDraw.Draw(image)
    draw.rectangle(_BUTTON, (200, 30, 30), "white", 2)
    draw.text(_BUTTON.centre, "Quit", "white", ImageFont.load_default(26), anchor="mm")
    return [Frame(np.asarray(image)), Frame(np.asarray(Image.new("RGB", (333, 251))))]


def _try_perceive(agent: LoadedAgent) -> None:
    assert agent.perceive is not None
    for frame in _frames():
        for mark in agent.perceive(frame).marks:
            if mark.box.clipped(frame.size).empty:
                raise CallError(
                    f"mark {mark.number}'s box {list(mark.box)} is outside the {frame.size} frame"
                )


def _try_path(agent: LoadedAgent, path: GroundingPath) -> None:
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


def _try_act(agent: LoadedAgent) -> None:
    assert agent.act is not None
    observation = Perception((Mark(7, _BUTTON, _BUTTON.centre, "button", "Quit"),))
    for goal in _DESCRIPTIONS:
        agent.begin(goal, 0)
        agent.act(Turn(0, 0, _frames()[:1], observation, ()))
