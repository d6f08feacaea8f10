"""A command that fails leaves no pass behind, and destroys no rows."""

import json
import shutil
from contextlib import nullcontext
from xml.etree import ElementTree

import polars as pl
import pytest

import hoarder
import screengauge as api
from harness import screengauge, write_labels
from pointer import Pointer, pointer
from screengauge.errors import NoVerdictError
from screengauge.runner import judge_run
from scripted import corpus_of, frame, scripted


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Each suite's input."""
    root = tmp_path_factory.mktemp("given")
    corpus = write_labels(root / "corpus", [frame(root / "corpus", f"f{i}", "it") for i in range(80)])
    (root / "screens.toml").write_text(
        '[[configuration]]\nname = "one"\nplatform = "x11"\nmonitors = [{ origin = [0, 0], size = [64, 48] }]'
    )
    return {
        "grounding": corpus,
        "perception": corpus,
        "transforms": root / "screens.toml",
        "replay": hoarder.record(root / "session"),
    }


@pytest.fixture(scope="module")
def passing(given, tmp_path_factory):
    root = tmp_path_factory.mktemp("passing")
    (root / "points").write_text(
        "\n".join(json.dumps({"target": f"f{i}-0", "point": [20, 20]}) for i in range(80))
    )
    api.score(given["grounding"], root / "points", root / "run")
    return root / "run"


@pytest.fixture
def run(passing, tmp_path):
    return shutil.copytree(passing, tmp_path / "run")


def verdict(folder, baseline=None):
    return judge_run(folder, baseline or folder, 5)[0].verdict


@pytest.mark.parametrize(
    "command",
    [
        ("run", "grounding", "c", "--workers", 0),
        ("run", "gronding", "c"),
        ("run", "scenarios", "--trials", 0),
        ("profile", "missing"),
        ("merge",),
        ("--verbose", "run", "grounding", "c"),
        ("rnu", "grounding", "c"),
    ],
)
def test_a_refused_command_line_or_another_suite_voids_the_run(run, passing, command):
    assert screengauge(*command, f"--out={run}").returncode == 2
    assert verdict(run, passing) == "no verdict"
    with pytest.raises(NoVerdictError, match=r"delete .*void\.txt"):
        api.open_result(run)
    (run / "void.txt").unlink()
    assert verdict(run, passing) == "pass"


def test_bad_input_makes_no_folder_and_touches_no_other_programs(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "report.html").write_text("theirs")
    (tmp_path / "theirs" / "run.json").write_text("{}")
    for name in ("new", "theirs"):
        assert screengauge("run", "grounding", tmp_path / "missing", "--out", tmp_path / name).returncode == 2
    assert screengauge("run", "grounding", "--out", tmp_path / "theirs").returncode == 2
    assert screengauge("gate", tmp_path / "theirs").returncode == 2
    assert sorted(file.name for file in tmp_path.rglob("*")) == ["report.html", "run.json", "theirs"]


def test_a_voided_shard_is_not_merged(given, tmp_path):
    shards = tmp_path / "shards"
    for number in (1, 2):
        api.run_grounding(given["grounding"], Pointer, shards / str(number), shard=f"{number}/2")
    with pytest.raises(api.ScreengaugeError, match="--replace"):
        api.run_grounding(given["grounding"], pointer((1, 1)), shards / "2", shard="2/2")
    with pytest.raises(NoVerdictError, match="failed or is still running"):
        api.merge(shards)


def test_replace_keeps_the_earlier_rows_until_its_own_run_has_finished(tmp_path):
    out, agent = tmp_path / "run", scripted(tmp_path / "log")
    first = api.run_grounding(corpus_of(tmp_path / "one", "point 20 20"), agent, out, paths="direct")
    corpus = corpus_of(tmp_path / "two", "point 1 1", "point 2 2")
    with pytest.raises(api.ScreengaugeError, match="no such weights"):
        api.run_grounding(corpus, scripted(tmp_path / "log", name="unbuildable"), out, replace=True)
    assert pl.read_parquet(out / "rows.parquet").equals(first.rows)

    def interrupt(done, total):
        if done and (out / "parts").exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.run_grounding(
            corpus, agent, out, paths="direct", replace=True, progress=lambda _: nullcontext(interrupt)
        )
    assert (verdict(out), api.open_result(out / "replaced" / "1").rows.equals(first.rows)) == (
        "no verdict",
        True,
    )
    with pytest.raises(api.ScreengaugeError, match="give one"):
        api.run_grounding(corpus, agent, out, resume=True, replace=True)
    second = api.run_grounding(corpus, agent, out, paths="direct", resume=True)
    assert (second.rows["x"].to_list(), (out / "replaced").exists()) == ([1, 2], False)


