"""Start Godot with a home folder of its own, so that the user's settings and saved games stay as they are."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from screengauge.processes.tree import ProcessTree

BRIDGE = Path(__file__).with_name("bridge")
_HOMES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "APPDATA", "LOCALAPPDATA")


@contextmanager
def run_godot(
    command: Sequence[object], home: Path, variables: Mapping[str, str]
) -> Iterator[tuple[subprocess.Popen[bytes], ProcessTree]]:
    """Run Godot, and at the end kill it and what it started, with no chance to save anything."""
    environment = os.environ | dict.fromkeys(("HOME", *_HOMES), str(home)) | dict(variables)
    tree, arguments = ProcessTree(follow_orphans=True), list(map(str, command))
    with (
        (home / "godot.log").open("wb") as log,
        tree.running(arguments, environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        yield process, tree


def log_tail(home: Path) -> str:
    return (home / "godot.log").read_text("utf-8", "replace")[-600:].strip()
