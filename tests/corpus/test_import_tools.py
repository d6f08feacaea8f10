"""What labelling tools and trainers write: YOLO, COCO, LabelMe, CVAT, and bare images."""

import base64
import shutil
from pathlib import Path

import pytest

import screengauge as api
from screengauge.corpus.loading import load_corpus
from test_formats import BOX, NAME, SOURCES, imported, source_of

LINE = "0 .2 .25 .2 .3"


def boxes_of(frames):
    return [(t["description"], t["box"], *t.get("boxes", ())) for f in frames for t in f["targets"]]


def yolo_set(folder, layout, files):
    """The image a is for training, and b and c for validation. ``layout`` places a split's images."""
    for split, stem in (("train", "a"), ("val", "b"), ("val", "c")):
        labels = f"{layout.format(split).replace('images', 'labels')}/{stem}.txt"
        source_of(folder, {labels: LINE}, [f"{stem}.png"])
        (folder / layout.format(split)).mkdir(parents=True, exist_ok=True)
        shutil.move(folder / "images" / f"{stem}.png", folder / layout.format(split))
    source_of(folder, files, ())


@pytest.mark.parametrize(
    ("layout", "files", "source", "stems"),
    [
        ("{}/images", {"data.yaml": "train: ../train/images\nval: ../val/images"}, ".", "abc"),
        ("{}/images", {"data.yaml": "train: ../train/images\nval: ../val/images"}, "val", "bc"),
        ("{}/images", {"data.yaml": ""}, "val/images", "bc"),
        ("{}/images", {"data.yaml": ""}, "val/labels", "bc"),
        ("images/{}", {"data.yaml": ""}, "images/val", "bc"),
        ("images/{}", {"data.yaml": ""}, "labels/val", "bc"),
        ("images/{}", {"data.yaml": "train: /content/x/images/train\nval: gone/"}, "data.yaml", "abc"),
        ("images/{}", {"data.yaml": "val: [images/val]", "args.yaml": "epochs: 3"}, ".", "bc"),
        ("images/{}", {"data.yaml": "val: mine.txt", "mine.txt": "./images/val/b.png\n"}, ".", "b"),
        ("images/{}", {"data.yaml": "", "mine.txt": "C:\\x\\images\\val\\c.png\n"}, "mine.txt", "c"),
        ("images/{}", {"data.yaml": "", "autosplit_val.txt": "./images/val/b.png\n"}, ".", "abc"),
        ("set/images/{}", {"cfg/data.yaml": "path: ../set\nval: images/val"}, "cfg/data.yaml", "bc"),
        ("obj_{}", {"data.yaml": "", "train.txt": "data/obj_train/a.png"}, "train.txt", "a"),
    ],
)
def test_yolo_finds_the_images_that_ultralytics_would(tmp_path, monkeypatch, layout, files, source, stems):
    files = {
        name: f"names: [gear]\n{text}" if name.endswith("data.yaml") else text for name, text in files.items()
    }
    yolo_set(tmp_path / "set", layout, files)
    monkeypatch.chdir(tmp_path / "set")
    frames, notes = imported("yolo", Path(source), tmp_path / "out")
    assert len(notes) == 1 + ("val:" in files.get("data.yaml", "") and source == "." and stems != "abc")
    assert ("".join(f["id"] for f in frames), boxes_of(frames)) == (stems, [("gear", BOX)] * len(stems))
    assert len(load_corpus(tmp_path / "out").frames) == len(stems)


def test_yolo_classes_may_be_floats_and_have_no_names(tmp_path):
    lines = f"1.0{LINE[1:]}\n1.000000e+00{LINE[1:]}\n0.5{LINE[1:]}\n2{LINE[1:]}"
    source = source_of(tmp_path / "set", {"data.yaml": "nc: 2", "labels/shot é.txt": lines})
    frames, notes = imported("yolo", source, tmp_path / "out", skip_bad=True)
    assert boxes_of(frames) == [("class_1", BOX)]
    assert ("no names" in notes[0], notes[1].count("expected one of 2 class")) == (True, 2)


def test_a_listed_image_that_is_nowhere_is_a_fault(tmp_path):
    yolo_set(tmp_path, "images/{}", {"classes.txt": "gear", "val.txt": "./images/val/b.png\n./images/z.png"})
    with pytest.raises(api.ScreengaugeError, match=r"val.txt:2: ./images/z.png: neither"):
        imported("yolo", tmp_path / "val.txt", tmp_path / "out")


def test_a_crowd_is_no_target_and_spellings_of_a_class_are_one(tmp_path):
    whole = SOURCES["coco"]["a.json"]
    (one,), other = whole["annotations"], {"bbox": [100, 10, 40, 30]}
    annotations = [one, one | other | {"category_id": 2}, one | {"bbox": [0, 0, 200, 100], "iscrowd": 1}]
    categories = [*whole["categories"], {"id": 2, "name": " CAFE\u0301"}]
    source = source_of(
        tmp_path / "set", {"a.json": whole | {"annotations": annotations, "categories": categories}}
    )
    frames, notes = imported("coco", source, tmp_path / "out")
    assert (boxes_of(frames), notes[0].endswith("not targets: 1")) == (
        [("café", BOX, [100, 10, 140, 40])],
        True,
    )


