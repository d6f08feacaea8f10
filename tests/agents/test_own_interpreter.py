"""Python agents in an interpreter of their own, in real environments that have only numpy."""

import importlib
import json
import os
import runpy
import shutil
import site
import subprocess
import sys

import numpy as np
import onnx
import psutil
import pytest
import tomli_w

import screengauge as api
from harness import (
    COMMAND,
    EXAMPLES,
    SUPPORT,
    alive,
    missing,
    screengauge,
    wait_until,
    workspace,
    write_labels,
)
from screengauge.agents.agent_file import read_agent
from screengauge.execution.acting_agent import PackedAgent, acting_agent
from scripted import corpus_of, frame

PYTHON = ".venv/Scripts/python.exe" if sys.platform == "win32" else ".venv/bin/python"


def make_environment(folder, version, *packages):
    """Give the interpreter of a new environment in the folder, or None if there is no such Python."""
    if not (uv := shutil.which("uv")):
        missing("uv is not on the PATH")
    create = [uv, "venv", "-q", "--no-project", "--no-python-downloads", "-p", version, folder / ".venv"]
    if subprocess.run(create, env=os.environ | {"PYENV_VERSION": version}, capture_output=True).returncode:
        return None
    install = [uv, "pip", "install", "-q", "--no-config", "-p", folder / PYTHON, *packages]
    if packages and subprocess.run(install, check=False).returncode:
        missing(f"{' '.join(packages)} cannot be installed")
    if packages:  # This keeps its bytecode. A guest writes none, and so would compile numpy at every start.
        subprocess.run([folder / PYTHON, "-I", "-c", "import numpy"], check=True)
    return str(folder / PYTHON)


@pytest.fixture(scope="session")
def old_python(tmp_path_factory):
    """The oldest Python that is supported and installed, with numpy 1."""
    folder = tmp_path_factory.mktemp("old")
    made = (make_environment(folder, version, "numpy==1.26.*") for version in ("3.10", "3.11", "3.12"))
    return next(filter(None, made), None) or missing("numpy 1 needs Python 3.10, 3.11 or 3.12")


@pytest.fixture(scope="session")
def new_python(tmp_path_factory):
    return make_environment(tmp_path_factory.mktemp("new"), sys.executable, f"numpy=={np.__version__}")


def agent_file(folder, factory, python=None, **fields):
    shutil.copy(SUPPORT / "guest_agent.py", folder)
    fields |= {"kind": "python", "factory": factory} | ({"python": python} if python else {})
    (file := folder / ("own.toml" if python else "worker.toml")).write_text(tomli_w.dumps(fields))
    return file


def test_rows_are_those_of_the_same_agent_in_a_worker(tmp_path, old_python, capfd):
    ways = "array", "own tuple", "own answer", "text", "nothing", "nan", "odd", "odd within", "long", "raise"
    frames = [frame(tmp_path, f"f{i}", "facts", grey=i) for i in range(12)]
    corpus = write_labels(
        tmp_path, [*frames, frame(tmp_path, "ways", *ways), frame(tmp_path, "exit", "exit")]
    )
    agent = {
        "kind": "python",
        "factory": "guest_agent:Varied",
        "convention": "pixels",
        "options": {"table": np.array([20, 0])},
    }
    (tmp_path / "guest_agent.py").write_bytes((SUPPORT / "guest_agent.py").read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        here, there = (
            api.run_grounding(corpus, agent | more, trials=2) for more in ({}, {"python": old_python})
        )
    assert there.rows.rows() == here.rows.rows()
    assert set(there.rows["outcome"]) == {"hit", "abstained", "bad_reply", "error"}
    facts = there.rows.filter(path="direct", description="facts")["reply"]
    assert facts.str.starts_with("(True, False, True, (").all()
    assert there.header.agent == here.header.agent | {"python": old_python}
    assert there.header.models == here.header.models
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("a stray line") > 90) == ("", True)


def test_it_has_the_protocol_and_nothing_else_of_ours(tmp_path, old_python, monkeypatch):
    (other := tmp_path / "other" / "screengauge").mkdir(parents=True)
    (other / "__init__.py").write_text("raise SystemExit('another screengauge')")
    (other.parent / "sitecustomize.py").write_text("print('a banner', flush=True)")
    home = os.path.dirname(os.path.dirname(old_python))  # noqa: PTH120
    file = agent_file(tmp_path, "guest_agent:Curious", os.path.relpath(old_python, tmp_path))
    path = os.pathsep.join([str(other.parent), *site.getsitepackages()])
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", path)
        patch.setenv("PYTHONHOME", sys.base_prefix)
        patch.setenv("VIRTUAL_ENV", sys.prefix)
        agent = read_agent(file).prepare(print).build(workspace(tmp_path))[0]
    found = json.loads(agent.direct(api.Frame(np.zeros((2, 2, 3), np.uint8)), "x").reply)
    agent.close()
    assert (found["prefix"], found["numpy"][:4], found["ours"]) == (home, "1.26", [])
    documented = "Agent Acts Action Answer Frame Geometry Recorder ScreengaugeError Truth Turn annotate phase"
    assert set(documented.split()) < set(found["names"])
    assert "run_grounding is not available in an agent's own interpreter" in found["refusal"]
    assert found["child"] == str(api.Mark(1, (0, 0, 1, 1), (0, 0)))


