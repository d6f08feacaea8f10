"""Start a run's first worker at once, so that it does its imports while the parent does its own.

This module is imported before the slow ones, and so must import none of them.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from screengauge.agents.agent_file import read_agent
from screengauge.errors import ScreengaugeError
from screengauge.execution.capacity import thread_limits, usable_cores
from screengauge.execution.worker_process import WorkerProcess, interrupts_held
from screengauge.options import AgentSource

_waiting = ContextVar[list[WorkerProcess]]("waiting")


@contextmanager
def head_start(agent: AgentSource) -> Iterator[None]:
    """Have a worker ready for a pool within the block, if the agent's kind says what it will import."""
    modules: tuple[str, ...] = ()
    with suppress(ScreengaugeError, OSError):  # The run reports it, once it has voided its folder.
        modules = read_agent(agent).grounder.worker_modules()
    token = _waiting.set(waiting := [])
    try:
        if modules and usable_cores() > 1:
            with interrupts_held():
                waiting.append(
                    WorkerProcess(thread_limits(1), ("screengauge.execution.frame_worker", *modules))
                )
        yield
    finally:
        _waiting.reset(token)
        for unused in waiting:
            unused.end()


def worker_process(limits: Mapping[str, str]) -> WorkerProcess:
    """Start a worker with these limits on its threads, or take the one that had a head start."""
    waiting = _waiting.get([])
    return waiting.pop() if waiting and limits == thread_limits(1) else WorkerProcess(limits)
