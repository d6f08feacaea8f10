"""The suite, the pool and the run folder together, with real workers and a scripted agent."""

import errno
import os
from contextlib import nullcontext

import polars as pl
import pytest

from harness import write_labels
from screengauge import run_grounding
from screengauge.errors import InputError, RunFolderError, WorkerError
from screengauge.runs.writer import open_run
from scripted import BLINDING_GREY, MARKED, UNMARKED, calls, corpus_of, frame, scripted

HIT = "point 20 20"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "calls"


@pytest.fixture
def script(log):
    return scripted(log)


def run(tmp_path, script, out="run", on_progress=lambda done, total: None, **options):
    def progress(activity):
        return nullcontext(on_progress if activity == "Measuring frames" else lambda done, total: None)

    options = {"paths": "direct", "workers": 1, "resume": True, "progress": progress} | options
    return run_grounding(tmp_path / "corpus", script, tmp_path / out, **options).rows


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_each_outcome(tmp_path, script):
    triangle = [[10, 10], [30, 10], [10, 29]]
    cases = [
        # The target, then its outcome on direct, marks and refine.
        ("point 10 10", "hit abstained hit"),
        ("point 29.99 29.99", "hit abstained hit"),
        ("point 30 20", "miss abstained miss"),
        ("point nan 20", "bad_reply abstained bad_reply"),
        ("mark 1", "abstained hit abstained"),
        ("mark 2", "abstained miss abstained"),
        ("mark 9", "abstained bad_reply abstained"),
        ("raise", "error error error"),
        ({"description": "mark 2", "box": UNMARKED}, "abstained not_proposed not_proposed"),
        ({"description": "offer", "box": UNMARKED}, "abstained not_proposed abstained"),
        ({"description": "raise", "box": UNMARKED}, "error error error"),
        ({"description": "point 12 12", "polygon": triangle}, "hit not_proposed hit"),
        ({"description": "point 28 28", "polygon": triangle}, "miss not_proposed not_proposed"),
        ({"description": "point -1 20", "box": [-5, 10, 30, 30]}, "miss abstained miss"),
        ({"description": "point 70 70", "boxes": [UNMARKED]}, "hit abstained hit"),
        ({"description": "mark 1", "box": None, "boxes": [UNMARKED, MARKED]}, "abstained hit abstained"),
        ({"description": "point 12 12", "box": None, "polygon": triangle}, "hit not_proposed hit"),
        ({"description": "nothing", "box": None, "absent": True}, "hit hit hit"),
        ({"description": "point 20 20", "box": None, "absent": True}, "miss hit miss"),
        ({"description": "mark 9", "box": None, "absent": True}, "hit bad_reply hit"),
        ({"description": "raise", "box": None, "absent": True}, "error error error"),
    ]
    write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f", *(case for case, _ in cases))])
    rows = run(tmp_path, script, paths=("direct", "marks", "refine"))
    found = [" ".join(rows.filter(target=f"f-{i}")["outcome"]) for i in range(len(cases))]
    assert found == [outcomes for _, outcomes in cases]
    assert rows.filter(target="f-4", path="marks").select("x", "y", "proposed", "reply").row(0) == (
        20,
        20,
        True,
        "mark 1",
    )
    assert rows.filter(path="direct")["proposed"].is_null().all()
    assert rows.equals(pl.read_parquet(tmp_path / "run" / "rows.parquet"))


def test_a_worker_builds_once_and_a_frame_is_perceived_once(tmp_path, script):
    folder = tmp_path / "corpus"
    write_labels(folder, [frame(folder, name, HIT, HIT, HIT) for name in "abcd"])
    assert len(run(tmp_path, script, paths=("direct", "marks", "refine"))) == 36
    assert (calls(tmp_path / "calls", "build"), calls(tmp_path / "calls", "perceive")) == (1, 4)


def test_failed_perception_is_an_error_and_not_a_perception_miss(tmp_path, script):
    write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f", HIT, grey=BLINDING_GREY)])
    rows = run(tmp_path, script, paths=("direct", "marks"))
    assert rows.select("outcome", "reply").rows() == [("hit", HIT), ("error", "ValueError: blinded")]


@pytest.mark.parametrize("fault", ["die", "hang", "stop"])
@pytest.mark.spawned_workers
def test_a_lost_worker_is_replaced_and_its_frame_retried(tmp_path, script, fault):
    corpus_of(tmp_path / "corpus", HIT, f"{fault} 1 {HIT}", HIT)
    assert run(tmp_path, script, workers=2, timeout=2)["outcome"].to_list() == ["hit"] * 3
    assert calls(tmp_path / "calls", fault) == 2


