"""What the labelling page's changes do to a corpus's files."""

import json

import numpy as np
import pytest

from harness import write_labels
from labelling import descriptions, on_disk
from screengauge.collect.labelling.editor import LabelEditor
from screengauge.collect.session_writer import SessionWriter
from screengauge.corpus.datasheet import datasheet
from screengauge.corpus.loading import load_corpus
from screengauge.errors import InputError
from screengauge.geometry import FrameBox
from scripted import frame

AREA = FrameBox(40, 40, 80, 80)
UNDER, CLEAR = [45, 45, 75, 75], [5, 5, 25, 25]
TRIANGLE_UNDER, TRIANGLE_CLEAR = [[45, 45], [75, 45], [45, 75]], [[5, 5], [25, 5], [5, 25]]


def change(folder, verb, name, *arguments):
    edits = LabelEditor(folder / "frames.jsonl", "Ann")
    revision = next(each["revision"] for each in edits.frames() if each["id"] == name)
    return getattr(edits, verb)(name, revision, *arguments)


def one_target(folder, shape):
    write_labels(
        folder, [frame(folder, "a", grey=200) | {"targets": [{"id": "t", "description": "it"} | shape]}]
    )


@pytest.mark.parametrize(
    ("shape", "left"),
    [
        ({"box": UNDER}, None),
        ({"polygon": TRIANGLE_UNDER}, None),
        ({"box": [0, 0, 100, 100], "polygon": TRIANGLE_UNDER}, None),
        ({"box": UNDER, "polygon": [[0, 0], [100, 0], [100, 100], [0, 100]]}, None),
        ({"polygon": [[45, 45], [75, 75], [75, 45], [45, 75]]}, None),
        ({"boxes": [UNDER]}, None),
        ({"polygon": TRIANGLE_UNDER, "boxes": [CLEAR]}, {"box": CLEAR, "boxes": []}),
        ({"box": UNDER, "polygon": TRIANGLE_UNDER, "boxes": [CLEAR]}, {"box": CLEAR, "boxes": []}),
        ({"polygon": TRIANGLE_CLEAR, "boxes": [UNDER]}, {"polygon": TRIANGLE_CLEAR, "boxes": []}),
        (
            {"polygon": (bend := [[35, 35], [80, 35], [80, 40], [40, 40], [40, 80], [35, 80]])},
            {"polygon": bend},
        ),
        ({"box": [20, 40, 50, 80]}, {"box": [20, 40, 50, 80]}),
        ({"absent": True}, {"absent": True}),
    ],
)
def test_a_blackout_deletes_each_shape_that_it_mostly_hides(tmp_path, shape, left):
    one_target(tmp_path, shape)
    change(tmp_path, "black_out", "a", AREA)
    assert on_disk(tmp_path)[0]["targets"] == ([{"id": "t", "description": "it"} | left] if left else [])
    load_corpus(tmp_path)


def test_a_box_is_hidden_when_all_of_it_that_showed_is_black(tmp_path):
    one_target(tmp_path, {"box": [-100, 0, 20, 20]})
    change(tmp_path, "black_out", "a", FrameBox(0, 0, 10, 20))
    assert descriptions(on_disk(tmp_path)[0]) == ["it"]
    change(tmp_path, "black_out", "a", FrameBox(10, 0, 20, 20))
    assert descriptions(on_disk(tmp_path)[0]) == []


def test_a_blackout_names_every_label_that_may_hold_the_private_words(tmp_path):
    targets = [
        {"description": "the name Zoë Okafor", "box": UNDER},
        "the face beside OKAFOR",
        {"description": "a letter from zoë", "box": None, "absent": True},
        {"description": "the wide panel", "box": [0, 40, 50, 50]},
        "the door",
    ]
    texts = [{"text": "Zoë Okafor", "box": UNDER}]
    others = [frame(tmp_path, "b", "greet Zoë Okafor"), frame(tmp_path, "c", "the name")]
    write_labels(tmp_path, [frame(tmp_path, "a", *targets, grey=200, texts=texts), *others])
    assert change(tmp_path, "black_out", "a", AREA)["notes"][0].splitlines() == [
        "Blacked out an area of a. Labels deleted: 2.",
        "These labels touch it, or repeat words that were under it:",
        "“the wide panel”",
        "“the face beside OKAFOR”",
        "“a letter from zoë”",
        "These descriptions may hold the private words too:",
        "“the door”",
        "Its text is also in labels of b.",
    ]


