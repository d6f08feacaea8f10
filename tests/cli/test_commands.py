"""The installed command, on real frames with the reference agent."""

import json
import os
import signal
import subprocess
import sys

import polars as pl
import psutil
import pytest
from PIL import Image

from harness import COMMAND, STARTER, SUPPORT, alive, real_corpus, screengauge, wait_until, write_labels
from nightly import quick_and_nightly
from screengauge import run_grounding
from scripted import corpus_of, frame, scripted_file

KILLED = 15 if sys.platform == "win32" else -9
FRAMES = ["neverball-001", "neverball-006", "neverball-007", "neverball-008", "supertux-008", "supertux-010"]


@pytest.fixture(scope="module")
def command(tmp_path_factory, agent_file):
    return [
        "run",
        "grounding",
        real_corpus(tmp_path_factory.mktemp("a corpus"), FRAMES),
        "--agent",
        agent_file,
    ]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, command):
    out = tmp_path_factory.mktemp("run")
    done = screengauge(*command, "--out", out, "--workers", 1, "--no-cache", "--json")
    assert done.returncode == 0, done.stderr
    return out, json.loads(done.stdout)


def test_the_json_agrees_with_the_rows_and_the_header_says_what_ran(undisturbed):
    out, result = undisturbed
    rows, header = pl.read_parquet(out / "rows.parquet"), json.loads((out / "run.json").read_text())
    for path in ("direct", "marks", "refine"):
        rate = result["paths"][path]
        assert (rate["n"], rate["hits"]) == (len(rows) / 3, len(rows.filter(path=path, outcome="hit")))
        assert rate["low"] < rate["rate"] < rate["high"]
    assert (header["provider"], header["precision"], header["threads"]) == ("CPUExecutionProvider", "int8", 1)
    assert "onnxruntime" in header["runtime"]
    assert all(len(model["sha256"]) == 64 for model in header["models"])


@pytest.fixture(scope="module")
def of_the_reference(command, undisturbed):
    return command, undisturbed[0]


@pytest.fixture(scope="module")
def of_a_script(tmp_path_factory):
    """A command that takes as long as the reference agent's and no CPU time, and its undisturbed run."""
    folder = tmp_path_factory.mktemp("scripted")
    corpus = corpus_of(folder / "corpus", *(f"slow 0.5 point {i} 20" for i in range(10)))
    run_grounding(corpus, agent := scripted_file(folder), folder / "run", paths="direct", workers=2)
    return ["run", "grounding", corpus, "--agent", agent, "--paths", "direct", "--resume"], folder / "run"


@quick_and_nightly("runs", "of_a_script", "of_the_reference")
@pytest.mark.parametrize("fault", ["ctrl-c", "kill parent", "kill worker"])
def test_after_a_fault_no_worker_is_left_and_the_rows_come_out_the_same(
    tmp_path, request, monkeypatch, runs, fault
):
    if fault == "ctrl-c" and sys.platform == "win32":
        pytest.skip("Windows sends Ctrl-C to a whole console, which the tests share")
    command, undisturbed = request.getfixturevalue(runs)
    monkeypatch.chdir(SUPPORT)
    arguments = [COMMAND, *map(str, command), "--out", str(tmp_path), "--workers", "2"]
    with psutil.Popen(arguments, start_new_session=True, stderr=subprocess.PIPE, text=True) as parent:
        wait_until(lambda: any(tmp_path.glob("parts/*")))
        children = parent.children(recursive=True)
        workers = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        assert len(workers) == 2
        if fault == "ctrl-c":
            os.killpg(parent.pid, signal.SIGINT)
        elif fault == "kill parent":
            workers[0].suspend()
            parent.kill()
        else:
            workers[0].kill()
        assert "Traceback" not in parent.communicate()[1]
        assert parent.returncode == {"ctrl-c": 130, "kill parent": KILLED, "kill worker": 0}[fault]
    wait_until(lambda: not any(map(alive, children)))
    assert screengauge(*command, "--out", tmp_path, "--workers", 3).returncode == 0
    assert pl.read_parquet(tmp_path / "rows.parquet").equals(pl.read_parquet(undisturbed / "rows.parquet"))


@pytest.mark.nightly  # For every change, ci/check_installs.sh runs the demo.
def test_demo(agent_file):
    done = screengauge("demo", "--agent", agent_file, "--paths", "Marks", "--json")
    result = json.loads(done.stdout)
    assert result["frames"] == 20
    assert result["paths"]["marks"]["rate"] > 0.5
    assert result["paths"]["marks"]["proposed"]["rate"] > 0.85


def test_a_blank_frame_is_a_normal_frame(tmp_path, agent_file):
    corpus = write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "blank", "Quit")])
    Image.new("RGB", (100, 100)).save(corpus / "blank.png")
    done = screengauge("run", "grounding", corpus, "--out", tmp_path / "run", "--agent", agent_file)
    assert done.returncode == 0
    assert "One session gives no interval" in done.stdout
    outcomes = pl.read_parquet(tmp_path / "run" / "rows.parquet")["outcome"].to_list()
    assert outcomes == ["abstained", "not_proposed", "not_proposed"]


def test_a_bad_corpus_is_reported_before_the_models_are_looked_for(tmp_path):
    corpus = write_labels(tmp_path, [frame(tmp_path, "a", "x", image="\x1b[2Jgone.png")])
    (tmp_path / "a.toml").write_text('text_weights = "nowhere"')
    done = screengauge("run", "grounding", corpus, "--out", tmp_path / "run", "--agent", tmp_path / "a.toml")
    assert (done.returncode, done.stdout) == (2, "")
    within = f"{corpus}{os.sep}"
    assert done.stderr == f"error: {within}frames.jsonl:1: image {within}\\x1b[2Jgone.png does not exist\n"
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "option", [("--paths", "direct,zoom"), ("--workers", 0), ("--viable", 0.5), ("--timeout", "nan")]
)
def test_bad_usage_exits_2(tmp_path, option):
    done = screengauge("run", "grounding", STARTER, "--out", tmp_path / "run", *option)
    assert done.returncode == 2
    assert option[0] in done.stderr


def test_a_missing_provider_stops_the_run(tmp_path, command):
    (tmp_path / "a.toml").write_text('text_weights = "rapidocr"\nprovider = "NoSuchExecutionProvider"')
    done = screengauge(*command, "--out", tmp_path / "run", "--agent", tmp_path / "a.toml")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(
        "error: provider 'NoSuchExecutionProvider' is not available"
    )


def test_marks_draws_and_lists(tmp_path, agent_file):
    done = screengauge(
        "marks", STARTER / "flare/002.webp", "--out", tmp_path / "m.png", "--agent", agent_file
    )
    assert "Randomize" in done.stdout
    with Image.open(tmp_path / "m.png") as drawn:
        assert drawn.size == (1280, 720)
    assert screengauge("marks", tmp_path / "m.png", "--out", tmp_path / "m.png").returncode == 2


def test_help_imports_nothing_heavy():
    program = "import sys, screengauge.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"numpy", "polars", "cv2", "numba", "onnxruntime", "rich"} & set(loaded.split())
