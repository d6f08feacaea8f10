"""A worker process, and the messages that it sends."""

import ctypes
import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Literal, Protocol, TypeVar

from screengauge.errors import AgentError, describe

TaskT = TypeVar("TaskT", contravariant=True)
ItemT = TypeVar("ItemT", covariant=True)
IdentityT = TypeVar("IdentityT", covariant=True)

Message = tuple[Literal["ready", "refused", "items", "done", "failed"], int, object]
"""Its kind, the number of the job that it is about, and its content."""

HOLD_S = 0.25
"""Items that come within this long of the last message wait for the next, since each wakes the parent."""
_PR_SET_PDEATHSIG = 1


class Handler(Protocol[TaskT, ItemT, IdentityT]):
    """Built once in each worker."""

    def identity(self) -> IdentityT:
        """Must be equal in every worker of a pool."""

    def handle(self, task: TaskT) -> Iterator[ItemT]:
        """Each item also shows that the worker has not hung. An ``AgentError`` stops the pool."""

    def close(self) -> None: ...


def serve(pipe: Connection, thread_limits: dict[str, str], lanes: int) -> None:
    """With several lanes, that many tasks are handled at once, in threads."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.setsid()  # Whatever an agent starts can then be ended with it.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    _die_with_parent()
    os.dup2(2, 1)  # Standard output belongs to the result.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # Libraries read these on import, which is why the builder comes through the pipe afterwards.
    os.environ.update(thread_limits)
    sending = threading.Lock()

    def send(message: Message) -> None:
        with sending:
            pipe.send(message)

    with suppress(EOFError, ConnectionError):
        try:
            handler = pipe.recv()(lanes)
            send(("ready", 0, handler.identity()))
        except Exception as error:
            send(("refused", 0, describe(error)))
            return
        threads = ThreadPoolExecutor(lanes)
        for number, task in iter(pipe.recv, None):
            if lanes == 1:
                _handle(handler, number, task, send)
            else:
                threads.submit(_handle, handler, number, task, send)
        try:
            handler.close()
        except Exception as error:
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
    except (Exception, SystemExit) as error:
        send(("failed", number, describe(error)))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    if sys.platform == "linux":
        # The kernel's signal also ends a worker that is stopped, or stuck holding the interpreter lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
