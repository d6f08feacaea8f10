"""A pyperf worker process that holds one agent. It makes a call only when told, so two can take turns."""

import io
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec
import numpy as np
import pyperf

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.errors import AgentError, describe
from screengauge.images import StoredFrame
from screengauge.phases import HARNESS, recording
from screengauge.protocol import Answer, Choice, Frame, Perception
from screengauge.suites.latency import messages
from screengauge.suites.latency.messages import Done, Failed, Ready, Series, Start, Step, Timed
from screengauge.suites.latency.operators import OperatorWatch

MAX_PHASES = 200
_MOST_TRACED_SPANS = 1000
_STAMP_BITS = 24


class _Worker:
    def __init__(self) -> None:
        # The agent and pyperf may print, or read, as they like.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._reply: messages.Reply | None = None
        self._operators: OperatorWatch | None = None

    def serve(self) -> None:
        try:
            start = self._next()
            self._build(start)
            while isinstance(request := self._next(), Series | Step):
                self._series(request) if isinstance(request, Series) else self._step(request)
            self._reply = Done(self._operators.costs() if self._operators else ())
            self._agent.close()
        except (Exception, SystemExit) as error:
            self._reply = Failed(describe(error))
        self._next()

    def _next(self) -> Any:
        """A reply waits until now, so that all our work is over before the other side's call begins."""
        if self._reply is not None:
            self._replies.write(msgspec.json.encode(self._reply) + b"\n")
            self._replies.flush()
        if not (line := self._requests.readline()):
            os._exit(0)  # Tearing down an inference runtime is slow.
        return msgspec.json.decode(line, type=messages.Request)

    def _build(self, start: Start) -> None:
        if start.version != messages.VERSION:
            raise AgentError("that commit's screengauge times agents in another way; choose a later commit")
        self._operators = OperatorWatch(Path(start.scratch)) if start.operators else None
        file = read_agent(cloudpickle.loads(start.agent))
        spec = file.perception(_log) if start.perception_only else file.prepare(_log)
        self._agent: LoadedAgent = spec.build(
            Workspace(Path(start.scratch), Path(start.log), start.timeout_s)
        )[0]
        self._runner = pyperf.Runner()
        self._runner.parse_args(["--worker", "--loops=1", "--warmups=1", "--values=1", "--quiet"])
        calls = tuple(name for name in ("tick", "perceive") if getattr(self._agent, name)) + self._agent.paths
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        modules = [name for name in files if isinstance(name, str)]
        self._reply = Ready(calls, self._agent.declared, self._agent.perception_declared, modules)

    def _series(self, series: Series) -> None:
        self._reply = Done()
        self._runner.args.warmups, self._runner.args.values = series.warmups, series.values
        bench = self._runner.bench_time_func(series.call, lambda loops: self._step(self._next()) / 1000)
        bench.dump(text := io.StringIO())
        assert isinstance(self._reply, Timed)
        self._reply.pyperf = text.getvalue()

    def _step(self, step: Step) -> float:
        call = self._bound(step)
        with recording() as spans:
            cpu_ns, started_ns = time.process_time_ns(), time.perf_counter_ns()
            result = call()
            ended_ns, cpu_ns = time.perf_counter_ns(), time.process_time_ns() - cpu_ns
        if self._operators:
            self._operators.note(spans)
        phases: dict[str, float] = defaultdict(float)
        for name, began_ns, over_ns in spans:
            phases[" ".join(str(name).split())[:100] or "(unnamed)"] += (over_ns - began_ns) / 1e6
        if len(phases) > MAX_PHASES:
            raise AgentError(f"one call named {len(phases):,} phases; the limit is {MAX_PHASES}")
        ours_ms = phases.pop(HARNESS, 0.0)
        ms = max((ended_ns - started_ns) / 1e6 - ours_ms, 1e-6)
        traced = [
            (step.call, started_ns, ended_ns),
            *((str(s[0]), *s[1:]) for s in spans[:_MOST_TRACED_SPANS]),
        ]
        perception = result if step.call == "perceive" and isinstance(result, Perception) else None
        unreadable = result.reply[:200] if isinstance(result, Answer | Choice) and result.unreadable else None
        cpu_ms = max(cpu_ns / 1e6 - ours_ms, 0)
        answered = None if step.call == "tick" else _found_something(result)
        self._reply = Timed(ms, cpu_ms, phases, traced, perception, unreadable, answered=answered)
        return ms

    def _bound(self, step: Step) -> Callable[[], object]:
        method: Callable[..., object] = getattr(self._agent, step.call)
        if step.image is None:
            return method
        frame = _stamped(Path(step.image), step.stamp)
        if step.call == "perceive":
            return partial(method, frame)
        return partial(method, frame, *[step.perception] * (step.call == "marks"), step.description)


def _found_something(result: object) -> bool:
    if isinstance(result, Perception):
        return bool(result.marks or result.texts)
    if isinstance(result, Choice):
        return result.mark is not None and result.mark >= 0
    return isinstance(result, Answer) and result.point is not None and max(result.point) >= 0


def _stamped(image: Path, stamp: int) -> Frame:
    """The stamp goes in the lowest bits of the last pixels, so that no cache can know a repeated frame."""
    pixels = StoredFrame(image).pixels.copy()
    last = pixels.reshape(-1)[-_STAMP_BITS:]
    last ^= (stamp >> np.arange(len(last)) & 1).astype(np.uint8)
    pixels.flags.writeable = False
    return Frame(pixels)


def _log(message: str) -> None:
    """The parent has prepared the same agent, and said what there was to say."""


def main() -> None:
    _Worker().serve()