def test_a_crash_or_a_hang_costs_its_frame_and_a_kill_leaves_no_process(tmp_path, new_python):
    def started():
        pids = [int(pid) for file in tmp_path.glob("*.pids") for pid in file.stem.split()]
        return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]

    file = agent_file(tmp_path, "guest_agent:Varied", new_python)
    rows = api.run_grounding(corpus_of(tmp_path / "a", "crash", "array"), file, paths="direct").rows
    assert rows.select("outcome", "reply").rows() == [
        ("error", "the worker died with exit status 7"),
        ("hit", ""),
    ]
    (tmp_path / "slow.py").write_text("import time\nclass Slow:\n def direct(self, *_): time.sleep(600)")
    done = screengauge("check-agent", agent_file(tmp_path, "slow:Slow", new_python), "--timeout", 0.2)
    assert "FAIL direct: the worker hung" in done.stdout

    file = agent_file(tmp_path, "guest_agent:Varied", new_python)
    command = [COMMAND, "run", "grounding", corpus_of(tmp_path / "b", "hang"), "--agent", file]
    with subprocess.Popen([*command, "--paths", "direct", "--out", tmp_path / "run"]) as run:
        wait_until(started)
        processes = started()
        run.kill()
    assert len(processes) == 2
    wait_until(lambda: not any(map(alive, processes)))


def test_an_interpreter_that_cannot_serve_is_named_with_the_cause(tmp_path, new_python):
    causes = {
        ("nowhere/python", "a:b"): "there is no program at .*nowhere",
        (make_environment(tmp_path / "bare", sys.executable), "a:b"): "cannot import numpy",
        (shutil.which("git"), "a:b"): "ended with exit status 1; name a Python interpreter",
        (new_python, "json:loads"): "json:loads could not be built: TypeError",
        (new_python, json.loads): 'name it as "module:name"',
    }
    if too_old := make_environment(tmp_path / "old", "3.9"):
        causes[too_old, "a:b"] = r"it is Python 3\.9.*; use 3\.10 or later"
    for (python, factory), cause in causes.items():
        agent = {"kind": "python", "python": python, "factory": factory}
        with pytest.raises(api.ScreengaugeError, match=cause):
            read_agent(agent).prepare(print).build(workspace(tmp_path))


def test_its_recording_replays_there_and_in_a_worker(tmp_path, old_python):
    shutil.copy(EXAMPLES / "session" / "painter.py", tmp_path)
    (tmp_path / "recording.py").write_text(RECORDING)
    there = agent_file(tmp_path, "recording:make", old_python)
    read_agent(there).prepare(print).build(workspace(tmp_path))[0].close()
    for file in (agent_file(tmp_path, "painter:Painter"), there):
        checks = api.run_replay(tmp_path / "session", file)
        assert (checks.judgement.verdict, checks.replays[0].recorded_replies) == ("pass", 6)
    assert api.run_replay(tmp_path / "session", there, ask_again=True).judgement.verdict == "pass"
    with acting_agent(PackedAgent.of(read_agent(there).prepare(print), workspace(tmp_path))) as live:
        live.begin("Paint", 0)
        grey = api.Frame(np.full((40, 40, 3), 90, np.uint8))
        assert live.act(turn := api.Turn(0, 0, [grey], live.perceive(grey), ())).actions[0].point == (20, 20)
    assert [(call.reply, call.sampling) for call in turn.calls] == [("0", {"temperature": 0})]
    (tmp_path / "painter.py").write_text((tmp_path / "painter.py").read_text().replace("Which of", "Which"))
    (check,) = api.run_replay(tmp_path / "session", there).judgement.checks
    assert (check.verdict, "tick 0 differs" in check.reason) == ("fail", True)


