import json

import pytest

import screengauge as api
from harness import screengauge, write_labels
from screengauge.corpus.labels import read_labels
from screengauge.corpus.predictions import read_predictions
from scripted import frame

BOX = [1, 1, 9, 9]
STATED = '"format_version": 1, "edges": "half-open", "held_out": false'
"""What an import writes."""


def corpus_with(folder, fields=(), target=(), frames=2):
    """The fields go on the last frame, and on its target."""
    first = frame(folder, "a", "x", mine=1)
    lines = [first | {"id": str(i), "targets": []} for i in range(frames - 1)]
    return write_labels(
        folder, [*lines, frame(folder, "b", {"description": "x", **dict(target)}, **dict(fields))]
    )


@pytest.mark.parametrize("others", ["", f", {STATED}"])
@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        *((key, True, "held_out") for key in ("held-out", "heldOut", "Held Out", "holdout", "hled_out")),
        *((key, True, "held_out") for key in ("is_held_out", "held", "hold_out_set")),
        ("heldout", "yes", "held_out"),
        *((key, "inclusive", "edges") for key in ("edge", "egdes", "edge_rule")),
        ("formatVersion", 2, "format_version"),
    ],
)
def test_a_misspelt_manifest_is_refused(tmp_path, key, value, meant, others):
    (corpus_with(tmp_path) / "manifest.json").write_text(f'{{"{key}": {json.dumps(value)}{others}}}')
    with pytest.raises(api.ScreengaugeError, match=f"manifest.json: '{key}' .* looks like '{meant}'"):
        read_labels(tmp_path)


@pytest.mark.parametrize("key", ["held_out", "Held_Out"])
def test_a_default_further_down_does_not_undo_held_out(tmp_path, key):
    (corpus_with(tmp_path) / "manifest.json").write_text(f'{{"{key}": true, {STATED}}}')
    with pytest.raises(api.ScreengaugeError, match="'held_out' is given twice"):
        read_labels(tmp_path)


@pytest.mark.parametrize("frames", [2, 5000])
@pytest.mark.parametrize(
    ("fields", "target", "meant"),
    [
        ({"exhuastive": True}, {}, "exhaustive"),
        ({"isExhaustive": "true"}, {}, "exhaustive"),
        ({"spilt": "test"}, {}, "split"),
        ({"Split Name": "test"}, {}, "split"),
        ({"privacy-reviewed": True}, {}, "privacy_reviewed"),
        ({"privacy_review": True}, {}, "privacy_reviewed"),
        ({"duplicateOf": "0"}, {}, "duplicate_of"),
        ({"capture_at": "2026-01-01"}, {}, "captured_at"),
        ({"text": [{"text": "Hi", "box": BOX}]}, {}, "texts"),
        ({"element": [{"box": BOX}]}, {}, "elements"),
        ({}, {"absnet": True}, "absent"),
        ({}, {"kinds": "icon"}, "kind"),
        ({}, {"boxs": [BOX]}, "boxes"),
        ({}, {"poligon": [[1, 1], [9, 1], [1, 9]]}, "polygon"),
    ],
)
def test_a_misspelt_label_field_is_a_fault_of_its_line(tmp_path, fields, target, meant, frames):
    ((line, cause),) = read_labels(corpus_with(tmp_path, fields, target, frames)).problems
    assert line == frames
    assert f"{next(iter(fields or target))!r} is not read, and looks like {meant!r}" in cause


def test_a_harmless_value_earlier_in_the_file_does_not_excuse_a_name(tmp_path):
    first = frame(tmp_path, "a", "x") | {"targets": []}
    lines = [first | {"id": str(i), "exhaustiv": i == 4999} for i in range(5000)]
    assert [line for line, _ in read_labels(write_labels(tmp_path, lines)).problems] == [5000]


def test_a_frame_does_not_drop_out_of_its_split_or_a_point_give_way_to_a_reply(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a", "x", split="test"), frame(tmp_path, "b", "x", splt="test")])
    (tmp_path / "p").write_text('{"target": "a-0", "point": [11, 11]}')
    done = screengauge("score", tmp_path, tmp_path / "p", "--split", "test", "--out", tmp_path / "run")
    assert (done.returncode, "frames.jsonl:2: 'splt'" in done.stderr) == (2, True)
    (tmp_path / "p").write_text('{"target": "a-0", "pont": [11, 11], "reply": "(1, 1)"}')
    with pytest.raises(api.ScreengaugeError, match=r"p:1: 'pont' .* 'point'"):
        read_predictions(tmp_path / "p")


def test_the_users_own_fields_change_nothing_and_are_on_the_datasheet(tmp_path):
    plain = read_labels(corpus_with(tmp_path)).digest
    fields = {"text": "all of it", "splits": ["a"], "sessions": 3, "session_id": "s", "license": "MIT"}
    fields |= {"privacy_reviewer": "Jo", "captured_on": "Windows", "exhausted": True, "duplicate": True}
    fields |= {
        "elements_count": 2,
        "exhaustive": False,
        "exhaustive2": True,
        'a "b"': 1,
        "": {"absnet": True},
    }
    target = {"bbox": BOX, "find": "it", "text": "it", "kinds": ["a"], "ascent": 12, "polygons": []}
    corpus_with(tmp_path, fields, target)
    manifest = {"name": "n", "version": 3, "held_out_since": "May", "holds_text": True, "genres": {"G": "Go"}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    labels = read_labels(tmp_path)
    assert (labels.problems, labels.digest) == ([], plain)
    counts = json.loads(screengauge("corpus", "check", tmp_path, "--json").stdout)["counts"]["other fields"]
    assert (counts["mine"], counts["text"], "exhaustive" in counts) == (1, 2, False)
