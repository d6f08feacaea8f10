"""Descriptions, app files, paraphrases and harvesting again, on an app that is drawn here."""

import json
from functools import partial

import cv2
import numpy as np
import pytest

import screengauge
from harness import write_labels
from model_server import ModelServer, completion
from screengauge.apps import app_file
from screengauge.apps.base import App
from screengauge.apps.snapshot import Container, Control, Snapshot
from screengauge.apps.views import View, parse_views
from screengauge.apps.web.addresses import tells_of_change
from screengauge.collect.harvest.descriptions import describe
from screengauge.collect.harvest.labels import labels_of
from screengauge.collect.labelling.editor import LabelEditor
from screengauge.corpus.loading import load_corpus
from screengauge.corpus.schema import TextLabel
from screengauge.errors import ScreengaugeError
from screengauge.geometry import FrameBox


def control(text, x, y, role="button", key=None, **more):
    return Control(key or f"{text} {x} {y}", role, (x, y, x + 80, y + 20), text, **more)


def snapshot(*controls, lines=(), exhaustive=True, obscured=()):
    pixels = np.full((300, 400, 3), 255, np.uint8)
    drawn = [TextLabel(each.text, each.box) for each in controls if each.text]
    drawn += [TextLabel(text, (x, y, x + 80, y + height)) for text, x, y, height in lines]
    for line in drawn:
        cv2.putText(pixels, line.text, (line.box[0], line.box[3] - 4), cv2.FONT_HERSHEY_PLAIN, 1, (0, 0, 0))
    return Snapshot(pixels, "main", controls, tuple(drawn), exhaustive, obscured)


def present(shown):
    return {each.text: each.kind for each in describe(shown) if each.control}


def test_each_kind_is_described():
    row = partial(Container, "row")
    shown = snapshot(
        control("Save", 0, 0),
        control("", 100, 0, name="Undo (Ctrl+Z)"),
        control("", 200, 0, "object", name="TreasureChest2"),
        control("Delete", 100, 40, containers=(row("order 1041"),)),
        control("Delete", 100, 70, containers=(row("order 1042"),)),
        control("", 100, 100, "checkbox"),
        lines=[("Order", 0, 20, 20), ("1041", 0, 40, 20), ("1042", 0, 70, 20), ("Remember me", 190, 100, 20)],
    )
    assert present(shown) == {
        'the "Save" button': "text",
        'the "Undo" icon': "icon",
        "the treasure chest": "world",
        'the "Delete" button in the row of order 1041': "relational",
        'the "Delete" button in the row of order 1042': "relational",
        'the checkbox to the left of "Remember me"': "relational",
    }
    assert [each.kind for each in describe(shown) if not each.control] == ["text", "relational"]


@pytest.mark.parametrize(
    "shown",
    [
        snapshot(control("Edit", 0, 0), control("EDIT…", 0, 50, "link")),
        snapshot(control("Edit", 0, 0), control("", 0, 50, name="Edit")),
        snapshot(control("Edit", 0, 0), lines=[("Edit", 0, 50, 20)]),
        snapshot(control("Edit", 0, 0), obscured=("Edit",)),
        snapshot(control("", 0, 0)),
        snapshot(control("Buy", 0, 30), control("Buy", 100, 30), lines=[("Offers", 0, 0, 20)]),
        snapshot(*(control("Edit", 0, y, containers=(Container("row", f"undrawn {y}"),)) for y in (0, 50))),
        snapshot(*(control("", 0, y, "object", name=f"Coin{y}") for y in (10, 50))),
    ],
)
def test_what_cannot_be_told_apart_is_only_an_element(shown):
    labels = labels_of(shown, "frame")
    assert (labels["targets"], len(labels["elements"])) == ([], len(shown.controls))


def test_a_title_is_no_rival_and_nothing_is_absent_from_a_canvas():
    shown = snapshot(control("Orders", 0, 0, "link"), lines=[("Orders", 0, 50, 36)], exhaustive=False)
    assert [each.text for each in describe(shown)] == ['the "Orders" link']


