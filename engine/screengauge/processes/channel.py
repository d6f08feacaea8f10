"""A child process that answers each line of JSON with another, within a deadline."""

import queue
import reprlib
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from screengauge.errors import AgentError, CallError
from screengauge.json_lines import MAX_LINE_BYTES
from screengauge.processes.tree import ProcessTree
from screengauge.redaction import scrubbed, scrubbed_bytes

Reply = TypeVar("Reply")

_TAIL_BYTES = 400
_EXIT_PATIENCE_S = 1.0
_COMMAND = "the command"


class DeclinedError(CallError):
    """The child answered with an error."""


class ReplyShapeError(CallError):
    """The child answered this request, in the wrong shape."""


class Channel:
    """A running child. After a ``CallError`` other than the two above, it has been killed with its group.

    Args:
        command: The program and its arguments.
        folder: Where it starts.
        log: The file that its standard error is added to, without credentials. With none, it shares ours.
        environment: Its variables, where they are not ours.
        noun: What errors call it.
        tree: What it is started in, where the caller needs to find its processes.
        reply_prefix: For a program of ours, how a reply begins. Other lines are skipped. None is too long.
        pass_fds: The descriptors that it inherits.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        log: Path | None,
        environment: Mapping[str, str] | None = None,
        *,
        noun: str = _COMMAND,
        tree: ProcessTree | None = None,
        reply_prefix: bytes = b"",
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._noun, self._tree, self._prefix = noun, tree or ProcessTree(), reply_prefix
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log and subprocess.PIPE}
        try:
            self._process = self._tree.start(command, environment, cwd=folder, pass_fds=pass_fds, **pipes)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise AgentError(f"cannot start {command[0]}: {cause}; check the command") from error
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self.pid, self._tail = self._process.pid, b""
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Both pipes block, and only another thread can give up on them on every system.
        threading.Thread(target=self._relay, daemon=True).start()
        self._logger = threading.Thread(target=self._write_log, args=(self._process.stderr, log), daemon=True)
        self._logger.start()

    @property
    def exit_status(self) -> int | None:
        """``None`` while it runs."""
        return self._process.poll()

    def send(self, request: object) -> None:
        """Send a last request, whose reply is not awaited."""
        self._requests.put(msgspec.json.encode(request) + b"\n")

    def ask(
        self,
        request: object,
        kind: type[Reply],
        timeout_s: float | None = None,
        *,
        request_id: int | None = None,
        failure: Any = None,
        subject: str = "the request",
    ) -> Reply:
        """Send a request, and give its reply as a ``kind``.

        The reply must repeat ``request_id``, if there is one. With ``failure``, a reply that has an ``error``
        is of that type, and raises ``DeclinedError``. ``subject`` is what errors call the request.
        """
        text = self._reply_to(request, timeout_s).decode("utf-8-sig", "replace").strip()
        fields: dict[str, msgspec.Raw] = {}
        try:
            if request_id is not None or failure:
                fields = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            if request_id not in (None, msgspec.json.decode(fields.get("id", b"null"))):
                raise self.fail(f"wrote {_quoted(text)}, which lacks the request's id {request_id}")
            if failure and "error" in fields:
                raise DeclinedError(msgspec.json.decode(text, type=failure).error)
            return msgspec.json.decode(text, type=kind)
        except (msgspec.DecodeError, RecursionError) as error:
            if fields and isinstance(error, msgspec.ValidationError):
                raise ReplyShapeError(f"{_quoted(text)} is no response to {subject}: {error}") from None
            cause = f"wrote {_quoted(text)}, which is not a JSON object; logs belong on standard error"
            raise self.fail(cause) from None

    def fail(self, cause: str) -> CallError:
        """Kill it, and make the error that gives ``cause`` with the end of its standard error."""
        self.close()
        if said := self._tail.decode(errors="replace").strip().replace("\r\n", "\n"):
            cause += f"; its standard error ends: {said}"
        return CallError(f"{self._noun} {cause}")

    def close(self, patience_s: float = 0) -> int | None:
        """Close its input, and give its exit status, or ``None`` if it had to be killed after so long."""
        self._requests.put(b"")
        status = None
        with suppress(subprocess.TimeoutExpired):
            status = self._process.wait(patience_s)
        self._tree.kill_group()
        self._process.kill()
        self._process.wait()
        self._logger.join(_EXIT_PATIENCE_S)
        return status

    def _reply_to(self, request: object, timeout_s: float | None) -> bytes:
        try:
            if timeout_s is None:  # With no deadline to keep, the thread would only add to the wait.
                line = self._exchange(msgspec.json.encode(request) + b"\n")
            else:
                self.send(request)
                line = self._replies.get(timeout=timeout_s)
        except queue.Empty:
            hint = " (is its output flushed?)" if self._noun == _COMMAND else ""
            raise self.fail(f"gave no answer in {timeout_s:g} s{hint}") from None
        if len(line) > MAX_LINE_BYTES and not self._prefix:
            raise self.fail("wrote a line over the limit of 16 MiB")
        if not line:
            self._replies.put(b"")  # For any later request.
            status = self.close(_EXIT_PATIENCE_S)
            raise self.fail("closed its output" if status is None else f"ended with exit status {status}")
        return line

    def _exchange(self, request: bytes) -> bytes:
        """Write a line and read one, which is empty once a pipe has closed."""
        with suppress(OSError, ValueError):
            self._stdin.write(request)
            self._stdin.flush()
            while line := self._stdout.readline(-1 if self._prefix else MAX_LINE_BYTES + 1):
                if line.startswith(self._prefix) and not line.isspace():
                    return line
        return b""

    def _relay(self) -> None:
        with self._stdout, suppress(OSError), self._stdin:
            for request in iter(self._requests.get, b""):
                self._replies.put(self._exchange(request))
        self._replies.put(b"")

    def _write_log(self, stderr: IO[bytes] | None, log: Path) -> None:
        if stderr is None:
            return
        with stderr:
            for line in iter(partial(stderr.readline, 2**16), b""):
                said = scrubbed_bytes(line)
                self._tail = (self._tail + said)[-_TAIL_BYTES:]
                with suppress(OSError), log.open("ab") as stream:
                    stream.write(said)


def _quoted(text: str) -> str:
    shown = reprlib.Repr()
    shown.maxstring = 200
    return shown.repr(scrubbed(text))  # Once it is cut short, a credential cannot be found.
