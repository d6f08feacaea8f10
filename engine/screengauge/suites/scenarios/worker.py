"""Give a command the briefing and a task, and keep what it says."""

import os
import select
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from screengauge.errors import AgentError
from screengauge.godot.client import VARIABLE, Bridge
from screengauge.redaction import scrubbed_bytes
from screengauge.suites.scenarios.scenario import BRIEFING, SOLUTION, Scenario
from screengauge.text_file import text_of

_KEPT_BYTES = 4000
_SUPERVISOR = Path(__file__).with_name("supervisor.py")


class Worked(NamedTuple):
    """How a command's work ended. ``misconduct`` is a missed deadline, or processes left running."""

    exit_status: int | None
    misconduct: str | None
    seconds: float
    transcript_end: str
    report: str


def work(
    command: Sequence[str] | None,
    scenario: Scenario,
    bridge: Bridge,
    project: Path,
    deadline_s: float,
    log: Path,
) -> Worked:
    """Run a command on a scenario, or with none the reference solution. None of it is alive on return."""
    prompt, began = text_of(BRIEFING) + scenario.task, time.monotonic()
    words = [prompt if word == "{prompt}" else word for word in command or ()]
    words = words or ["bash", "-euc", text_of(scenario.folder / SOLUTION), SOLUTION]
    with TemporaryDirectory(prefix="screengauge-") as scratch, log.open("wb") as transcript:
        (file := Path(scratch, "prompt.md")).write_text(prompt, "utf-8")
        report = Path(scratch, "report.md")
        environment = os.environ | {
            VARIABLE: bridge.address,
            "SCREENGAUGE_PROMPT": str(file),
            "SCREENGAUGE_REPORT": str(report),
            "PATH": os.pathsep.join([_command_folder(Path(scratch)), os.environ.get("PATH", os.defpath)]),
            "PWD": str(project),
        }
        environment.pop("OLDPWD", None)
        supervisor = [sys.executable, "-P", str(_SUPERVISOR), str(deadline_s), str(file)]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [*supervisor, *words],
            stdin=pipe,
            stdout=pipe,
            stderr=transcript,
            cwd=project,
            env=environment,
            start_new_session=True,
        ) as process:
            assert process.stdin is not None
            assert process.stdout is not None
            try:
                select.select([process.stdout], [], [])  # Once polars is loaded, Ctrl-C does not end a read.
                said = process.stdout.read()
            finally:  # On Ctrl-C too, the worker must be gone before its folder is deleted.
                process.stdin.close()
                process.wait()
                log.write_bytes(scrubbed_bytes(log.read_bytes()))
        if report.is_file():
            log.with_suffix(".report.md").write_bytes(scrubbed_bytes(report.read_bytes()))
        texts = _tail(log), _tail(log.with_suffix(".report.md") if report.is_file() else report)
    ended = msgspec.json.decode(said or b'{"error": "the process that watched the worker was killed"}')
    if "error" in ended:
        raise AgentError(ended["error"])
    misconduct = f"it left processes running: {', '.join(ended['left'])}" if ended["left"] else None
    if ended["status"] is None:
        misconduct = f"it was ended at its deadline of {deadline_s:g} s"
    return Worked(ended["status"], misconduct, time.monotonic() - began, *texts)


def _command_folder(scratch: Path) -> str:
    """Make a folder with this screengauge alone, so that the worker's python is still its own."""
    (folder := scratch / "bin").mkdir()
    (folder / "screengauge").write_text(
        f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m screengauge "$@"\n'
    )
    (folder / "screengauge").chmod(0o700)
    return str(folder)


def _tail(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _KEPT_BYTES, 0))
        return stream.read().decode(errors="replace")
