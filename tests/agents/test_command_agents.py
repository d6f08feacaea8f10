"""Agents that are executables."""

import json
import re
import shutil
import subprocess
import sys

import jsonschema
import psutil
import pytest

from drawn import squares_corpus
from harness import COMMAND, EXAMPLES, ROOT, SUPPORT, alive, missing, screengauge, wait_until, write_labels
from screengauge import ScreengaugeError, run_grounding
from screengauge.agents.command.messages import schemas
from scripted import corpus_of, frame


def wayward(tmp_path, *arguments):
    command = [sys.executable, str(SUPPORT / "wayward.py"), *arguments]
    (tmp_path / "agent.toml").write_text(
        f'kind = "command"\nconvention = "unit"\ncommand = {json.dumps(command)}'
    )
    return tmp_path / "agent.toml"


def processes(log):
    pids = re.findall(r"pids (\d+) (\d+)", log.read_text())[0]
    return [psutil.Process(int(pid)) for pid in pids if psutil.pid_exists(int(pid))]


def test_each_fault_costs_one_row_and_standard_error_is_kept(tmp_path):
    cases = {
        "crash": ("error", "exit status 1; its standard error ends: waking up\nlast words"),
        "hang": ("error", "no answer in 1 s"),
        "chatter": ("error", "wrote 'Loading...', which is not a JSON object"),
        "flood": ("hit", ""),
        'say {"id": 999, "point": [20, 20]}': ("error", "lacks the request's id"),
        'say {"error": "out of memory"}': ("error", "out of memory"),
        'say {"point": [20]}': ("bad_reply", "$.point"),
        'say {"pont": [20, 20]}': ("bad_reply", "unknown field `pont`"),
        "say {}": ("bad_reply", "neither"),
        'say {"point": null}': ("abstained", ""),
        'say {"reply": "(0.2, 0.2)"}': ("hit", "(0.2, 0.2)"),
    }
    descriptions = [text for case in cases for text in (case, "fine")]
    corpus = write_labels(tmp_path / "c", [frame(tmp_path / "c", "f", *descriptions)])
    result = run_grounding(corpus, wayward(tmp_path), tmp_path / "run", timeout=1)
    for description, outcome, reply in result.rows.select("description", "outcome", "reply").iter_rows():
        expected, said = cases.get(description, ("hit", ""))
        assert (outcome, said in reply) == (expected, True), (description, reply)
    assert result.summary.lacking == ("marks", "refine")
    assert "last words" in (tmp_path / "run" / "agent.log").read_text()
    assert not any(map(alive, processes(tmp_path / "run" / "agent.log")))
    assert {file.name for file in (tmp_path / "run").iterdir()} - {".lock"} == {
        "run.json",
        "rows.parquet",
        "agent.log",
    }


def test_kill_9_leaves_neither_the_command_nor_its_child(tmp_path):
    corpus, log = corpus_of(tmp_path / "corpus", "hang"), tmp_path / "run" / "agent.log"
    with subprocess.Popen(
        [COMMAND, "run", "grounding", corpus, "--agent", wayward(tmp_path), "--out", log.parent]
    ) as run:
        wait_until(lambda: log.exists() and "pids" in log.read_text())
        started = processes(log)
        run.kill()
    assert len(started) == 2
    wait_until(lambda: not any(map(alive, started)))


def test_requests_follow_the_schema_and_lead_nowhere_near_the_labels(tmp_path):
    corpus = corpus_of(tmp_path / "corpus", "anything")
    row = run_grounding(corpus, wayward(tmp_path, "marks"), paths="marks").rows.row(0, named=True)
    request, schema = json.loads(row["reply"]), json.loads(schemas()["request.schema.json"])
    jsonschema.validate(request, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(request | {"frame": "0.png"}, schema)
    assert row["outcome"] == "hit"
    assert str(corpus) not in row["reply"]


def test_the_shipped_schemas_are_current():
    assert {file.name: file.read_bytes() for file in (ROOT / "docs" / "schemas").iterdir()} == schemas()


@pytest.mark.parametrize(
    ("fault", "cause"), [("stillborn", "no weights here"), ("future", "speaks protocol 2")]
)
def test_a_command_that_cannot_start_stops_the_run(tmp_path, fault, cause):
    with pytest.raises(ScreengaugeError, match=cause):
        run_grounding(corpus_of(tmp_path / "corpus", "x"), wayward(tmp_path, fault))


def test_a_refused_run_leaves_the_log_alone_and_secrets_stay_out_of_the_header(tmp_path):
    corpus, out = corpus_of(tmp_path / "corpus", "x"), tmp_path / "run"
    run_grounding(corpus, wayward(tmp_path, "--api-key", "hunter2", "--token=hunter2"), out)
    with pytest.raises(ScreengaugeError, match="holds a different run"):
        run_grounding(corpus, wayward(tmp_path, "other"), out, resume=True)
    assert (out / "agent.log").read_text() == "waking up\n"
    assert "hunter2" not in (out / "run.json").read_text()


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        ("none", None),
        ("stillborn", "start"),
        ("chatty", "direct"),
        ("ghost", "marks"),
        ("obliging", "an unknown method gets an error"),
        ("clingy", "it exits when its input ends"),
    ],
)
def test_check_agent_finds_each_breach(tmp_path, fault, failed):
    done = screengauge("check-agent", wayward(tmp_path, fault))
    assert re.findall(r"(?m)^FAIL ([^:]*)", done.stdout) == ([failed] if failed else [])
    assert done.returncode == bool(failed)


def test_the_rust_example(tmp_path, spec):
    if not shutil.which("rustc"):
        missing("rustc is not installed")
    folder = shutil.copytree(EXAMPLES / "rust", tmp_path / "my agent")
    subprocess.run(
        ["rustc", "-O", "--edition", "2021", "-D", "warnings", "colour_agent.rs"], cwd=folder, check=True
    )
    with (folder / "agent.toml").open("a") as file:
        file.write('text_weights = "rapidocr"\n')
    assert screengauge("check-agent", folder / "agent.toml").returncode == 0
    rows = run_grounding(squares_corpus(tmp_path / "corpus"), folder / "agent.toml").rows
    assert rows["outcome"].to_list() == ["hit"] * 18