def test_a_run_that_is_all_errors_exits_3_and_keeps_the_one_that_it_replaced(given, run, tmp_path):
    (tmp_path / "broken.py").write_text(
        "class Broken:\n    def direct(self, *given): 1 / 0\n    perceive = transform = act = direct\n"
    )
    (agent := tmp_path / "agent.toml").write_text('kind = "python"\nfactory = "broken:Broken"')
    for suite, *options in (["grounding"], ["perception"], ["transforms", "--only"], ["replay"]):
        out = run if suite == "grounding" else tmp_path / suite
        done = screengauge("run", suite, given[suite], *options, "--agent", agent, "--out", out, "--replace")
        assert done.returncode == 3
        assert suite == "replay" or "every row is an error, such as: ZeroDivisionError" in done.stderr
    assert api.open_result(run / "replaced" / "1").rates["rate"][0] == 1


@pytest.mark.parametrize("fault", [("--margin", 0), ("--margin", "wide"), ("--baseline", __file__)])
def test_a_gate_that_fails_leaves_no_pass_in_any_file(run, passing, tmp_path, fault):
    files = "--junit", tmp_path / "gate.xml", "--markdown", tmp_path / "summary"
    assert screengauge("gate", run, "--baseline", passing, *files).returncode == 0
    (run / "report.html").write_text("pass")
    assert screengauge("gate", run, "--baseline", passing, *files, *fault).returncode == 2
    assert ElementTree.parse(tmp_path / "gate.xml").getroot().get("errors") == "1"
    assert (tmp_path / "summary").read_text().rpartition("## screengauge: ")[2].startswith("no verdict")
    assert [*run.glob("gate*"), *run.glob("report*")] == []


def test_no_file_of_another_sort_is_overwritten(given, run, passing, tmp_path):
    api.run_perception(given["perception"], Pointer, tmp_path / "seen")
    baseline = tmp_path / "baseline.json"
    assert screengauge("baseline", run, "--out", baseline).returncode == 0
    (tmp_path / "pytest.xml").write_text('<testsuites name="pytest tests"/>')
    (tmp_path / "index.html").write_text("<title>Mine</title>")
    for *command, file in [
        ("baseline", tmp_path / "seen", "--out", baseline),
        ("baseline", run, "--out", run / "run.json"),
        ("gate", run, "--baseline", passing, "--junit", tmp_path / "pytest.xml"),
        ("gate", run, "--baseline", passing, "--junit", run / "rows.parquet"),
        ("gate", run, "--baseline", baseline, "--markdown", baseline),
        ("blame", given["replay"], "--out", tmp_path / "index.html"),
    ]:
        before = file.read_bytes()
        assert (screengauge(*command, file).returncode, file.read_bytes()) == (2, before)
    baseline.write_text("<<<<<<< HEAD\n" + baseline.read_text())
    assert screengauge("baseline", run, "--out", baseline).returncode == 0


def test_no_baseline_of_no_hits_and_no_verdict_with_no_shared_path(tmp_path):
    corpus, agent = corpus_of(tmp_path / "corpus", "point 1 1"), scripted(tmp_path / "log")
    for path in ("direct", "marks"):
        api.run_grounding(corpus, agent, tmp_path / path, paths=path)
    refused = screengauge("baseline", tmp_path / "direct", "--out", tmp_path / "b.json")
    assert (refused.returncode, "no hits" in refused.stderr, (tmp_path / "b.json").exists()) == (
        3,
        True,
        False,
    )
    unshared = screengauge("gate", tmp_path / "direct", "--baseline", tmp_path / "marks")
    assert (unshared.returncode, "share no path" in unshared.stdout) == (3, True)


def test_rescoring_keeps_a_runs_clusters(tmp_path):
    frames = [
        frame(tmp_path / "c", "same", "it", "it") | {"id": f"f{i}", "session": f"s{i}"} for i in range(50)
    ]
    for each in frames:
        each["targets"] = [target | {"id": each["id"] + target["id"]} for target in each["targets"]]
    first = api.run_grounding(corpus := write_labels(tmp_path / "c", frames), Pointer, tmp_path / "first")
    again = api.score(corpus, tmp_path / "first", tmp_path / "again")
    assert (first.summary.sessions, again.summary.sessions) == (1, 1)
    assert verdict(tmp_path / "again", tmp_path / "first") == "no verdict"


@pytest.mark.parametrize("repeats", [{"b": "a", "c": "b"}, {"a": "c", "b": "a", "c": "b"}])
def test_a_chain_or_a_ring_of_duplicates_is_one_cluster(tmp_path, repeats):
    frames = [frame(tmp_path, name, "it", duplicate_of=repeats.get(name)) for name in "abcd"]
    assert api.run_grounding(write_labels(tmp_path, frames), Pointer).summary.sessions == 2


def test_a_run_of_mostly_errors_keeps_the_one_that_it_replaced(run, tmp_path):
    corpus = corpus_of(tmp_path / "corpus", "point 20 20", "raise", "raise")
    result = api.run_grounding(corpus, scripted(tmp_path / "log"), run, paths="direct", replace=True)
    assert result.rows["outcome"].to_list() == ["hit", "error", "error"]
    assert api.open_result(run / "replaced" / "1").rates["rate"][0] == 1
