import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from screengauge.agents.reference.settings import ReferenceSettings
from screengauge.errors import AgentError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
STARTER = ROOT / "corpus" / "grounding"
COMMAND = shutil.which("screengauge", path=Path(sys.executable).parent)


def screengauge(*arguments, **environment):
    environment = os.environ | {"COLUMNS": "80"} | environment
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)


def starter_frames():
    return [json.loads(line) for line in (STARTER / "frames.jsonl").read_text("utf-8").splitlines()]


def write_labels(folder, frames):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "frames.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames), "utf-8")
    return folder


def real_corpus(folder, ids):
    frames = [frame | {"image": str(STARTER / frame["image"])} for frame in starter_frames()]
    return write_labels(folder, [frame for frame in frames if frame["id"] in ids])


@pytest.fixture(scope="session")
def spec():
    try:
        return ReferenceSettings(text_weights="rapidocr").prepare(lambda message: None)
    except AgentError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def agent(spec):
    return spec.build()


@pytest.fixture(scope="session")
def agent_file(spec):
    return ROOT / "ci" / "reference.toml"
