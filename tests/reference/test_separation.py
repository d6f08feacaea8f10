"""The reference agent is an agent like any other, and others' users never load it."""

import json
import os
import subprocess
import sys
import tomllib

import pytest

from drawn import squares_corpus
from harness import EXAMPLES, real_corpus
from model_server import ModelServer
from screengauge import run_grounding

OF_THE_REFERENCE = {"screengauge_reference", "onnxruntime", "tokenizers", "huggingface_hub"} | {
    f"screengauge_kernels.{name}" for name in ("warmup", "edges", "windows", "change")
}
# Every interpreter imports this, workers too. They may end with no clean-up, so it logs as it goes.
SITECUSTOMIZE = """
import os, sys
class Log:
    def find_spec(name, path, target=None):
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":  # Not a mere look-up.
            with open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.imports"), "a") as log:
                print(name, file=log)
sys.meta_path.insert(0, Log)
"""
PROGRAM = """
import json, sys, screengauge
function, arguments = sys.argv[1], json.loads(sys.argv[2])
rows = getattr(screengauge, function)(**arguments).rows
print(json.dumps([rows["outcome"].to_list(), list(sys.modules)]))
"""


@pytest.fixture
def imports(tmp_path):
    """Call the API in a new process. Give the outcomes, its modules, and those of every process."""
    corpus = squares_corpus(tmp_path / "corpus", 1, (320, 200), ["red"])
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, EXAMPLES / "python")))}

    def call(function, **arguments):
        command = [sys.executable, "-c", PROGRAM, function, json.dumps({"corpus": str(corpus)} | arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        outcomes, parent = json.loads(done.stdout)
        logs = [set(log.read_text().split()) for log in tmp_path.glob("*.imports")]
        return set(outcomes), set(parent), logs

    return call


COLOURS = {"kind": "python", "factory": "colour_agent:ColourAgent", "options": {"least_area": 60}}


@pytest.mark.parametrize(
    ("settings", "paths", "loads_it"),
    [
        ({}, "direct,refine", False),
        ({"perception": COLOURS}, "marks", False),
        ({"perception": {"text_weights": "rapidocr"}}, "marks", True),
    ],
)
def test_an_endpoint_loads_it_only_for_its_marks(imports, spec, settings, paths, loads_it):
    example = tomllib.loads((EXAMPLES / "openai" / "agent.toml").read_text())
    with ModelServer() as server:
        agent = example | settings | {"base_url": server.url}
        outcomes, parent, logs = imports("run_grounding", agent=agent, paths=paths)
    # The worker that had a head start may have gone unused.
    workers = set().union(*(log for log in logs if "screengauge.agents.endpoint.client" in log))
    assert "error" not in outcomes
    assert bool(parent & OF_THE_REFERENCE) == bool(workers & OF_THE_REFERENCE) == loads_it
    assert ("screengauge.agents.endpoint.client" in workers, "numba" in workers) == (True, False)


def test_a_python_agent_does_not_load_it(imports):
    outcomes, parent, logs = imports("run_grounding", agent=COLOURS, paths="direct")
    assert any("colour_agent" in log for log in logs)
    assert (outcomes, parent.union(*logs) & OF_THE_REFERENCE) == ({"hit"}, set())


def test_score_does_not_load_it(imports, tmp_path):
    [frame] = map(json.loads, (tmp_path / "corpus" / "frames.jsonl").read_text().splitlines())
    (file := tmp_path / "p.jsonl").write_text(
        json.dumps({"target": frame["targets"][0]["id"], "point": [0, 0]})
    )
    outcomes, parent, logs = imports("score", predictions=str(file))
    assert (outcomes, parent.union(*logs) & OF_THE_REFERENCE) == ({"miss"}, set())


def test_as_a_python_agent_it_gives_the_same_answers(tmp_path, spec):
    def factory():
        from screengauge_reference.agent import ReferenceAgent
        from screengauge_reference.perception import Perceiver

        agent = ReferenceAgent(spec.chosen, Perceiver(spec.chosen, spec.perception), spec.embedding)
        assert all(callable(getattr(agent, name)) for name in ("tick", "begin", "act", "close"))
        return agent

    corpus = real_corpus(tmp_path, ["neverball-001"])
    own, public = (run_grounding(corpus, agent) for agent in ({"text_weights": "rapidocr"}, factory))
    columns = ["target", "path", "outcome", "x", "y", "reply"]
    assert public.rows.select(columns).rows() == own.rows.select(columns).rows()
    assert "hit" in own.rows["outcome"]
    assert set(own.header.models) <= set(public.header.models)
