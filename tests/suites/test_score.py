"""Scoring predictions made elsewhere."""

import json

import pytest

from harness import ROOT, screengauge, write_labels
from screengauge import ScreengaugeError, run_grounding, score
from scripted import corpus_of, scripted

PUBLISHED = ROOT.parent / "shared" / "outside" / "screenspot-pro-omniparser" / "logs_sspro_omniv2.json"
BOX = [100, 100, 200, 200]


def labelled(folder, *targets):
    """With no images. Each target is on a frame of its own."""
    frames = [
        {"id": f"f{i}", "image": "none.png", "size": [2000, 1000], "game": "g", "session": f"s{i}"}
        | {"scene_class": "menu", "targets": [{"id": f"t{i}", "description": "it"} | target]}
        for i, target in enumerate(targets)
    ]
    return write_labels(folder, frames)


def predicted(folder, *predictions):
    lines = [
        json.dumps({"target": f"t{i}"} | fields) for i, fields in enumerate(predictions) if fields is not None
    ]
    (folder / "predictions.jsonl").write_text("\n".join(reversed(lines)))
    return folder / "predictions.jsonl"


def test_each_outcome(tmp_path):
    box, absent, triangle = {"box": BOX}, {"absent": True}, {"polygon": [[100, 100], [200, 100], [100, 200]]}
    cases = [
        # The target, the prediction, and the outcome with half-open and with inclusive edges.
        (box, {"point": [100, 100]}, "hit hit"),
        (box, {"point": [200, 150]}, "miss hit"),
        (box, {"reply": "(75, 150)"}, "hit hit"),
        (box, {"reply": "(100, 200)"}, "miss hit"),
        (box, {"point": [150, 150], "reply": "(1, 1)"}, "hit hit"),
        (box, {"point": None}, "abstained abstained"),
        (box, {"reply": None}, "bad_reply bad_reply"),
        ({"box": [0, 0, 9, 9]}, {"reply": "no idea"}, "bad_reply bad_reply"),
        (box, None, "error error"),
        (absent, {"point": [-1, -1]}, "hit hit"),
        (absent, {"reply": "(-1, -1)"}, "hit hit"),
        (absent, {"point": [5, 5]}, "miss miss"),
        (absent, {"reply": "hm"}, "bad_reply bad_reply"),
        (absent, None, "error error"),
        (triangle, {"point": [150, 150]}, "miss hit"),
        (triangle, {"point": [190, 190]}, "miss miss"),
        ({"boxes": [BOX, [500, 500, 600, 600]]}, {"point": [550, 550]}, "hit hit"),
    ]
    corpus, file = labelled(tmp_path, *(c[0] for c in cases)), predicted(tmp_path, *(c[1] for c in cases))
    both = [
        score(corpus, file, convention="Thousand", edges=edges).rows for edges in ("half-open", "inclusive")
    ]
    assert [f"{a} {b}" for a, b in zip(*(rows["outcome"] for rows in both), strict=True)] == [
        c[2] for c in cases
    ]
    assert both[0].select("x", "y", "path").row(2) == (150, 150, "direct")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['{"target": "t0", "point": [1, 1]}', '{"target": "T0", "point": [1, 1]}'], ":2: no target 'T0' in"),
        (
            ['{"target": "t0", "point": [1, 1]}', "", '{"target": "t0", "point": [2, 2]}'],
            ":3: duplicate target id",
        ),
        (['{"target": "t0"}'], ':1: a prediction needs "point"'),
        (['{"target": "t0", "point": [1]}'], ":1: not a prediction"),
        (['{"target": "t0", "point": [NaN, 1]}'], ":1: not a prediction"),
        (['{"target": "t0", "reply": "(1, 1)"}'], ":1: a reply needs --convention"),
        ([""], " holds no predictions"),
    ],
)
def test_bad_predictions_are_named_by_line(tmp_path, lines, cause):
    (tmp_path / "p").write_text("\n".join(lines))
    with pytest.raises(ScreengaugeError, match=f"p{cause}"):
        score(labelled(tmp_path, {"box": BOX}), tmp_path / "p", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_file_as_people_save_it(tmp_path):
    (tmp_path / "p").write_bytes(
        b'\xef\xbb\xbf\r\n{"Target": "t0", "Point": [150, 1.5e2], "score": 1}\r\n\r\n'
    )
    assert score(labelled(tmp_path, {"box": BOX}), tmp_path / "p").rows["outcome"].to_list() == ["hit"]


@pytest.mark.parametrize(
    ("prediction", "declared", "better"),
    [
        ({"reply": "(475, 150)"}, "pixels", "under thousand."),
        ({"reply": "(150, 475)"}, "qwen3-vl", "under gemini."),
        ({"reply": "(665, 105)"}, "qwen2.5-vl", "under qwen2.5-vl with max_pixels 1003520."),
        ({"point": [0.475, 0.15]}, "pixels", "under unit."),
        ({"reply": "(475, 150)"}, "thousand", None),
        ({"reply": "(3, 3)"}, "thousand", None),
    ],
)
def test_a_far_better_convention_is_named(tmp_path, prediction, declared, better):
    corpus, file = (
        labelled(tmp_path, *[{"box": [940, 140, 960, 160]}] * 4),
        predicted(tmp_path, *[prediction] * 4),
    )
    shown = " ".join(
        screengauge("score", corpus, file, "--out", tmp_path / "run", "--convention", declared).stdout.split()
    )
    assert "Hit rate" in shown
    assert f"would hit 100.0% {better}" in shown if better else "would hit" not in shown


def test_a_folder_takes_the_same_scoring_again_and_no_other(tmp_path):
    corpus, out = labelled(tmp_path, {"box": BOX}), tmp_path / "run"
    for _ in range(2):
        assert (
            score(corpus, predicted(tmp_path, {"point": [150, 150]}), out).summary.paths["direct"].hits == 1
        )
    with pytest.raises(ScreengaugeError, match="holds a different run"):
        score(corpus, predicted(tmp_path, {"point": [1, 1]}), out)


def test_a_run_is_rescored_against_mended_boxes_but_not_other_questions(tmp_path):
    corpus = corpus_of(tmp_path / "c", "point 35 20", "raise", "point nan 1", "nothing")
    run = run_grounding(corpus, scripted(tmp_path / "log"), tmp_path / "run")
    assert run.rows.filter(path="direct")["outcome"].to_list() == ["miss", "error", "bad_reply", "abstained"]
    labels = corpus / "frames.jsonl"
    labels.write_text(labels.read_text().replace("30, 30]", "40, 40]"))
    assert score(corpus, tmp_path / "run").rows["outcome"].to_list() == [
        "hit",
        "error",
        "bad_reply",
        "abstained",
    ]
    with pytest.raises(ScreengaugeError, match="points, not replies"):
        score(corpus, tmp_path / "run", convention="unit")
    labels.write_text(labels.read_text().replace("nothing", "something"))
    with pytest.raises(ScreengaugeError, match="'f3-0' has another description"):
        score(corpus, tmp_path / "run")


@pytest.mark.skipif(
    not PUBLISHED.exists(), reason="OmniParser's ScreenSpot-Pro log is not beside the checkout"
)
def test_a_published_score_is_reproduced(tmp_path):
    log = [json.loads(line) for line in PUBLISHED.read_text("utf-8").splitlines()]
    frames = [
        {"id": f"f{i}", "image": row["img_path"], "size": [8000, 8000], "game": row["application"]}
        | {"session": row["application"], "scene_class": row["group"]}
        | {
            "targets": [
                {
                    "id": f"t{i}",
                    "description": row["prompt_to_evaluate"],
                    "box": row["bbox"],
                    "kind": row["ui_type"],
                }
            ]
        }
        for i, row in enumerate(log)
    ]
    command = (
        "score",
        write_labels(tmp_path, frames),
        predicted(tmp_path, *({"point": row["pred"]} for row in log)),
    )
    result = json.loads(screengauge(*command, "--out", tmp_path / "a", "--json").stdout)
    inclusive = json.loads(
        screengauge(*command, "--out", tmp_path / "b", "--json", "--edges", "inclusive").stdout
    )
    rate = result["paths"]["direct"]
    assert (rate["n"], rate["hits"], inclusive["paths"]["direct"]["hits"]) == (1581, 625, 630)
    assert [result["by_kind"][kind]["direct"]["hits"] for kind in ("text", "icon")] == [555, 70]
    assert 0.048 < (rate["high"] - rate["low"]) / 2 < 0.06  # Over rows it would be 0.024.
    assert result["better_convention"] is None