@pytest.mark.parametrize(
    "text",
    [
        "/logout",
        "/users/sign_out",
        "/a?action=deleteUser",
        "Log out",
        "/doLogout.php",
        "/cart/add/7",
        "/todo/3/complete",
    ],
)
def test_an_order_is_told_from_a_page(text):
    assert tells_of_change(text)
    assert not any(
        map(tells_of_change, ["/settings", "/bookmarks", "/runs/4", "Deleted items", "/blog/outdoors"])
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("url = 'http://a.test/'", r"a table \[app\]"),
        ("[app]\nview = '800x600'", "exactly one of url"),
        ("[app]\nurl = 'ftp://a.test'", "http, https or file"),
        ("[app]\nurl = 'http://a.test'\npage = []", "unknown field `page`"),
        ("[app]\nurl = 'http://a.test'\nview = 'big'", "view: expected a view like"),
        ("[app]\nurl = 'http://a.test'\nsteps = ['', 'dance']", "step 2: not a step"),
    ],
)
def test_a_bad_app_file_is_refused_before_anything_starts(tmp_path, content, message):
    (file := tmp_path / "app.toml").write_text(content)
    with pytest.raises(ScreengaugeError, match=f"app.toml.*{message}"):
        screengauge.harvest(file, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_views_are_read_as_people_write_them():
    assert parse_views("1280X720, 960x540@1.5:Dark,1280x720,") == [View(), View(960, 540, 1.5, "dark")]
    for wrong in ("", "0x0", "1280x720@0", "9000x9000", "1280x720@two"):
        with pytest.raises(ScreengaugeError, match="--views"):
            parse_views(wrong)


class Drawn(App):
    shown = None

    def __init__(self, file):
        pass

    def snapshot(self):
        return self.shown

    picture = reset = close = start = act = visit = lambda self, *given: None


@pytest.fixture
def harvest(tmp_path, monkeypatch):
    monkeypatch.setitem(app_file.KINDS, "url", f"{__name__}:Drawn")

    def harvest(shown, **options):
        monkeypatch.setattr(Drawn, "shown", shown)
        screengauge.harvest("http://app.test/", tmp_path, **options)
        return stored(tmp_path)

    return harvest


def stored(corpus):
    load_corpus(corpus)
    return [json.loads(line) for line in (corpus / "frames.jsonl").read_text("utf-8").splitlines()]


def by_words(frame):
    return {target["description"]: target for target in frame["targets"]}


def test_a_redesign_keeps_ids_and_edits(harvest, tmp_path):
    names = ["Save", "Print", "Share", "Help", "Old", "Legacy"]
    controls = [control(name, 0, 30 * i, key=name) for i, name in enumerate(names)]
    (frame,) = harvest(snapshot(*controls, lines=[("Logo", 200, 0, 20), ("Motto", 200, 50, 20)]))
    save, printing, share, helping, old, legacy = (by_words(frame)[f'the "{name}" button'] for name in names)
    printing["description"], legacy["description"] = "put it on paper", "the ancient one"
    frame["targets"].remove(share)
    frame["targets"] += [
        {"id": "on-save", "description": "keep my work", "box": [1, 1, 79, 19]},
        {"id": "on-logo", "description": "the logo", "box": [200, 0, 250, 20]},
        {"id": "on-motto", "description": "the motto", "box": [200, 50, 250, 70]},
    ]
    write_labels(tmp_path, [frame | {"privacy_reviewed": True, "ticket": 7, "scene_class": "home"}])
    edited = stored(tmp_path)
    (again,) = harvest(Drawn.shown)
    assert (again["targets"], again["privacy_reviewed"]) == (edited[0]["targets"], True)

    # Save has another key, Help has other words, and everything has moved.
    kept = [("Save", "new key"), ("Print", "Print"), ("Share", "Share"), ("Support", "Help"), ("New", "New")]
    controls = [control(name, 100, 100 + 30 * i, key=key) for i, (name, key) in enumerate(kept)]
    for _ in range(2):
        frame, earlier = harvest(snapshot(*controls, lines=[("Logo", 300, 200, 20)]))
        targets = {target["id"]: target for target in frame["targets"] if not target.get("absent")}
        assert targets[save["id"]]["box"] == targets["on-save"]["box"] == [100, 100, 180, 120]
        assert targets[printing["id"]] == printing | {"box": [100, 130, 180, 150]}
        assert targets[helping["id"]]["description"] == 'the "Support" button'
        assert targets["on-logo"]["box"] == [300, 200, 350, 220]
        assert len(targets) == 6
        assert {"box": [100, 160, 180, 180], "role": "button"} in frame["elements"]
        assert (frame["privacy_reviewed"], frame["ticket"], frame["scene_class"]) == (False, 7, "home")
        assert [target["id"] for target in earlier["targets"]] == [legacy["id"], "on-motto"]
        assert earlier["image"] == edited[0]["image"] != frame["image"]
    assert old["id"] in (tmp_path / "retired.jsonl").read_text()


def test_an_edit_of_one_field_keeps_that_field_and_no_other(harvest, tmp_path):
    (frame,) = harvest(snapshot(control("Help", 0, 0, key="help")))
    frame["targets"][0]["kind"] = "support"
    write_labels(tmp_path, [frame | {"game": "Shop", "session": "home"}])
    (frame,) = harvest(snapshot(control("Ask us", 0, 0, key="help")))
    assert (frame["game"], frame["session"]) == ("Shop", "home")
    assert by_words(frame)['the "Ask us" button']["kind"] == "support"


def test_views_in_another_order_still_have_one_original(harvest):
    shown = snapshot(control("Help", 0, 0))
    harvest(shown, views="400x300:light,200x150@2:light")
    first, second = harvest(shown, views="200x150@2:light,400x300:light")
    assert (first.get("duplicate_of"), second["duplicate_of"]) == (None, first["id"])


def test_what_was_blacked_out_or_discarded_does_not_come_back(harvest, tmp_path):
    shown = snapshot(control("Ann Smith", 0, 0), control("Save", 0, 50))
    harvest(shown)
    editor = LabelEditor(tmp_path / "frames.jsonl", "someone")
    (frame,) = editor.frames()
    frame = editor.black_out(frame["id"], frame["revision"], FrameBox(0, 0, 90, 25))
    assert "Smith" not in json.dumps(harvest(shown))
    editor.discard(frame["id"], editor.frames()[0]["revision"])
    screengauge.harvest("http://app.test/", tmp_path)
    assert not (tmp_path / "frames.jsonl").read_text()
    assert not list(tmp_path.rglob("*.png"))


def test_another_app_of_the_same_name_replaces_nothing(harvest):
    (first,) = harvest(snapshot(*(control(f"One {i}", 0, 30 * i) for i in range(5))))
    _, earlier = harvest(snapshot(*(control(f"Two {i}", 0, 30 * i) for i in range(5))))
    assert earlier["image"] == first["image"]
    assert by_words(earlier).keys() >= {f'the "One {i}" button' for i in range(5)}


def test_paraphrases_are_marked_asked_for_once_and_follow_their_controls(harvest, tmp_path):
    with ModelServer() as server:
        agent = {
            "kind": "openai",
            "base_url": server.url,
            "model": "tiny",
            "convention": "pixels",
            "concurrency": 1,
        }
        server.faults = [completion('"keep my work"'), completion("the same"), completion("the same")]
        names = ["Save", "Print", "Share"]
        (frame,) = harvest(
            snapshot(*(control(name, 0, 30 * i) for i, name in enumerate(names))), paraphrase=agent
        )
        (paraphrase,) = (target for target in frame["targets"] if target["kind"] == "paraphrase")
        assert (paraphrase["description"], paraphrase["attributes"]["written_by"]) == (
            "keep my work",
            "model: tiny",
        )
        assert "model-written" in (tmp_path / "manifest.json").read_text()
        (frame,) = harvest(snapshot(control("Save", 200, 200)), paraphrase=agent)
        assert by_words(frame)["keep my work"]["box"] == [200, 200, 280, 220]
        assert len(server.requests) == 3
