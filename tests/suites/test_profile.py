import json
import shutil
import subprocess
import sys

import pytest

import screengauge as api
from harness import ROOT, SUPPORT, real_corpus, screengauge, starter_frames, write_labels
from screengauge.corpus.loading import load_corpus
from scripted import frame

POSIX_SHELL = pytest.mark.skipif(sys.platform == "win32", reason="its --build commands are for sh")
PACED = SUPPORT / "paced.py"


def texty(count):
    frames = [
        f for f in starter_frames() if f.get("texts") and f["game"] != "widelands" and f["size"][0] == 1280
    ]
    return {each["id"] for each in frames[:: len(frames) // count][:count]}


def test_a_coarser_detector_shows_in_accuracy_operators_and_the_trace(agent_file, tmp_path):
    corpus = real_corpus(tmp_path / "corpus", texty(3))
    (coarse := tmp_path / "coarse.toml").write_text(agent_file.read_text() + "detector_scale = 0.3\n")
    done = screengauge(
        "profile",
        corpus,
        "--agent",
        coarse,
        "--against",
        agent_file,
        "--out",
        tmp_path / "run",
        "--processes",
        2,
    )
    assert done.returncode == 0, done.stderr
    for expected in (
        "text_detection",
        "peak memory",
        "text recall",
        "Slowest frames",
        "text_recognition: Conv",
    ):
        assert expected in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80

    checks = api.open_checks(tmp_path / "run")
    assert checks.profile.changes["text"].difference < -0.2
    assert checks.profile.accuracy["against"] == api.run_perception(corpus, agent_file).summary.overall
    assert {slow.frame for slow in checks.profile.slowest_frames} == texty(3)
    assert screengauge("gate", tmp_path / "run").returncode == 3

    events = json.loads((tmp_path / "run" / "trace.json").read_text())["traceEvents"]
    calls = sorted((e for e in events if e["name"] == "perceive"), key=lambda e: e["ts"])
    assert [call["pid"] for call in calls[:4]] == [1, 2, 2, 1]
    for event in (e for e in events if e["ph"] == "X"):
        around = [
            c for c in calls if c["ts"] <= event["ts"] <= event["ts"] + event["dur"] <= c["ts"] + c["dur"] + 1
        ]
        assert [call["tid"] for call in around] == [event["tid"]]


def test_int8_is_calibrated_on_frames_that_are_not_then_scored(agent_file, tmp_path):
    corpus = load_corpus(real_corpus(tmp_path / "corpus", texty(3)))
    game, out = corpus.frames[0].labels.game, tmp_path / "int 8"
    done = screengauge("quantise", corpus.folder, "--on", game, "--out", out, "--agent", agent_file)
    assert done.returncode == 0, done.stderr
    assert {each.labels.game for each in load_corpus(out).frames} == {
        each.labels.game for each in corpus.frames
    } - {game}
    int8, fp32 = (api.run_perception(out, out / f"{name}.toml") for name in ("int8", "fp32"))
    assert (int8.header.precision, fp32.header.precision) == ("int8", "fp32")
    assert int8.summary.overall["text"].rate > fp32.summary.overall["text"].rate - 0.15 > 0.4

    everything = ",".join(each.labels.session for each in corpus.frames)
    for on, folder, cause in (
        (game, out, "not empty"),
        ("chess", "a", "no game or session"),
        (everything, "b", "none to score"),
    ):
        refused = screengauge(
            "quantise", corpus.folder, "--on", on, "--out", tmp_path / folder, "--agent", agent_file
        )
        assert (refused.returncode, cause in refused.stderr) == (2, True)


@pytest.mark.nightly  # The agent file is a benchmark's, and the first test here profiles real models.
def test_rapidocr_is_a_perception_provider(tmp_path):
    checks = api.profile(
        real_corpus(tmp_path, {"neverball-001"}), ROOT / "bench" / "rapidocr.toml", processes=2
    )
    assert "perceive.text_recognition" in checks.latency.phases
    assert checks.profile.accuracy["agent"]["elements"].rate > 0
    assert any("rec" in each.model and each.name == "Conv" for each in checks.profile.operators["agent"])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its library's pace is 1 and then 2 in two commits, and 3 in the working tree."""
    (tmp_path / "src").mkdir()
    shutil.copy(PACED, tmp_path / "src")
    (tmp_path / "mine.py").write_text("import paced, pace\n\ndef make():\n    return paced.Paced(pace.MS)\n")
    git("init", folder=tmp_path)
    for ms in (1, 2, 3):
        (tmp_path / "src" / "pace.py").write_text(f"MS = {ms}\n")
        if ms < 3:
            git("add", ".", folder=tmp_path)
            git(
                "-c",
                "user.name=a",
                "-c",
                "user.email=a@example.com",
                "commit",
                "-m",
                str(ms),
                folder=tmp_path,
            )
    (tmp_path / "agent.toml").write_text('kind = "python"\nfactory = "mine:make"\n')
    write_labels(tmp_path / "corpus", [frame(tmp_path / "corpus", "f", "x")])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "src")
    return tmp_path


def git(*arguments, folder=None):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def paced_ratio(**options):
    checks = api.profile("corpus", "agent.toml", processes=2, **options)
    return round(checks.latency.ratios["perceive.paced"].total.estimate, 3)


@POSIX_SHELL
def test_commits_are_compared_without_touching_the_repository(project):
    status = git("status", "--porcelain")
    stray = f"import sys; sys.path.insert(0, '{project}/src')"
    assert paced_ratio(against="HEAD", build=f'echo "{stray}" | cat - mine.py > m; mv m mine.py') == 1.5
    assert paced_ratio(against="HEAD~1", commit="HEAD") == 2
    assert paced_ratio(against="HEAD", build="echo MS = 6 > src/pace.py") == 0.5
    assert git("status", "--porcelain").replace("?? src/__pycache__/\n", "") == status


@POSIX_SHELL
def test_a_commit_that_would_not_really_be_run_is_refused(project):
    for options, cause in (
        ({"against": "nowhere"}, "not an agent file, nor a commit"),
        ({"against": "--help"}, "not an agent file, nor a commit"),
        ({"against": ""}, "is empty"),
        ({"against": "typo.toml"}, "typo.toml does not exist"),
        ({"against": "HEAD", "build": "exit 4"}, "exit status 4"),
    ):
        with pytest.raises(api.ScreengaugeError, match=cause):
            paced_ratio(**options)
    with pytest.raises(api.ScreengaugeError, match="none of its code is the commit's"):
        api.profile(
            "corpus",
            {"kind": "python", "factory": "scripted:Scripted", "options": {"log": "log"}},
            against="HEAD",
        )


def test_a_command_must_be_the_commits_own(project, one_look):
    def against_head(script):
        (project / "agent.toml").write_text(
            f'kind = "command"\ncommand = {json.dumps([sys.executable, str(script)])}'
        )
        return api.run_latency("corpus", "agent.toml", against="HEAD", margin=1000, processes=2, values=1)

    assert against_head("src/paced.py").latency.ratios["direct.encode"].total.estimate == 1
    for script, cause in ((project / "src/paced.py", "from the working tree"), (PACED, "none of its code")):
        with pytest.raises(api.ScreengaugeError, match=cause):
            against_head(script)
