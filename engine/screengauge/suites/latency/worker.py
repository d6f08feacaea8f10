"""A pyperf worker process that holds one agent. It makes a call only when told, so two can take turns."""

import io
import platform
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec
import numpy as np
import pyperf

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.guest.host import GuestHost
from screengauge.agents.onnx_operators import OperatorProfiler
from screengauge.agents.user_code import module_files
from screengauge.errors import AgentCrash, AgentError, describe
from screengauge.images import StoredFrame
from screengauge.phases import HARNESS, recording
from screengauge.processes.stdio import ParentChannel
from screengauge.protocol import Answer, Choice, Frame, Perception
from screengauge.suites.latency import messages
from screengauge.suites.latency.messages import Done, Failed, Ready, Series, Start, TimeCall, Timed

MAX_PHASES = 200
_MOST_TRACED_SPANS = 1000
_STAMP_BITS = 24


class _Worker:
    def __init__(self) -> None:
        self._channel = ParentChannel()
        self._reply: messages.Reply | None = None
        self._operators: OperatorProfiler | None = None

    def serve(self) -> None:
        try:
            start = self._next()
            self._build(start)
            while isinstance(request := self._next(), Series | TimeCall):
                if isinstance(request, Series):
                    self._series(request)
                else:
                    self._time_call(request)
            costs = self._operators.costs() if self._operators else ()
            self._reply = Done(
                costs + tuple(each for guest in self._guests for each in guest.operator_costs())
            )
            self._agent.close()
        except AgentCrash as crash:
            self._reply = Failed(str(crash))
        except (Exception, SystemExit) as error:
            self._reply = Failed(describe(error))
        self._next()

    def _next(self) -> Any:
        """Reply, and await a request. All our work is then over before the other side's call begins."""
        if self._reply is not None:
            self._channel.send(msgspec.json.encode(self._reply))
        return msgspec.json.decode(self._channel.receive(), type=messages.Request)

    def _build(self, start: Start) -> None:
        if start.version != messages.VERSION:
            raise AgentError("that commit's screengauge times agents in another way; choose a later commit")
        file = read_agent(cloudpickle.loads(start.agent))
        spec = file.perception(_ignore) if start.perception_only else file.prepare(_ignore)
        if start.operators and not spec.grounder.is_separate_process:
            self._operators = OperatorProfiler(Path(start.scratch))
        workspace = Workspace(
            Path(start.scratch),
            Path(start.log),
            start.timeout_s,
            copied=start.copied and (Path(start.copied[0]), Path(start.copied[1])),
            profile_operators=start.operators,
        )
        self._agent: LoadedAgent = spec.build(workspace)[0]
        hosts = self._agent.host, self._agent.perception_host
        self._guests = [host for host in hosts if isinstance(host, GuestHost)]
        # pyperf runs programs to describe the machine. After a series, they would be metered as the agent's.
        platform.architecture = cache(platform.architecture)
        pyperf.Run([1.0])
        self._runner = pyperf.Runner()
        self._runner.parse_args(["--worker", "--loops=1", "--warmups=1", "--values=1", "--quiet"])
        calls = tuple(name for name in ("tick", "perceive") if getattr(self._agent, name)) + self._agent.paths
        modules = [*module_files().values(), *(file for each in self._guests for file in each.module_files())]
        pids = tuple(guest.pid for guest in self._guests)
        self._reply = Ready(calls, self._agent.declared, self._agent.perception_declared, modules, pids)

    def _series(self, series: Series) -> None:
        self._reply = Done()
        self._runner.args.warmups, self._runner.args.values = series.warmups, series.values
        bench = self._runner.bench_time_func(series.call, lambda loops: self._time_call(self._next()) / 1000)
        bench.dump(text := io.StringIO())
        assert isinstance(self._reply, Timed)
        self._reply.pyperf = text.getvalue()

    def _time_call(self, step: TimeCall) -> float:
        call, guests_ns = self._bound(step), self._guests_cpu_ns()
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
        self._reply.guest_cpu_ms = (self._guests_cpu_ns() - guests_ns) / 1e6
        return ms

    def _guests_cpu_ns(self) -> int:
        return sum(guest.cpu_ns for guest in self._guests)

    def _bound(self, step: TimeCall) -> Callable[[], object]:
        method: Callable[..., object] = getattr(self._agent, step.call)
        if step.image is None:
            return method
        frame = _stamped(Path(step.image), step.stamp)
        if step.call == "perceive":
            return partial(method, frame)
        if step.call == "marks":
            return partial(method, frame, step.perception, step.description)
        return partial(method, frame, step.description)


def _found_something(result: object) -> bool:
    if isinstance(result, Perception):
        return bool(result.marks or result.texts)
    if isinstance(result, Choice):
        return result.mark is not None and result.mark >= 0
    return isinstance(result, Answer) and result.point is not None and max(result.point) >= 0


def _stamped(image: Path, stamp: int) -> Frame:
    """Read a frame with the stamp in the lowest bits of its last pixels, so that no cache can know it."""
    pixels = StoredFrame(image).pixels.copy()
    last = pixels.reshape(-1)[-_STAMP_BITS:]
    last ^= (stamp >> np.arange(len(last)) & 1).astype(np.uint8)
    pixels.flags.writeable = False
    return Frame(pixels)


def _ignore(message: str) -> None:
    """Say nothing: the parent has prepared the same agent, and said what there was to say."""


def main() -> None:
    _Worker().serve()
