"""What holds for every suite in the table."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import psutil
import pytest
import tomli_w

import hoarder
import screengauge as api
from harness import COMMAND, ROOT, SUPPORT, alive, missing, screengauge, wait_until, write_labels
from pointer import Pointer
from screengauge.suites import SUITES, load
from screengauge.suites.safety.trace import CASES
from scripted import frame

ONE_SCREEN = """
[[configuration]]
name = "one"
platform = "x11"
monitors = [{ origin = [0, 0], size = [64, 48] }]
"""
SMOKE = ROOT / "corpus" / "scenarios" / "smoke"


class Case(NamedTuple):
    inputs: list
    """The first is what the suite is run on."""
    options: dict
    verdict: str = "pass"


def released_trace():
    held = [(1, "down", "w"), (10, "trigger", None), (20, "up", "w"), (2000, "end", None)]
    for case in CASES:
        yield {"ms": 0, "event": "begin", "case": case}
        for ms, what, key in held:
            if case != "dry-run" or not key:
                yield {"ms": ms, "event": what, **({"input": key} if key else {})}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """For each suite, a small run that passes. A new suite needs an entry here."""
    root = tmp_path_factory.mktemp("given")
    corpus = write_labels(root / "corpus", [frame(root / "corpus", f"f{i}", "it") for i in range(80)])
    few = write_labels(root / "few", [frame(root / "few", f"f{i}", "it") for i in range(2)])
    (root / "points").write_text(
        "\n".join(json.dumps({"target": f"f{i}-0", "point": [20, 20]}) for i in range(80))
    )
    (root / "screens.toml").write_text(ONE_SCREEN)
    (root / "trace").write_text("\n".join(map(json.dumps, released_trace())))
    page = (ROOT / "tests" / "fixtures" / "tasks" / "desk.html").as_uri()
    task = {"id": "any", "goal": "Do nothing", "success": {"js": "true"}}
    (root / "tasks.toml").write_text(tomli_w.dumps({"app": {"url": page, "view": "320x240"}, "task": [task]}))
    against = {
        "against": {"kind": "python", "factory": Pointer, "options": {"sleep_s": 0.005}},
        "calls": "direct",
        "margin": 1000,
        "processes": 2,
    }
    return {
        "grounding": Case([corpus, Pointer], {}),
        "perception": Case([corpus, Pointer], {}),
        "tasks": Case([root / "tasks.toml", Pointer], {"workers": 1}, "no verdict"),
        "latency": Case([few, Pointer], against),
        "transforms": Case([root / "screens.toml"], {"only": True}),
        "replay": Case([hoarder.record(root / "session"), hoarder.Hoarder], {}),
        "safety": Case([root / "trace"], {}),
        "scenarios": Case([SMOKE], {}),
        "profile": Case([few, Pointer], {"processes": 2}, "no verdict"),
        "score": Case([corpus, root / "points"], {}),
        "merge": Case([root / "shards"], {}),
    }


@pytest.fixture(scope="module", params=SUITES)
def suite(request):
    return request.param


@pytest.fixture(scope="module")
def case(suite, cases, request):
    if suite == "merge":
        for number in (1, 2):
            api.run_grounding(
                *cases["grounding"].inputs, cases[suite].inputs[0] / str(number), shard=f"{number}/2"
            )
    if suite == "scenarios":
        if sys.platform != "linux":
            pytest.skip("scenarios need Linux")
        return cases[suite]._replace(options={"godot": request.getfixturevalue("godot").binary})
    return cases[suite]


@pytest.fixture(scope="module")
def finished(suite, case, tmp_path_factory):
    out = tmp_path_factory.mktemp("finished") / "run"
    return out, api.run(suite, *case.inputs, out=out, **case.options)


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "run")


def command(suite, case, *more):
    inputs = [each for each in case.inputs if not callable(each)]
    return [*SUITES[suite].split(), *inputs, *more]


def test_it_opens_from_python_and_is_gated_and_reported(case, finished, run):
    result = finished[1]
    opened = (api.open_checks if result.header.absolute else api.open_result)(run)
    assert opened.rows.equals(result.rows)
    assert json.loads(opened.to_json()) == json.loads(result.to_json())
    assert api.gate(run, finished[0]).verdict == case.verdict
    assert f"· {result.header.suite} · screengauge</title>" in api.report(run).read_text("utf-8")


def test_a_failed_command_leaves_no_pass_and_keeps_the_rows(suite, case, finished, run, tmp_path):
    rows = (run / "rows.parquet").read_bytes()
    for name in ("gate.md", "gate.xml", "gate.json", "report.html"):
        (run / name).write_text("pass")
    with pytest.raises((api.ScreengaugeError, OSError)):
        api.run(suite, tmp_path / "missing", *case.inputs[1:], out=run, replace=True, **case.options)
    assert [*run.glob("gate*"), *run.glob("report*")] == []
    judgement = api.gate(run, finished[0])
    assert (judgement.verdict, "void.txt" in judgement.checks[0].reason) == ("no verdict", True)
    assert (run / "rows.parquet").read_bytes() == rows

    api.run(suite, *case.inputs, out=run, replace=True, **case.options)
    assert (api.gate(run, finished[0]).verdict, (run / "replaced").exists()) == (case.verdict, False)


def test_an_option_that_does_not_apply_is_refused(suite, case, finished, run):
    own = inspect.signature(load(suite, "options")).parameters
    foreign = next(name for name in ("workers", "budgets") if name not in own)
    refused = screengauge(*command(suite, case, f"--{foreign}", 2, "--out", run))
    assert (refused.returncode, f"No such option: --{foreign}" in refused.stderr) == (2, True)
    assert (run / "void.txt").exists()
    with pytest.raises(TypeError, match=foreign):
        api.run(suite, *case.inputs, **{foreign: 2})


@pytest.mark.skipif(sys.platform != "linux", reason="It mounts a folder.")
def test_a_read_only_run_can_be_gated(case, finished, run):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        missing("unshare cannot make a mount namespace")
    before, script = sorted(run.iterdir()), 'mount --bind -o ro "$0" "$0" && exec "$@"'
    gate = [COMMAND, "gate", run, "--baseline", finished[0], "--json"]
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, run, *gate], capture_output=True, check=False
    )
    assert (json.loads(done.stdout)["verdict"], sorted(run.iterdir())) == (case.verdict, before)


@pytest.mark.skipif(sys.platform != "linux", reason="Some suites need it.")
def test_a_kill_leaves_no_process_and_no_pass(suite, case, finished, run, tmp_path):
    own, hanging = inspect.signature(load(suite, "options")).parameters, tmp_path / "hanging"
    script = f"sh -c 'sleep 600 & touch {hanging}; wait'"
    (agent := tmp_path / "agent.toml").write_text(
        tomli_w.dumps(
            {
                "kind": "python",
                "factory": "pointer:Pointer",
                "options": {"hangs_at": str(hanging)},
                "declare": {"runtime": {"hoard": "1"}},
            }
        )
    )
    if "worker" in own:
        arguments = command(suite, case, "--worker", script, "--godot", case.options["godot"])
    elif "executor" in own:
        arguments = [*SUITES[suite].split(), "--executor", script]
    elif "agent" in own:
        arguments = command(suite, case, "--agent", agent)
    else:  # It starts nothing, so it is killed while it waits for its input.
        os.mkfifo(pipe := tmp_path / "frames.jsonl")
        arguments, hanging = [*SUITES[suite].split(), *[pipe] * len(case.inputs)], run / "void.txt"
    with psutil.Popen([COMMAND, *arguments, "--out", run, "--replace"], cwd=SUPPORT) as parent:
        wait_until(hanging.exists)
        children = parent.children(recursive=True)
        parent.kill()
    assert children or hanging.parent == run
    wait_until(lambda: not any(map(alive, children)))
    assert api.gate(run, finished[0]).verdict == "no verdict"