RECORDING = """
import os, tempfile
import numpy as np
import painter
from screengauge import *

def refused(decision=Decision(), observation=Perception(()), seed=0, **more):
    try:
        with Recorder(tempfile.mkdtemp(dir="."), "", seed, agent={"api_key": "hunter2hunter2"}) as recorder:
            turn = recorder.turn(Frame(np.zeros((2, 2, 3), np.uint8)), observation)
            recorder.add(turn, decision, ["confirmed"] * len(decision.actions), **more)
    except ScreengaugeError as error:
        return "cannot be recorded" in str(error)

def make():
    if not os.path.exists("session"):
        painter.main("session")
        assert not refused(Decision([Action("key", details={"n": np.int8(1)})]))
        assert not refused(truth=Truth(texts=[TrueText("a")]), game="ended")
        assert refused(seed=2**70) and refused(game="lost") and refused(truth=Truth(texts=[TrueText(" ")]))
        assert refused(Decision([Action("click", (1, 2, 3))]))
        assert refused(Decision([Action("click", (1e9, 2))]))
        assert refused(observation=Perception([Mark("1", (0, 0, 1, 1), (0, 0))]))
        assert refused(observation=Perception([Mark(1, (0, 0, 1, float("nan")), (0, 0))]))
        assert refused(observation=Perception([{"number": 1}]))
    return painter.Painter()
"""


def test_the_cache_and_resume_see_its_modules_and_packages(tmp_path):
    make_environment(tmp_path, sys.executable, f"numpy=={np.__version__}")
    source = "import early\nclass Agent:\n def direct(self, *_):\n  import late\n  return early.X, late.Y"
    for name, text in {"mine": source, "early": "X = 11", "late": "Y = 11"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    corpus, file = corpus_of(tmp_path / "c", "it"), agent_file(tmp_path, "mine:Agent", PYTHON, cache=True)

    def answer(out=None):
        result = api.run_grounding(corpus, file, out)
        return result.rows["y"][0], bool(result.header.findings.notes)

    assert [answer(tmp_path / "run"), answer()] == [(11, False), (11, True)]
    (tmp_path / "late.py").write_text("Y = 12")
    assert answer() == (12, False)
    next(tmp_path.glob(".venv/**/site-packages")).joinpath("another-1.dist-info").mkdir()
    assert answer() == (12, False)
    (tmp_path / "early.py").write_text("X = 12")
    with pytest.raises(api.ScreengaugeError, match="holds a different run"):
        api.run_grounding(corpus, file, tmp_path / "run", resume=True)


def test_latency_is_of_its_process_and_a_commit_borrows_the_environment(tmp_path, one_look):
    python = make_environment(tmp_path, sys.executable, f"numpy=={np.__version__}")
    (source := tmp_path / "src").mkdir()
    next(tmp_path.glob(".venv/**/site-packages")).joinpath("editable.pth").write_text(str(source))
    (source / "mine.py").write_text("from guest_agent import Busy")
    file = agent_file(tmp_path, "mine:Busy", os.path.relpath(python, tmp_path))
    git = "git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.com"
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        subprocess.run([*git, *step], check=True)
    (source / "mine.py").write_text("from guest_agent import Varied as Busy")
    checks = api.run_latency(
        corpus_of(tmp_path / "c", "array"), file, against="HEAD", calls="perceive", processes=2, values=3
    )
    samples = checks.timing.samples
    assert set(samples.filter(side="agent")["phase"]) == {"perceive"}
    whole, work = (samples.filter(side="against", phase=name) for name in ("perceive", "perceive.work"))
    assert (whole["ms"] >= work["ms"]).all()
    assert whole["cpu_ms"].is_between(20, 25).all()
    held = {side: footprint.memory_mb for side, footprint in checks.latency.footprints.items()}
    assert held["agent"] < 70, "the process that relays calls is not the agent"
    assert 140 < held["against"] - held["agent"] < 170


def test_a_profile_has_the_operators_of_a_perception_table(tmp_path):
    detector = runpy.run_path(str(EXAMPLES / "onnx" / "make_detector.py"))["detector"]()
    onnx.save(detector, model := tmp_path / "d.onnx")
    perception = {"kind": "python", "factory": "guest_agent:Network", "options": {"model": str(model)}}
    file = agent_file(tmp_path, "builtins:object", perception=perception | {"python": sys.executable})
    checks = api.profile(corpus_of(tmp_path / "c", "it"), file, processes=2)
    assert "Conv" in {operator.name for operator in checks.profile.operators["agent"]}


def test_a_transform_can_use_the_engines(tmp_path, new_python):
    file = agent_file(tmp_path, "guest_agent:Varied", new_python)
    assert api.run_transforms(agent=file, quick=True).judgement.verdict == "pass"


def test_an_option_may_be_of_a_class_beside_the_agent(tmp_path, new_python, monkeypatch):
    (tmp_path / "aimed.py").write_text(
        "class Aim:\n    x = 21\nclass Agent:\n    def __init__(self, aim):\n"
        "        self.direct = lambda *given: (aim.x, 20)"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    options = {"aim": importlib.import_module("aimed").Aim()}
    agent = {"kind": "python", "factory": "aimed:Agent", "python": new_python, "options": options}
    assert api.run_grounding(corpus_of(tmp_path / "corpus", "it"), agent).rows["x"].to_list() == [21]
