"""Start the server that an app file names, and end it with all that it started."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from screengauge.apps.app_file import AppFile
from screengauge.errors import AppError
from screengauge.processes.tree import ProcessTree

_START_TIMEOUT_S, _POLL_S = 180, 0.05


@contextmanager
def serving(file: AppFile) -> Iterator[str]:
    """Yield the app's address, once its server takes connections. With no ``serve``, that is at once."""
    url, command = str(file.settings.url), file.settings.serve
    if command is None:
        if "{port}" in url:
            raise AppError(
                f"{file.source}: url has {{port}}, which needs a serve command to give the port to"
            )
        yield url
        return
    with TemporaryDirectory(prefix="screengauge-", ignore_cleanup_errors=True) as folder:
        port = str(_free_port())
        (scratch := Path(folder, "scratch")).mkdir()

        def filled(text: str) -> str:
            return text.replace("{port}", port).replace("{scratch}", str(scratch))

        url, log = filled(url), Path(folder, "server.log")
        environment = {**os.environ, "BROWSER": "none"} | {
            name: filled(value) for name, value in file.settings.env.items()
        }
        program = str(file.folder / command[0]) if Path(command[0]).name != command[0] else command[0]
        if not (found := shutil.which(program, path=environment.get("PATH"))):
            raise AppError(f"{file.source}: serve: {command[0]} is not installed")
        if is_listening(url):
            remedy = "stop it, or take serve out of the file to use it, or write {port} for a free port"
            raise AppError(f"{file.source}: another server is already at {url}; {remedy}")
        words = [found, *map(filled, command[1:])]
        with (
            log.open("wb") as output,
            ProcessTree(follow_orphans=True).running(
                words, environment, cwd=file.folder, stdin=subprocess.PIPE, stdout=output, stderr=output
            ) as server,
        ):
            deadline = time.monotonic() + _START_TIMEOUT_S
            while not is_listening(url):
                # With a status of 0, it may have left a server running behind it.
                if server.poll() or time.monotonic() > deadline:
                    fault = (
                        f"ended with status {server.returncode}" if server.returncode else f"is not at {url}"
                    )
                    said = log.read_text("utf-8", "replace")[-800:].strip() or "nothing"
                    raise AppError(f"{file.source}: its server {fault}; it said: {said}")
                if server.returncode == 0:
                    deadline = min(deadline, time.monotonic() + 10)
                time.sleep(_POLL_S)
            yield url


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(url: str) -> bool:
    parts = urlsplit(url)
    try:
        socket.create_connection(
            (parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)), 1
        ).close()
    except OSError:
        return False
    return True
