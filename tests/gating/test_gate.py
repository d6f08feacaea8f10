"""Baselines, comparisons and verdicts."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from msgspec import structs

from gate_power import sessions_of, simulated_side
from harness import screengauge, write_labels
from screengauge import Checks, Mark, Perception, gate, run_perception, score
from screengauge.errors import NoVerdictError
from screengauge.gating.rates import judge
from screengauge.gating.sides import side_of
from screengauge.protocol import ModelFile
from screengauge.reports.verdicts import judgement_sections
from screengauge.runs.baseline import baseline_text, read_baseline
from screengauge.runs.folder import Run
from screengauge.runs.header import Findings, Host
from scripted import MARKED, frame

TARGETS = np.arange(900)
USUAL = TARGETS % 5 < 3
HOSTILE = "<script>window.hacked=1</script>|[x](http://a.example) @all \x1b[31m[red]"


def side(hits=USUAL, sessions=40, paths=1, **header):
    made = simulated_side(np.tile(hits, (1, paths, 1)), sessions)
    return replace(made, header=structs.replace(made.header, **header))


def with_rows(made, change):
    return side_of("run", Run(made.header, change(made.run.rows)))


def verdict(after, before=None, margin=0.05):
    judgement = judge(before or side(), after, margin)
    return judgement.verdict, " / ".join(f"{check.name}: {check.reason}" for check in judgement.checks)


def test_the_three_verdicts():
    assert verdict(side())[0] == verdict(side(TARGETS >= 0))[0] == "pass"
    assert verdict(side(USUAL & (TARGETS % 45 != 0)))[0] == "fail"  # Two points, but clear.
    noisy = side(np.where(np.random.default_rng(1).random(900) < 0.3, ~USUAL, USUAL) | (TARGETS % 30 == 3))
    assert [verdict(noisy, margin=margin)[0] for margin in (0.02, 0.1)] == ["no verdict", "pass"]


@pytest.mark.parametrize(("targets", "sessions"), [(10, 5), (60, 12), (900, 1)])
def test_too_little_cannot_pass_and_the_amount_that_it_asks_for_does(targets, sessions):
    small = side(USUAL[:targets], sessions)
    said, reason = verdict(small, small)
    more = int(re.search(r"About (\d+) more session", reason)[1])
    enough, fewer = (
        side(np.resize(USUAL, targets * n // sessions), n) for n in (sessions + more, sessions + more - 1)
    )
    assert (said, verdict(enough, enough)[0], verdict(fewer, fewer)[0]) == (
        "no verdict",
        "pass",
        "no verdict",
    )


@pytest.mark.parametrize("sessions", [1, 2, 40])
def test_missing_everything_never_passes(sessions):
    nothing = side(TARGETS < 0, sessions)
    assert verdict(nothing, nothing, margin=0.99)[0] == "no verdict"
    assert verdict(nothing, side(USUAL, sessions), margin=0.99)[0] != "pass"


@pytest.mark.parametrize("sessions", [8, 24, 40])
def test_one_game_fails_it_while_the_whole_holds(sessions):
    game = sessions_of(900, sessions) % 8
    after = np.where(game == 3, USUAL & (TARGETS % 5 == 0), USUAL | (TARGETS % 15 == 3))
    judgement = judge(side(sessions=sessions), side(after, sessions), 0.05)
    assert judgement.comparison.paths["direct"].difference >= 0
    assert [check.name for check in judgement.checks if check.verdict == "fail"] == ["direct, game 3"]


def test_worse_perception_is_not_excused():
    lose = pl.when(pl.col("target").cast(int) % 10 == 0).then(pl.lit("not_proposed")).otherwise("outcome")
    assert verdict(with_rows(side(), lambda rows: rows.with_columns(outcome=lose)))[0] == "fail"


@pytest.mark.parametrize(
    ("header", "expected", "named"),
    [
        ({"runtime": {"onnxruntime": "2"}}, "no verdict", "runtime.onnxruntime was not set and is 2"),
        ({"provider": "cuda"}, "no verdict", "provider was undeclared and is cuda"),
        ({"findings": Findings(("new",))}, "no verdict", "fingerprint was old and is new"),
        ({"findings": Findings(("new", "old"))}, "pass", None),
        ({"precision": "int8"}, "pass", "precision was undeclared and is int8"),
        ({"models": (ModelFile("model", "x", "abc"),)}, "pass", "weights.model was not set and is abc"),
        ({"agent": {"direct_prompt": "Go"}}, "pass", "agent.direct_prompt was not set and is Go"),
        ({"libraries": {"numpy": "9"}}, "pass", "libraries.numpy"),
        ({"host": Host("elsewhere", "BeOS", "4")}, "pass", "host.system"),
    ],
)
def test_a_changed_runtime_blocks_and_a_changed_agent_or_host_is_shown(header, expected, named):
    judgement = judge(side(findings=Findings(("old",))), side(**header), 0.05)
    assert judgement.verdict == expected
    assert named is None or named in " ".join(map(str, judgement.comparison.changes))


@pytest.mark.parametrize(("kind", "listed"), [("python", True), ("reference", False)])
def test_the_terminal_lists_settings_only_between_agents_of_one_kind(kind, listed):
    before, after = side(agent={"kind": "python"}), side(agent={"kind": kind, "max_marks": 120})
    text = " ".join(str(section) for section in judgement_sections(judge(before, after, 0.05)))
    assert ("agent.max_marks was not set" in text, "Other differences: 1." in text) == (listed, not listed)


def test_errors_and_missing_paths_block_and_extra_paths_do_not():
    def erring(count):
        broken = pl.when(pl.col("target").cast(int).is_in(TARGETS[~USUAL][:count].tolist())).then(
            pl.lit("error")
        )
        return with_rows(side(), lambda rows: rows.with_columns(outcome=broken.otherwise("outcome")))

    assert [verdict(erring(18))[0], verdict(erring(19))[0], verdict(side(), erring(19))[0]] == [
        "pass",
        *["no verdict"] * 2,
    ]
    assert verdict(side(), side(paths=2)) == (
        "no verdict",
        "comparable: marks is in the baseline, and missing from run",
    )
    assert verdict(side(paths=2))[0] == "pass"


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (lambda: side(corpus_digest="other"), "corpus was corpus and is other"),
        (lambda: side(edges="inclusive"), "edges was half-open"),
        (lambda: side(suite="perception"), "suite was grounding"),
        (
            lambda: with_rows(side(), lambda rows: rows.filter(outcome="hit")),
            "partial: 360 targets lack rows",
        ),
    ],
)
def test_what_cannot_be_paired_has_no_verdict(after, cause):
    with pytest.raises(NoVerdictError, match=cause):
        verdict(after())


def test_an_absolute_suite_needs_every_row_to_hold():
    def judged(*outcomes):
        rows = (
            side(TARGETS[:3] >= 0)
            .run.rows.head(len(outcomes))
            .with_columns(outcome=pl.Series(outcomes, dtype=pl.String))
        )
        return Checks(Run(side(absolute=True).header, rows), None).judgement.verdict

    assert [judged("hit", "hit"), judged("hit", "miss", "error"), judged("hit", "error"), judged()] == [
        "pass",
        "fail",
        *["no verdict"] * 2,
    ]


def test_a_baseline_gives_the_verdict_that_its_run_would(tmp_path):
    before, after = (simulated_side(np.random.default_rng(seed).random((3, 2, 900)) < 0.5) for seed in (1, 2))
    (tmp_path / "b.json").write_bytes(b"\xef\xbb\xbf" + baseline_text(before).replace(b"\n", b"\r\n"))
    assert judge(read_baseline(tmp_path / "b.json"), after, 0.05).checks == judge(before, after, 0.05).checks


def test_flooding_a_frame_with_marks_fails_on_precision(tmp_path):
    class Flooder:
        def __init__(self, marks):
            self.marks_made = marks

        def perceive(self, frame):
            return Perception([Mark(i, MARKED, (20, 20)) for i in range(self.marks_made)])

    corpus = write_labels(
        tmp_path / "c", [frame(tmp_path / "c", f"f{i}", "it", exhaustive=True) for i in range(80)]
    )
    for marks in (0, 1, 5):
        run_perception(
            corpus, {"kind": "python", "factory": Flooder, "options": {"marks": marks}}, tmp_path / str(marks)
        )
    checks = [{c.name: c.verdict for c in gate(tmp_path / run, tmp_path / "1").checks} for run in "150"]
    assert [(each["elements"], each["precision"]) for each in checks] == [
        ("pass", "pass"),
        ("pass", "fail"),
        ("fail", "no verdict"),
    ]


def scored(folder, name, hits):
    frames = [
        {
            "id": f"f{i}",
            "image": "none.png",
            "size": [99, 99],
            "game": HOSTILE if i < 100 else "g",
            "session": f"s{i // 10}",
        }
        | {"scene_class": "menu", "targets": [{"id": f"t{i}", "description": HOSTILE, "box": MARKED}]}
        for i in range(len(hits))
    ]
    points = (json.dumps({"target": f"t{i}", "point": [20 if hit else 50] * 2}) for i, hit in enumerate(hits))
    (write_labels(folder, frames) / "p").write_text("\n".join(points))
    score(folder, folder / "p", folder / name)
    return folder / name


def test_from_no_baseline_to_a_failed_pull_request(tmp_path):
    good, bad, file = (
        scored(tmp_path, "good", USUAL),
        scored(tmp_path, "bad", USUAL & (TARGETS >= 100)),
        tmp_path / "b.json",
    )
    for first in (screengauge("gate", good), screengauge("gate", good, "--baseline", file)):
        assert (first.returncode, "screengauge baseline" in first.stdout) == (3, True)
    assert ElementTree.parse(good / "gate.xml").find(".//error") is not None
    assert screengauge("baseline", good, "--out", file).returncode == 0
    assert '\n    "t0": {"direct": "hit"},\n' in file.read_text()
    assert str(tmp_path) not in file.read_text()
    assert screengauge("gate", good, "--baseline", file).returncode == 0

    failed = screengauge(
        "gate", bad, "--baseline", file, "--markdown", tmp_path / "s.md", "--junit", tmp_path / "j.xml"
    )
    assert (failed.returncode, "\x1b" in failed.stdout, "[red]" in failed.stdout) == (1, False, True)
    summary, cases = (tmp_path / "s.md").read_text("utf-8"), ElementTree.parse(tmp_path / "j.xml")
    assert summary.startswith("## screengauge: fail")
    assert not re.search(r"(?<!\\)(<script|\[x\]|://)|@all|\x1b", summary)
    assert cases.getroot().get("failures") == str(len(cases.findall(".//failure"))) == "2"

    compared = json.loads(screengauge("compare", file, bad, "--json").stdout)
    assert (len(compared["lost"]), compared["gained"]) == (60, [])
    assert compared["paths"]["direct"]["difference"] == pytest.approx(-60 / 900)
    assert "Lost: 60" in screengauge("compare", good, bad).stdout


def test_bad_input_exits_2_and_an_unfinished_run_3(tmp_path):
    run = scored(tmp_path, "run", USUAL[:20])
    (tmp_path / "notes").write_text("<<<<<<< HEAD")
    for arguments, cause in [
        (("gate", run, "--baseline", tmp_path / "notes"), "notes is not a baseline"),
        (("baseline", run, "--out", tmp_path / "notes"), "exists and is not a baseline"),
        (("gate", tmp_path / "nowhere"), "is not a run folder"),
        (("gate", run, "--margin", 0.05), "--margin"),
    ]:
        done = screengauge(*arguments)
        assert (done.returncode, cause in done.stderr) == (2, True)
    (run / "rows.parquet").unlink()
    partial = screengauge("gate", run, "--baseline", run)
    assert (partial.returncode, "partial run" in " ".join(partial.stdout.split())) == (3, True)
    assert screengauge("baseline", run, "--out", tmp_path / "b.json").returncode == 3