def test_labelmes_shapes_and_its_embedded_image(tmp_path):
    shapes = [
        {"label": "a", "shape_type": "rectangle", "points": [[60, 40], [20, 10]], "flags": {"hard": True}},
        {"label": "b", "points": [[20, 10], [60, 20], [30, 40]]},
        {"label": "c", "shape_type": "circle", "points": [[50, 50], [53, 54]]},
        {"label": "d", "shape_type": "mask", "points": [[20, 10], [59, 39]]},
        {"label": "e", "shape_type": "point", "points": [[5, 5]]},
    ]
    source_of(tmp_path / "far" / "away", {"x": ""})
    data = base64.b64encode((tmp_path / "far" / "away" / "images" / NAME).read_bytes()).decode()
    source = source_of(
        tmp_path / "set", {"a.json": {"imagePath": "..\\a.jpg", "imageData": data, "shapes": shapes}}, ()
    )
    (frame,), notes = imported("labelme", source, tmp_path / "out", skip_bad=True)
    assert boxes_of([frame]) == [("a", BOX), ("b", BOX), ("c", [45, 45, 55, 55]), ("d", BOX)]
    assert (frame["targets"][0]["attributes"], "shape 5" in notes[0]) == ({"flags": "hard"}, True)
    assert load_corpus(tmp_path / "out").frames[0].image.name == "a.png"


def test_cvats_shapes_and_attributes(tmp_path):
    shapes = """<tag label="menu"/>
        <box label="a" xtl="60" ytl="40" xbr="140" ybr="60" rotation="90">
          <attribute name="state">on</attribute>
        </box>
        <polygon label="b" points="20,10;60,20;30.0,40"><attribute name="state">off</attribute></polygon>
        <ellipse label="c" cx="40" cy="25" rx="15" ry="20" rotation="90"/>
        <mask label="d" rle="0, 1200" left="20" top="10" width="40" height="30"/>
        <points label="e" points="1,1"/>"""
    image = f'<image name="{NAME}" subset="Test" width="200" height="100">{shapes}</image>'
    text = f"<annotations>{image}</annotations>"
    source = source_of(tmp_path / "set", {"annotations.xml": text})
    (frame,), notes = imported("cvat", source, tmp_path / "out", skip_bad=True)
    assert boxes_of([frame]) == [("a", [90, 10, 110, 90]), ("b", BOX), ("c", BOX), ("d", BOX)]
    assert (frame["attributes"], frame["targets"][1]["attributes"]) == ({"tag": "menu"}, {"state": "off"})
    assert "image 1: shape 5" in notes[0]


def test_the_frames_of_a_cvat_video_are_one_session(tmp_path):
    boxes = "".join(
        f'<box frame="{frame}" outside="{frame // 2}" xtl="20" ytl="10" xbr="60" ybr="40"/>'
        for frame in range(3)
    )
    meta = "<meta><task><name>clip</name></task></meta>"
    text = f'<annotations>{meta}<track label="a">{boxes}</track></annotations>'
    source = source_of(tmp_path / "set", {"a.xml": text}, [f"frame_00000{i}.PNG" for i in range(3)])
    frames, _ = imported("cvat", source, tmp_path / "out")
    assert ([f["session"] for f in frames], boxes_of(frames)) == (["clip"] * 2, [("a", BOX)] * 2)


def test_bare_images_become_frames_to_label(tmp_path):
    source = source_of(
        tmp_path / "my game", {"notes.txt": "", "._a.png": "", "bad.png": ""}, ["a.png", "b.JPG"]
    )
    with pytest.raises(api.ScreengaugeError, match=r"bad.png is corrupt"):
        imported("images", source, tmp_path / "out")
    frames, notes = imported("images", source, tmp_path / "out", skip_bad=True)
    assert [(f["game"], f["session"], f["targets"]) for f in frames] == [
        ("my game", "a", []),
        ("my game", "b", []),
    ]
    assert ("corpus label" in notes[-1], len(load_corpus(tmp_path / "out").frames)) == (True, 2)


def test_bare_images_are_in_a_file_managers_order_and_one_of_another_type_is_named(tmp_path):
    (tmp_path / "shots").mkdir()
    source = source_of(tmp_path / "shots", {}, ["Shot10.png", "shot9.png", "b.png", "clip.GIF"])
    frames, notes = imported("images", source, out := tmp_path / "my corpus", skip_bad=True)
    assert [f["source_image"] for f in frames] == [f"images/{x}.png" for x in ("b", "shot9", "Shot10")]
    assert "clip.GIF is corrupt, or is not PNG" in notes[0]
    assert notes[-1].endswith(f"corpus label '{out}'")
