"""A running command: one line in and one line out, within a deadline."""

import queue
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from screengauge.errors import AgentError, CallError
from screengauge.json_lines import MAX_LINE_BYTES
from screengauge.processes.tree import Guard
from screengauge.redaction import scrubbed_bytes

_TAIL_BYTES = 400
_LAST_WORDS_S = 1.0


class Process:
    """After a ``CallError`` it has been ended, with its children."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        log: Path,
        environment: Mapping[str, str] | None = None,
        noun: str = "the command",
    ) -> None:
        self._noun, pipe = noun, subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise AgentError(f"cannot start {command[0]}: {cause}; check the command") from error
        self.pid, self._guard, self._tail = self._process.pid, Guard(self._process.pid), b""
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._responses: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Both pipes block, and only another thread can give up on them on every system.
        threading.Thread(target=self._converse, daemon=True).start()
        self._logging = threading.Thread(target=self._keep, args=(self._process.stderr, log), daemon=True)
        self._logging.start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def send(self, request: bytes) -> None:
        self._requests.put(request + b"\n")

    def exchange(self, request: bytes, timeout_s: float) -> bytes:
        self.send(request)
        try:
            line = self._responses.get(timeout=timeout_s)
        except queue.Empty:
            hint = " (is its output flushed?)" * (self._noun == "the command")
            raise self.failure(f"gave no answer in {timeout_s:g} s{hint}") from None
        if len(line) > MAX_LINE_BYTES:
            raise self.failure("wrote a line over the limit of 16 MiB")
        if not line:
            status = self.finish(_LAST_WORDS_S)
            raise self.failure("closed its output" if status is None else f"ended with exit status {status}")
        return line

    def failure(self, cause: str) -> CallError:
        self._kill()
        said = self._tail.decode(errors="replace").strip().replace("\r\n", "\n")
        return CallError(f"{self._noun} {cause}" + f"; its standard error ends: {said}" * bool(said))

    def finish(self, patience_s: float) -> int | None:
        """Close its input, and return its exit status, or ``None`` if it had to be killed."""
        self._requests.put(b"")
        status = None
        with suppress(subprocess.TimeoutExpired):
            status = self._process.wait(patience_s)
        self._kill()
        return status

    def _kill(self) -> None:
        self._requests.put(b"")
        self._guard.end()
        self._process.kill()
        self._process.wait()
        self._logging.join(_LAST_WORDS_S)

    def _converse(self) -> None:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin is not None
        assert stdout is not None
        with stdout:
            with suppress(OSError), stdin:
                for request in iter(self._requests.get, b""):
                    stdin.write(request)
                    stdin.flush()
                    lines = iter(partial(stdout.readline, MAX_LINE_BYTES + 1), b"")
                    self._responses.put(next((line for line in lines if line.strip()), b""))
            self._responses.put(b"")

    def _keep(self, stderr: IO[bytes], log: Path) -> None:
        with stderr:
            for line in iter(partial(stderr.readline, 2**16), b""):
                said = scrubbed_bytes(line)
                self._tail = (self._tail + said)[-_TAIL_BYTES:]
                with suppress(OSError), log.open("ab") as stream:
                    stream.write(said)
