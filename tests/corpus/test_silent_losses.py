"""What a command would lose or overwrite, it refuses or says."""

import json

import pytest
from PIL import Image

import screengauge as api
from harness import screengauge, write_labels
from screengauge.corpus.formats.exporting import EXPORTS, export_corpus
from screengauge.corpus.labels import read_manifest
from screengauge.geometry import Size
from scripted import frame
from test_formats import NAME, SOURCES, imported, source_of
from test_import_rotation import coco


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_says_that_it_drops_held_out_and_splits(tmp_path, name):
    frames = [frame(tmp_path, each, "it", privacy_reviewed=True) for each in "ab"]
    assert len(list(export_corpus(name, write_labels(tmp_path, frames), tmp_path / "plain", None))) == 1
    write_labels(tmp_path, [frames[0] | {"split": "tuning"}, frames[1] | {"split": "test"}])
    (tmp_path / "manifest.json").write_text('{"held_out": true}')
    held_out, splits, _ = export_corpus(name, tmp_path, tmp_path / "out", None)
    assert ("held_out" in held_out, "test, tuning" in splits) == (True, True)


def test_no_images_does_not_call_the_images_missing(tmp_path):
    source = source_of(tmp_path / "set", SOURCES["yolo"])
    with pytest.raises(api.ScreengaugeError, match=r"--no-images reads none .* give --size"):
        imported("yolo", source, tmp_path / "out", no_images=True)
    _, notes = imported("yolo", source, tmp_path / "out", no_images=True, size=Size(200, 100))
    assert "give --images" not in " ".join(notes)


@pytest.mark.parametrize("name", ["Manifest.json", "manifest.JSON"])
def test_a_manifest_in_another_case_is_never_ignored(tmp_path, name):
    (tmp_path / name).write_text(json.dumps({"held_out": True}))
    if (tmp_path / "manifest.json").exists():
        assert read_manifest(tmp_path / "frames.jsonl").held_out
    else:
        with pytest.raises(api.ScreengaugeError, match=f"{name}: .*rename it to manifest.json"):
            read_manifest(tmp_path / "frames.jsonl")


@pytest.mark.parametrize("attributes", [[{"name": "rotation", "value": 90}, "tag"], {"Rotation": "90"}])
def test_coco_rotation_is_read_from_either_form_of_attributes(tmp_path, attributes):
    files = {"a.json": coco(NAME, [70, 40, 60, 20], annotation={"attributes": attributes})}
    (line,), _ = imported("coco", source_of(tmp_path / "set", files), tmp_path / "out")
    assert line["targets"][0]["box"] == [90, 20, 110, 80]


def test_marks_replaces_only_its_own_pictures(tmp_path):
    (tmp_path / "blind.py").write_text(
        "import screengauge\nclass Blind:\n    def perceive(self, frame): return screengauge.Perception(())"
    )
    (agent := tmp_path / "agent.toml").write_text('kind = "python"\nfactory = "blind:Blind"')
    for name in ("shot.png", "frame.png"):
        Image.new("RGB", (64, 64)).save(tmp_path / name)
    (tmp_path / "notes.png").write_text("not a picture")
    before = {name: (tmp_path / name).read_bytes() for name in ("frame.png", "notes.png")}
    statuses = [
        screengauge("marks", tmp_path / "shot.png", "--out", tmp_path / name, "--agent", agent).returncode
        for name in ("marks.png", "marks.png", *before)
    ]
    assert (statuses, {name: (tmp_path / name).read_bytes() for name in before}) == ([0, 0, 2, 2], before)
