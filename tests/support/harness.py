"""Paths and small helpers that tests share."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

import fork_server
from screengauge.agents.base import Workspace

SUPPORT = Path(__file__).parent
ROOT = SUPPORT.parents[1]
STARTER = ROOT / "corpus" / "grounding"
EXAMPLES = ROOT / "docs" / "examples"
COMMAND = shutil.which("screengauge", path=Path(sys.executable).parent)


def start_screengauge(*arguments, **environment):
    return fork_server.start([COMMAND, *map(str, arguments)], os.environ | {"COLUMNS": "80"} | environment)


def screengauge(*arguments, **environment):
    with start_screengauge(*arguments, **environment) as process:
        stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def starter_frames():
    return [json.loads(line) for line in (STARTER / "frames.jsonl").read_text("utf-8").splitlines()]


def write_labels(folder, frames):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "frames.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames), "utf-8")
    return folder


def real_corpus(folder, ids):
    frames = [frame | {"image": str(STARTER / frame["image"])} for frame in starter_frames()]
    return write_labels(folder, [frame for frame in frames if frame["id"] in ids])


def missing(what):
    import pytest  # Not at the top: every worker of a scripted agent imports this module.

    if os.environ.get("CI") == "true":
        pytest.fail(what)
    pytest.skip(what)


def workspace(folder):
    return Workspace(folder, folder / "agent.log")
