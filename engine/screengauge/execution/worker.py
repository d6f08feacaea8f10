"""A worker process, and the messages that it sends."""

import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Literal, Protocol, TypeVar

from screengauge.errors import AgentCrash, AgentError, describe
from screengauge.processes.stdio import print_to_stderr
from screengauge.processes.tree import lead_own_tree

TaskT = TypeVar("TaskT", contravariant=True)
ItemT = TypeVar("ItemT", covariant=True)
IdentityT = TypeVar("IdentityT", covariant=True)

Message = tuple[Literal["ready", "refused", "items", "done", "failed", "crashed"], int, object]
"""Its kind, the number of the job that it is about, and its content."""

HOLD_S = 0.25
"""Items that come within this long of the last message wait for the next, since each wakes the parent."""


class Handler(Protocol[TaskT, ItemT, IdentityT]):
    """What does a pool's tasks. It is built once in each worker."""

    def identity(self) -> IdentityT:
        """Say what was built, which must be equal in every worker of a pool."""

    def handle(self, task: TaskT) -> Iterator[ItemT]:
        """Do a task. Each item shows that the worker has not hung. An ``AgentError`` stops the pool."""

    def close(self) -> None: ...


def serve(pipe: Connection, thread_limits: Mapping[str, str], modules: Sequence[str]) -> None:
    """Import ``modules``, build the handler that comes through ``pipe``, and give it the next tasks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lead_own_tree()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    print_to_stderr()  # Standard output belongs to the result.
    # Libraries read these on import, which is why the builder comes through the pipe afterwards.
    os.environ.update(thread_limits)
    sending = threading.Lock()

    def send(message: Message) -> None:
        with sending:
            pipe.send(message)

    with suppress(EOFError, ConnectionError):
        try:
            for name in modules:
                with suppress(ImportError):  # If it is needed, building says so.
                    importlib.import_module(name)
            build, lanes = pipe.recv()
            handler = build(lanes)
            send(("ready", 0, handler.identity()))
        except Exception as error:
            send(("refused", 0, describe(error)))
            return
        except AgentCrash as crash:
            send(("crashed", 0, crash.status))
            return
        threads = ThreadPoolExecutor(lanes)
        for number, task in iter(pipe.recv, None):
            if lanes == 1:
                _handle(handler, number, task, send)
            else:
                threads.submit(_handle, handler, number, task, send)
        try:
            handler.close()
        except (Exception, AgentCrash) as error:
            sys.stderr.write(f"The agent's close failed: {describe(error)}\n")
    os._exit(0)  # Tearing down an inference runtime takes longer than most frames.


def _handle(
    handler: Handler[Any, Any, Any], number: int, task: object, send: Callable[[Message], None]
) -> None:
    try:
        held, sent_at = [], time.monotonic()
        for item in handler.handle(task):
            held.append(item)
            if time.monotonic() - sent_at >= HOLD_S:
                send(("items", number, held))
                held, sent_at = [], time.monotonic()
        send(("done", number, held))
    except AgentError as error:
        send(("refused", number, str(error)))
    except AgentCrash as crash:
        send(("crashed", number, crash.status))
    except (Exception, SystemExit) as error:
        send(("failed", number, describe(error)))
