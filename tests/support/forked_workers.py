"""Fork the workers of a test's own pools from a process that has imported ``worker_imports`` already.

A worker that is spawned, as the product's are, spends most of a short test on imports. The workers of every
command are still spawned, and so are those of a test that is marked ``spawned_workers``.
"""

import multiprocessing
import os
import sys
from contextlib import contextmanager
from functools import cache
from multiprocessing import forkserver
from multiprocessing.context import ForkServerProcess
from multiprocessing.reduction import DupFd
from pathlib import Path
from unittest.mock import patch

from fork_server import variables_read_at_start

_STREAMS = 1, 2
_IMPORTS = "worker_imports"


class ForkedWorker(ForkServerProcess):
    """A forked process that has its starter's variables and output, as a spawned one would."""

    def __getstate__(self):
        return vars(self) | {"environment": dict(os.environ), "streams": list(map(DupFd, _STREAMS))}

    def run(self):
        os.environ.clear()
        os.environ.update(self.environment)
        for number, stream in zip(_STREAMS, self.streams, strict=True):
            os.dup2(received := stream.detach(), number)
            os.close(received)
        for name in (__name__, _IMPORTS, "fork_server"):  # Or they would count as the agent's code.
            del sys.modules[name]
        super().run()


@contextmanager
def workers_forked():
    """Within the block, fork each worker that the engine would spawn."""
    spawning, usual = multiprocessing.get_context("spawn"), variables_read_at_start(os.environ)
    spawned = spawning.Process

    def process(**arguments):
        if arguments.get("name") != "screengauge-worker" or variables_read_at_start(os.environ) != usual:
            return spawned(**arguments)
        _start_server()
        return ForkedWorker(**arguments)

    with patch.object(spawning, "Process", process):
        yield


@cache
def _start_server():
    forkserver.set_forkserver_preload([_IMPORTS])
    # numpy is imported before a worker is given its limit on threads.
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parent), OPENBLAS_NUM_THREADS="1"):
        forkserver.ensure_running()