@pytest.mark.parametrize("size", [[50, 50], [100, 200]])
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_blackout_is_refused_if_any_frame_of_the_image_has_the_wrong_size(tmp_path, size, name):
    frames = [frame(tmp_path, "a", grey=200), frame(tmp_path, "b", image="a.png", size=size)]
    write_labels(tmp_path, frames)
    with pytest.raises(InputError, match=r"frames\.jsonl:2: the image is 100x100"):
        change(tmp_path, "black_out", name, AREA)
    assert (on_disk(tmp_path), (tmp_path / "a.png").exists()) == (frames, True)


@pytest.mark.parametrize(
    "removal", [("save", "a", {"targets": []}), ("black_out", "a", FrameBox(0, 0, 40, 40)), ("discard", "a")]
)
@pytest.mark.parametrize(("named", "left"), [(["a-0", "b-0"], (1, 1)), (["a-0"], None)])
def test_the_blind_labelling_follows_a_deleted_target(tmp_path, removal, named, left):
    write_labels(tmp_path, [frame(tmp_path, name, "it", grey=200) for name in "ab"])
    lines = [json.dumps({"Target": name, "point": [20, 20]}) for name in named]
    (tmp_path / "blind.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    change(tmp_path, *removal)
    assert datasheet(load_corpus(tmp_path), []).blind == left


def test_a_deletion_that_cannot_be_written_leaves_the_blind_labelling(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a", "it")])
    (tmp_path / "blind.jsonl").write_text(line := '{"target": "a-0", "point": [20, 20]}\n')
    (tmp_path / ".frames.jsonl.writing").mkdir()
    with pytest.raises(OSError, match=r"frames\.jsonl"):
        change(tmp_path, "save", "a", {"targets": []})
    assert ((tmp_path / "blind.jsonl").read_text(), (tmp_path / "retired.jsonl").exists()) == (line, False)


def test_a_targets_id_is_never_given_out_again(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a")])
    (tmp_path / "blind.jsonl").write_text('{"target": "a-2", "point": [1, 1]}\n')
    ids = []
    for _ in range(3):
        ids += [
            change(tmp_path, "save", "a", {"targets": [{"description": "it", "box": CLEAR}]})["targets"][0][
                "id"
            ]
        ]
        change(tmp_path, "save", "a", {"targets": []})
    assert ids == ["a-3", "a-4", "a-5"]


def test_a_discarded_frames_near_duplicates_stay_together(tmp_path):
    write_labels(
        tmp_path, [frame(tmp_path, "a"), *(frame(tmp_path, name, duplicate_of="a") for name in "bc")]
    )
    change(tmp_path, "discard", "a")
    assert [each.get("duplicate_of") for each in on_disk(tmp_path)] == [None, "b"]
    assert json.loads((tmp_path / "retired.jsonl").read_text()) == {"frame": "a"}


def test_two_bad_boxes_can_be_deleted_one_at_a_time(tmp_path):
    bad = [{"description": name, "box": [5, 5, 5, 9]} for name in ("one", "two")]
    write_labels(tmp_path, [first := frame(tmp_path, "a", *bad)])
    assert descriptions(change(tmp_path, "save", "a", {"targets": first["targets"][1:]})) == ["two"]


def test_frames_that_share_an_id_are_refused(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a")] * 2)
    with pytest.raises(InputError, match=r"frames\.jsonl:2: duplicate frame id 'a', first used on line 1"):
        LabelEditor(tmp_path / "frames.jsonl", "Ann").frames()


def test_a_discarded_frames_id_is_never_given_out_again(tmp_path):
    pixels = np.zeros((60, 100, 3), np.uint8)
    first = SessionWriter(tmp_path, "g", "s", "Ann").keep(pixels, {})["id"]
    edits = LabelEditor(tmp_path / "frames.jsonl", "Ann")
    edits.discard(first, edits.frames()[0]["revision"])
    assert (first, SessionWriter(tmp_path, "g", "s", "Ann").keep(pixels, {})["id"]) == ("s-001", "s-002")
