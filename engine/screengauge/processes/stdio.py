"""The child's side of a ``Channel``. It needs only the standard library."""

import io
import os
import sys


def print_to_stderr() -> None:
    """Send all that is written to standard output, by Python or by native code, to standard error."""
    os.dup2(2, 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)


class ParentChannel:
    """Standard input and output, taken over so that the rest of the process may print and read freely."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        print_to_stderr()

    def receive(self) -> bytes:
        """Wait for a line. Once the parent has closed the channel, end this process."""
        if not (line := self._requests.readline()):
            sys.stdout.flush()
            os._exit(0)  # Tearing down an inference runtime is slow.
        return line

    def send(self, line: bytes) -> None:
        self._replies.write(line + b"\n")
        self._replies.flush()
