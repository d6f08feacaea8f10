import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from screengauge.agents.parts import Workplace
from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.errors import AgentError, GodotError
from screengauge.godot.editor import find_engine

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
STARTER = ROOT / "corpus" / "grounding"
EXAMPLES = ROOT / "docs" / "examples"
COMMAND = shutil.which("screengauge", path=Path(sys.executable).parent)


def screengauge(*arguments, **environment):
    environment = os.environ | {"COLUMNS": "80"} | environment
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)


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
    if os.environ.get("CI") == "true":
        pytest.fail(what)
    pytest.skip(what)


def workplace(folder):
    return Workplace(folder, folder / "agent.log")


@pytest.fixture(scope="session", autouse=True)
def _no_shared_cache(tmp_path_factory):
    os.environ["SCREENGAUGE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SCREENGAUGE_CACHE", str(folder))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return folder


@pytest.fixture(scope="session")
def spec():
    try:
        return ReferenceSettings(text_weights="rapidocr").prepare(lambda message: None)
    except AgentError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def agent(spec, tmp_path_factory):
    return spec.build(workplace(tmp_path_factory.mktemp("agent")))


@pytest.fixture(scope="session")
def agent_file(spec):
    return ROOT / "ci" / "reference.toml"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        missing("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def godot():
    unpacked = ROOT / ".tools" / "godot" / "bin" / "godot"
    try:
        return find_engine(unpacked if unpacked.exists() else None)
    except GodotError as error:
        missing(f"{error}; ci/get_godot.sh fetches it")
