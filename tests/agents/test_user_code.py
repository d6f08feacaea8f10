"""An edit to any of the user's modules is never served a stale answer."""

import os
import py_compile
import sys

import pytest

import screengauge as api
from harness import screengauge
from scripted import corpus_of

AGENTS = {
    "at import": "from parts.aim import X\nclass Agent:\n    def direct(self, frame, text): return X, 20",
    "in the factory": "class Agent:\n    def __init__(self):\n        from parts.aim import X\n"
    "        self.direct = lambda frame, text: (X, 20)",
    "in a call": "class Agent:\n    def direct(self, frame, text):\n"
    "        from parts.aim import X\n        return X, 20",
    "by its path": "from importlib import util\n"
    "spec = util.spec_from_file_location('aim', __file__[:-7] + 'parts/aim.py')\n"
    "spec.loader.exec_module(aim := util.module_from_spec(spec))\n"
    "class Agent:\n    def direct(self, frame, text): return aim.X, 20",
}
COMMAND = """import json, sys
from parts.aim import X
for request in map(json.loads, sys.stdin):
    answer = {"point": [X, 20]} if request["id"] else {"protocol": 1, "methods": ["direct"]}
    print(json.dumps({"id": request["id"]} | answer), flush=True)
"""


def project(folder, how, x=11):
    (folder / "parts").mkdir(parents=True)
    (folder / "parts" / "aim.py").write_text(f"X = {x}")
    (folder / "mine.py").write_text(AGENTS.get(how, COMMAND))
    kind = f"kind = 'command'\ncommand = ['{sys.executable}', '-B', 'mine.py']"
    kind = kind if how == "command" else "kind = 'python'\nfactory = 'mine:Agent'"
    (folder / "agent.toml").write_text(f"cache = true\n{kind}")
    return folder / "agent.toml"


def answer(corpus, agent):
    result = api.run_grounding(corpus, agent)
    return result.rows["x"][0], bool(result.header.findings.notes)


@pytest.mark.parametrize("how", [*AGENTS, "command"])
def test_the_cache_sees_an_edit_to_what_the_agent_imports(tmp_path, how):
    corpus, agent = corpus_of(tmp_path / "corpus", "it"), project(tmp_path / "a", how)
    assert [answer(corpus, agent), answer(corpus, agent)] == [(11, False), (11, True)]
    assert answer(corpus, project(tmp_path / "another checkout", how, 12)) == (12, False)
    (tmp_path / "a" / "parts" / "aim.py").write_text("X = 13")
    assert answer(corpus, agent) == (13, False)


def test_the_cache_sees_a_module_appear_that_a_call_looked_for(tmp_path):
    corpus, agent = corpus_of(tmp_path / "corpus", "it"), project(tmp_path / "a", "in a call")
    (tmp_path / "a" / "mine.py").write_text(
        "class Agent:\n    def direct(self, frame, text):\n        try: from tuned import X\n"
        "        except ImportError: X = 11\n        return X, 20"
    )
    assert [answer(corpus, agent), answer(corpus, agent)] == [(11, False), (11, True)]
    (tmp_path / "a" / "tuned.py").write_text("X = 12")
    assert answer(corpus, agent) == (12, False)


def test_an_edit_within_the_second_of_its_bytecode_is_what_runs_and_cannot_be_resumed(tmp_path):
    corpus, agent = corpus_of(tmp_path / "corpus", "it"), project(tmp_path / "a", "at import")
    os.utime(file := tmp_path / "a" / "parts" / "aim.py", (1e9, 1e9))
    os.utime(py_compile.compile(file), (1e9 + 0.2, 1e9 + 0.2))
    api.run_grounding(corpus, agent, tmp_path / "run")
    file.write_text("X = 12")
    os.utime(file, (1e9 + 0.4, 1e9 + 0.4))
    assert answer(corpus, agent) == (12, False)
    with pytest.raises(api.ScreengaugeError, match="holds a different run"):
        api.run_grounding(corpus, agent, tmp_path / "run", resume=True)


def test_the_summary_and_the_gate_say_when_answers_were_cached(tmp_path):
    corpus, agent = corpus_of(tmp_path / "corpus", "it"), project(tmp_path / "a", "at import")
    for name, cached in (("first", False), ("second", True)):
        ran = screengauge("run", "grounding", corpus, "--agent", agent, "--out", tmp_path / name)
        gated = screengauge("gate", tmp_path / name, "--baseline", tmp_path / "first")
        screengauge("report", tmp_path / name)
        files = ((tmp_path / name / file).read_text("utf-8") for file in ("gate.md", "report.html"))
        assert ["reused from the cache" in text for text in (ran.stdout, gated.stdout, *files)] == [
            cached
        ] * 4