def test_a_frame_that_always_kills_costs_only_itself_and_is_tried_again_on_resume(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT, f"die 3 {HIT}", HIT)
    rows = run(tmp_path, script, workers=2)
    assert rows["outcome"].to_list() == ["hit", "error", "hit"]
    assert "died" in rows["reply"][1]
    assert run(tmp_path, script)["outcome"].to_list() == ["hit"] * 3


def test_a_resumed_run_does_only_what_is_left(tmp_path, script):
    corpus_of(tmp_path / "corpus", *["mark 1", "mark 2"] * 3)

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, script, paths=("marks",), on_progress=interrupt)
    stored = len(pl.read_parquet(tmp_path / "run" / "parts"))
    assert 0 < stored < 6
    assert not (tmp_path / "run" / "rows.parquet").exists()
    (tmp_path / "calls").unlink()
    resumed = run(tmp_path, script, paths=("marks",), workers=2)
    assert calls(tmp_path / "calls", "perceive") == 6 - stored
    assert resumed.equals(run(tmp_path, script, "whole", paths=("marks",)))


def test_a_full_disk_is_a_clear_error_and_loses_nothing(tmp_path, script, monkeypatch):
    corpus_of(tmp_path / "corpus", HIT, HIT)

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(RunFolderError, match="No space left"):
        run(tmp_path, script, on_progress=lambda done, total: done and patch.setattr(os, "fsync", no_space))
    assert run(tmp_path, script)["outcome"].to_list() == ["hit", "hit"]


def test_a_different_run_is_never_overwritten(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT)
    run(tmp_path, script)
    before = contents(tmp_path / "run")
    with pytest.raises(RunFolderError, match=r"agent\.options\.name is None there and other now"):
        run(tmp_path, scripted(tmp_path / "calls", name="other"))
    with pytest.raises(RunFolderError, match="paths is"):
        run(tmp_path, script, paths=("marks",))
    corpus_of(tmp_path / "corpus", "point 0 0")
    with pytest.raises(RunFolderError, match="corpus_digest is"):
        run(tmp_path, script)
    (tmp_path / "run" / "void.txt").unlink()
    assert contents(tmp_path / "run") == before


@pytest.mark.parametrize("name", ["notes.txt", "rows.parquet", "run.json"])
def test_someone_elses_files_are_left_alone(tmp_path, script, name):
    corpus_of(tmp_path / "corpus", HIT)
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / name).write_text("{}")
    with pytest.raises(RunFolderError, match="--out"):
        run(tmp_path, script)
    assert contents(tmp_path / "run") == {name: b"{}"}


def test_damaged_rows_are_named(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT)
    run(tmp_path, script)
    (tmp_path / "run" / "rows.parquet").write_bytes(b"PAR1 not really")
    with pytest.raises(RunFolderError, match=r"rows\.parquet is damaged"):
        run(tmp_path, script)


def test_two_commands_cannot_share_a_folder(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT)
    with open_run(tmp_path / "run", "grounding") as first:
        assert first.scratch.is_dir()
        with pytest.raises(RunFolderError, match="another command"):
            run(tmp_path, script)


def test_an_image_that_changes_during_the_run_is_not_scored(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT)
    rows = run(tmp_path, script, on_progress=lambda done, total: frame(tmp_path / "corpus", "f0", grey=200))
    assert rows["outcome"].to_list() == ["error"]


def test_an_agent_that_cannot_be_built_stops_the_run(tmp_path, script):
    corpus_of(tmp_path / "corpus", HIT)
    with pytest.raises(WorkerError, match="no such weights"):
        run(tmp_path, scripted(tmp_path / "calls", name="unbuildable"))
    assert not (tmp_path / "run" / "run.json").exists()


def test_unlike_workers_are_refused(tmp_path, script):
    corpus_of(tmp_path / "corpus", f"die 1 {HIT}")
    with pytest.raises(WorkerError, match="not alike"):
        run(tmp_path, scripted(tmp_path / "calls", name="unlike"))


def test_a_corpus_with_no_targets_is_refused(tmp_path, script):
    write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f")])
    with pytest.raises(InputError, match="no targets"):
        run(tmp_path, script)
