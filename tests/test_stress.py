"""Faults at random moments, damaged caches, limits, and files as people save them."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import polars as pl
import pytest
from PIL import Image

import screengauge as api
from harness import COMMAND, STARTER, SUPPORT, missing, real_corpus, starter_frames, write_labels
from kills import Target, survive_kills
from nightly import quick_and_nightly
from screengauge.corpus.formats.importing import ImportOptions, import_corpus
from screengauge.corpus.labels import read_labels
from screengauge.errors import InputError
from scripted import corpus_of, frame, scripted_file


@quick_and_nightly("kills", 4, 8)
def test_kills_at_random_moments_end_in_the_undisturbed_rows(tmp_path, kills):
    """The nightly script makes a hundred, of the reference agent."""
    corpus = corpus_of(tmp_path / "corpus", *(f"slow 0.15 point {i} 20" for i in range(5 * kills)))
    agent = scripted_file(tmp_path)
    target = Target([COMMAND, "run", "grounding", corpus, "--agent", agent, "--paths", "direct"], SUPPORT)
    tally = survive_kills(target, tmp_path, kills, longest_s=2.5)
    assert (tally.unlike_runs, tally.left_behind, tally.tracebacks) == (0, 0, 0)
    assert min(tally.parents, tally.workers, tally.runs) > 0


@quick_and_nightly("is_reference", False, True)
def test_a_really_full_disk_is_a_clear_error_and_a_resume_gives_the_same_rows(
    tmp_path, request, is_reference
):
    if is_reference:
        corpus = real_corpus(tmp_path / "corpus", {f"neverball-00{i}" for i in range(1, 9)})
        agent_file = request.getfixturevalue("agent_file")
    else:
        corpus = corpus_of(tmp_path / "corpus", *(f"slow 0.5 point {i} 20" for i in range(6)))
        agent_file = scripted_file(tmp_path)
        agent_file.write_text(f"cache = true\n{agent_file.read_text()}")
    (tmp_path / "disk").mkdir()
    # It is full before the models load, and then from the moment that the first rows are stored.
    script = """
        mount -t tmpfs -o size=4k none disk || exit
        "$@" >/dev/null; echo $?
        mount -o remount,size=64m disk
        "$@" >/dev/null &
        until [ -e disk/run/parts/000000000.parquet ] || ! kill -0 $!; do sleep 0.01; done
        cat /dev/zero >disk/filler 2>/dev/null
        wait $!; echo $?
        rm disk/filler
        "$@" >/dev/null; echo $?
        cp disk/run/rows.parquet .
    """
    paths = "direct,marks,refine" if is_reference else "direct"
    options = "--agent", agent_file, "--paths", paths, "--workers", "1", "--resume", "--out", "disk/run"
    command = [COMMAND, "run", "grounding", corpus, *options]
    if not shutil.which("unshare"):
        pytest.skip("a small disk is mounted only on Linux")
    private = [
        "env",
        "SCREENGAUGE_CACHE=disk/cache",
        f"PYTHONPATH={SUPPORT}",
        "unshare",
        "--map-root-user",
        "--mount",
    ]
    done = subprocess.run(
        [*private, "sh", "-c", script, "sh", *command], cwd=tmp_path, capture_output=True, text=True
    )
    if not done.stdout:
        missing(f"a small disk cannot be mounted: {done.stderr}")
    assert done.stdout.split() == ["2", "2", "0"]
    assert (done.stderr.count("No space left on device; mend that"), "Traceback" in done.stderr) == (2, False)
    undisturbed = api.run_grounding(corpus, agent_file, paths=paths).rows
    assert pl.read_parquet(tmp_path / "rows.parquet").equals(undisturbed)


def test_of_two_commands_on_one_folder_one_is_refused_and_the_other_is_undisturbed(tmp_path):
    corpus = corpus_of(tmp_path / "corpus", *["slow 0.5 point 20 20"] * 6)
    (agent := tmp_path / "a.toml").write_text(
        f"kind = 'python'\nfactory = 'scripted:Scripted'\noptions.log = '{tmp_path / 'calls'}'"
    )
    command = [
        COMMAND,
        "run",
        "grounding",
        corpus,
        "--agent",
        agent,
        "--paths",
        "direct",
        "--out",
        tmp_path / "run",
    ]
    both = [
        subprocess.Popen(command, cwd=SUPPORT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        for _ in "ab"
    ]
    ends = sorted((each.communicate()[1], each.returncode)[::-1] for each in both)
    assert [status for status, _ in ends] == [0, 2]
    assert "another command is writing" in ends[1][1]
    assert api.open_result(tmp_path / "run").rows["outcome"].to_list() == ["hit"] * 6


def test_an_unchanged_rerun_starts_no_worker_and_any_damage_to_the_cache_is_a_miss(
    tmp_path, cache, agent_file
):
    corpus = real_corpus(tmp_path / "corpus", {"neverball-001"})
    first = api.run_grounding(corpus, agent_file)
    again = api.run_grounding(corpus, agent_file, tmp_path / "run")
    assert (again.rows.equals(first.rows), again.header.operation, again.header.models) == (
        True,
        {},
        first.header.models,
    )
    entries = sorted(file for file in cache.rglob("*") if file.is_file())
    assert {file.relative_to(cache).parts[0] for file in entries} == {
        "runs",
        "images",
        "perceive",
        *first.header.paths,
    }
    for damage in (
        lambda data, other: data[:-1],
        lambda data, other: data[:-5] + bytes([data[-5] ^ 1]) + data[-4:],
        lambda data, other: other,
    ):
        contents = [file.read_bytes() for file in entries]
        for i, file in enumerate(entries):
            file.write_bytes(damage(contents[i], contents[i - 1]))
        said = []
        assert api.run_grounding(corpus, agent_file, say=said.append).rows.equals(first.rows)
        assert not any("whole run" in line for line in said)


def test_a_kept_run_is_not_used_once_a_weight_a_label_or_an_option_changes(tmp_path, pp_ocr):
    corpus = real_corpus(tmp_path / "corpus", {"neverball-001"})
    detector = shutil.copy(pp_ocr.detector.path, tmp_path / "d.onnx")
    agent = {"text_weights": "rapidocr", "text_detector": str(detector)}

    def measured(**options):
        return bool(api.run_perception(corpus, agent, **options).header.operation)

    assert [measured(), measured(), measured(cache=False), measured(trials=2)] == [True, False, True, True]
    with detector.open("ab") as stream:
        stream.write(b"\x32\x01x")  # The model's doc_string.
    assert [measured(), measured()] == [True, False]
    real_corpus(corpus, {"neverball-006"})
    assert measured()


def test_greyscale_alpha_palette_and_16_bit_images_give_the_clean_rows(tmp_path, agent_file):
    [labels] = (each for each in starter_frames() if each["id"] == "neverball-001")
    with Image.open(STARTER / labels["image"]) as image:
        grey = image.convert("L")
    (folder := tmp_path / "mes \xe9crans \u8a2d\u5b9a").mkdir()
    names = []
    for mode, suffix in (
        ("RGB", "png"),
        ("L", "png"),
        ("LA", "png"),
        ("RGBA", "PNG"),
        ("P", "png"),
        ("RGBA", "bmp"),
        ("RGBA", "tif"),
    ):
        names.append(f"{mode} \xe0.{suffix}")
        grey.convert(mode).save(folder / names[-1])
    deep = np.asarray(grey).astype(np.uint16) * 257
    for channels in ([deep], [deep] * 3, [deep] * 3 + [np.full_like(deep, 65535)]):
        for suffix in (".png", ".tiff"):
            names.append(f"16 bits, {len(channels)}{suffix}")
            (folder / names[-1]).write_bytes(cv2.imencode(suffix, np.dstack(channels))[1].tobytes())
    frames = [
        labels
        | {"id": name, "image": name, "targets": [t | {"id": name + t["id"]} for t in labels["targets"]]}
        for name in names
    ]
    rows = api.run_grounding(
        write_labels(folder, frames), agent_file, folder / "r\xe9sultat", paths="marks"
    ).rows
    answers = rows.group_by("frame").agg("outcome", "x", "y", "reply", "frame_marks").drop("frame")
    assert (len(answers), len(answers.unique())) == (len(names), 1)
    assert "hit" in rows["outcome"]


def test_a_line_over_the_limit_is_refused_by_every_reader(tmp_path):
    corpus = corpus_of(tmp_path / "corpus", "x")
    long = json.dumps({"target": "f0-0", "reply": "x" * 2**24}) + "\n"
    for name in ("p.jsonl", "long/frames.jsonl", "session/session.jsonl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n" + long)
    for attempt in (
        lambda: api.score(corpus, tmp_path / "p.jsonl"),
        lambda: api.run_grounding(tmp_path / "long"),
        lambda: api.run_grounding(tmp_path / "long", split="any"),
        lambda: api.blame(tmp_path / "session"),
        lambda: api.run_safety(tmp_path / "p.jsonl"),
    ):
        with pytest.raises(InputError, match=r"jsonl:2: the line is over the limit of 16 MiB"):
            attempt()


def test_a_python_agents_reply_over_the_limit_costs_its_row(tmp_path):
    class Endless:
        def direct(self, frame, description):
            return api.Answer(api.FramePoint(20, 20), "x" * int(description))

    rows = api.run_grounding(corpus_of(tmp_path, str(2**24 + 1), "5"), Endless).rows
    assert rows["outcome"].to_list() == ["error", "hit"]
    assert "the limit is 16,777,216" in rows["reply"][0]


def test_a_csv_as_spreadsheets_save_it_is_the_clean_one(tmp_path):
    frame(tmp_path, "f")
    clean = "image,description,x1,y1,x2,y2\nf.png,caf\xe9,1.5,2,30,40\n"
    european = clean.replace(",", ";").replace("1.5", "1,5")
    read = []
    for i, text in enumerate(
        [clean, f"\ufeffsep=;\n{european};;;;;\n".replace("\n", "\r\n"), f"\n{european}"]
    ):
        (tmp_path / "a.csv").write_bytes(text.encode())
        list(import_corpus("csv", tmp_path / "a.csv", tmp_path / str(i), ImportOptions(), 1))
        read.append(read_labels(tmp_path / str(i)).targets.select("description", "x1", "y2").rows())
    assert read == [[("caf\xe9", 1.5, 40)]] * 3
