"""The labelling page says "Saved" only when what it shows is on disk, whatever happens during a save."""

from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import screengauge, write_labels
from labelling import BOX, SlowServer, descriptions, keys, labelling_of, on_disk, saved, warns_on_leaving
from screengauge.images import StoredFrame
from scripted import frame

FAR_BOX = "t Shift+ArrowLeft Shift+ArrowLeft Space Shift+ArrowRight ArrowDown ArrowDown Space"


@pytest.fixture
def labelling(browser, tmp_path):
    email = {"text": "ann@example.com", "box": [55, 55, 75, 65]}
    write_labels(
        tmp_path,
        [
            frame(tmp_path, "a", {"description": "the door", "kind": "icon"}, grey=200, texts=[email]),
            frame(tmp_path, "b", {"description": "the well", "kind": "icon"}, grey=100),
            frame(tmp_path, "c", grey=50, scene_class="hud"),
        ],
    )
    with labelling_of(browser, tmp_path) as made:
        yield made


@pytest.fixture
def page(labelling):
    return labelling.tab()


def test_a_target_added_while_a_4k_frame_is_blacked_out_is_kept(labelling, tmp_path):
    Image.fromarray(np.full((2160, 3840, 3), 200, np.uint8)).save(tmp_path / "big.png")
    write_labels(tmp_path, [frame(tmp_path, "a") | {"image": "big.png", "size": [3840, 2160]}])
    slow = SlowServer(page := labelling.tab())
    keys(page, f"b {BOX}", ["yes"], FAR_BOX, ["the window"])
    expect(page.locator("#status")).to_have_text("Saving")
    slow.resume()
    (only,) = saved(page, tmp_path)
    assert descriptions(only) == ["the window"]
    assert not StoredFrame(tmp_path / only["image"]).pixels[1080:1112, 1920:1952].any()


def test_every_sort_of_edit_outlives_a_blackout_and_brings_back_nothing(page, tmp_path):
    slow = SlowServer(page)
    keys(page, f"b {BOX}", ["yes"], "l ArrowRight Enter", ["the gate"], "k", ["world"], ["yes"])
    keys(page, "c", ["hud"], "f r", ["yes"], f"e {BOX}", ["slider"], f"n t {BOX}", ["the bucket"])
    slow.resume()
    first, second, _ = saved(page, tmp_path)
    assert first["targets"] == [
        {"id": "a-0", "description": "the gate", "kind": "world", "box": [11, 10, 31, 30]}
    ]
    assert (first["scene_class"], first["exhaustive"], first["privacy_reviewed"]) == ("hud", True, True)
    assert (first["texts"], [each["role"] for each in first["elements"]]) == ([], ["slider"])
    assert descriptions(second) == ["the well", "the bucket"]


def test_text_added_just_before_a_blackout_goes_with_it_and_cannot_be_undone(page, tmp_path):
    slow = SlowServer(page)
    keys(page, f"f x {BOX}", ["Ann Smith"], "b Space Shift+ArrowLeft Shift+ArrowUp Space", ["yes"])
    keys(page, "j j Delete")
    slow.resume()
    saved(page, tmp_path)
    keys(page, "u u u")
    assert saved(page, tmp_path)[0]["texts"] == []
    expect(page.locator("#labels li")).to_have_text(["the door (icon)"])


@pytest.mark.parametrize("first", [[f"b {BOX}", ["yes"]], ["f"]], ids=["black-out", "edit"])
def test_a_target_being_typed_when_a_save_ends_is_kept(page, tmp_path, first):
    slow = SlowServer(page)
    keys(page, *first, FAR_BOX)
    page.keyboard.type("the win")
    slow.resume()
    expect(page.locator("#status")).to_have_text("Editing")
    keys(page, ["dow"])
    assert descriptions(saved(page, tmp_path)[0]) == ["the door", "the window"]


def test_edits_of_another_frame_outlive_a_discard(page, tmp_path):
    slow = SlowServer(page)
    keys(page, "q", ["yes"], f"n {BOX}", ["the bucket"])
    slow.resume()
    assert descriptions(saved(page, tmp_path)[0]) == ["the well", "the bucket"]
    expect(page.locator("#name")).to_have_text("1 of 2: b")


def test_new_words_for_a_label_that_a_blackout_deleted_are_not_called_saved(page, tmp_path):
    slow = SlowServer(page)
    keys(page, f"b {BOX}", ["yes"], "j Enter")
    slow.resume()
    expect(page.locator("#labels li")).to_have_count(1)
    keys(page, ["bob@example.com"])
    expect(page.locator("#status")).to_have_text("Not saved: its label has been deleted")
    assert on_disk(tmp_path)[0]["texts"] == []


@pytest.mark.parametrize("rest", ["typed after the refusal", "typed before it"])
def test_a_new_target_is_added_to_another_tabs_change(labelling, page, tmp_path, rest):
    slow = SlowServer(page)
    keys(page, f"f {BOX}")
    page.keyboard.type("the win")
    keys(other := labelling.tab(), FAR_BOX, ["theirs"])
    saved(other, tmp_path)
    if rest == "typed before it":
        keys(page, ["dow"])
    slow.resume()
    expect(page.locator("#labels")).to_contain_text("theirs")
    if rest == "typed after the refusal":
        keys(page, ["dow"])
    first = saved(page, tmp_path)[0]
    assert (descriptions(first), first["exhaustive"]) == (["the door", "theirs", "the window"], False)
    expect(page.locator("#notes")).to_contain_text("Not saved, on a: whether it is exhaustive")


def test_a_refusal_on_one_frame_loses_nothing_on_another(page, tmp_path):
    slow = SlowServer(page)
    keys(page, "l Enter", ["my words"], "n l Enter", ["the deep well"])
    file = tmp_path / "frames.jsonl"
    file.write_text(file.read_text().replace("the door", "their words"))
    slow.resume()
    assert list(map(descriptions, saved(page, tmp_path))) == [["their words"], ["the deep well"], []]
    expect(page.locator("#notes")).to_contain_text("Not saved, on a: the target “my words”")


def test_a_deletion_and_its_undoing_do_not_overwrite_their_words(page, tmp_path):
    slow = SlowServer(page)
    keys(page, "l Delete u")
    file = tmp_path / "frames.jsonl"
    file.write_text(file.read_text().replace("the door", "their words"))
    slow.resume()
    expect(page.locator("#labels")).to_contain_text("their words")
    expect(page.locator("#status")).not_to_have_text("Saving")
    assert descriptions(on_disk(tmp_path)[0]) == ["their words"]


@pytest.mark.parametrize("yes", ["before", "after"])
def test_an_approval_does_not_outlive_the_blackout_that_it_rested_on(page, tmp_path, yes):
    before, slow = on_disk(tmp_path), SlowServer(page)
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    keys(page, f"b {BOX}", ["yes"], "r")
    if yes == "before":
        keys(page, ["yes"])
    slow.resume()
    expect(page.locator("#status")).to_contain_text("is corrupt")
    if yes == "after":
        keys(page, ["yes"])
    expect(page.locator("#notes")).to_contain_text("the approval")
    assert on_disk(tmp_path) == before


def test_a_change_whose_answer_is_lost_is_made_once(page, tmp_path):
    slow = SlowServer(page)
    keys(page, BOX, ["the window"])
    (route := slow.wait()).fetch()
    route.abort()
    keys(page, "j Enter", ["the gate"])
    page.unroute("**/frames")
    assert descriptions(saved(page, tmp_path)[0]) == ["the gate", "the window"]


def test_edits_are_marked_while_the_server_is_down_and_saved_when_it_is_back(labelling, tmp_path):
    address = labelling.start_command()
    page = labelling.tab()
    labelling.kill_command()
    keys(page, BOX, ["the window"], "n f p")
    expect(page.locator("#status")).to_contain_text("Not saved: the server does not answer")
    expect(page.locator("#status")).to_contain_text(f"--port {urlsplit(address).port}")
    expect(page.locator("#labels li:has(.unsaved)")).to_have_text(["the window Not saved"])
    expect(page.locator(".card:has(.unsaved) .id-end")).to_have_text(["a", "b"])
    assert warns_on_leaving(page)
    assert labelling.serve() == address
    first, second, _ = saved(page, tmp_path)
    assert (descriptions(first), second["exhaustive"]) == (["the door", "the window"], True)
    assert not warns_on_leaving(page)
    expect(page.locator(".unsaved:visible")).to_have_count(0)


def test_a_frame_whose_picture_has_not_come_cannot_be_approved_by_its_thumbnail(page, tmp_path):
    expect(page.locator(".card img[src]")).to_have_count(3, timeout=60_000)
    page.context.set_offline(True)
    page.locator(".card").last.click()
    expect(page.locator("#fault")).to_contain_text("has not come from the server")
    expect(page.locator("#approve")).to_be_disabled()
    page.context.set_offline(False)
    page.locator("#approve").click()
    assert saved(page, tmp_path)[2]["privacy_reviewed"]


def test_a_new_secret_can_be_pasted_but_not_another_corpuss(labelling, tmp_path):
    def paste(address):
        page.evaluate("address => navigator.clipboard.writeText(address)", address)
        keys(page, "Control+v")

    port = urlsplit(old := labelling.start_command()).port
    (page := labelling.tab()).context.grant_permissions(["clipboard-write"])
    labelling.kill_command()
    keys(page, BOX, ["the window"])
    theirs = on_disk(other := write_labels(tmp_path / "other", [frame(tmp_path / "other", "a")]))
    with labelling_of(None, other) as stranger:
        address = stranger.start_command("--port", port)
        expect(page.locator("#status")).to_contain_text("paste it on this page", timeout=60_000)
        paste(address)
        expect(page.locator("#notes")).to_contain_text("does not lead to this corpus")
    address = labelling.start_command("--new-secret")
    assert address != old
    paste(address)
    assert (descriptions(saved(page, tmp_path)[0]), on_disk(other)) == (["the door", "the window"], theirs)


@pytest.mark.parametrize("meanwhile", ["nothing", "the first was written", "another writer"])
def test_unsaved_edits_outlive_a_reload(page, tmp_path, meanwhile):
    slow = SlowServer(page)
    keys(page, BOX, ["the window"], "j Enter", ["the gate"], "j Delete n r", ["yes"])
    file, route = tmp_path / "frames.jsonl", slow.wait()
    if meanwhile == "the first was written":
        route.fetch()
    elif meanwhile == "another writer":
        file.write_text(file.read_text().replace("the door", "their words"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#notes")).to_contain_text("Recovered 4 unsaved edits")
    slow.resume()
    first, second, _ = saved(page, tmp_path)
    if meanwhile == "another writer":
        assert (descriptions(first), len(first["texts"])) == (["their words", "the window"], 1)
        expect(page.locator("#notes")).to_contain_text("Not saved, on a: the target “the gate”")
    else:
        assert (descriptions(first), first["texts"]) == (["the gate", "the window"], [])
    assert (second["privacy_reviewed"], page.evaluate("localStorage.length")) == (True, 0)


def test_a_second_tab_takes_over_unsaved_edits_only_when_the_first_has_gone(labelling, page, tmp_path):
    slow = SlowServer(page)
    keys(page, BOX, ["the window"])
    slow.wait()
    keys(second := labelling.tab(page.context), "n f")
    assert descriptions(saved(second, tmp_path)[0]) == ["the door"]
    second.close()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    assert descriptions(saved(labelling.tab(page.context), tmp_path)[0]) == ["the door", "the window"]


@pytest.mark.parametrize("fault", ["unwritable", "unreadable"])
def test_edits_wait_for_a_file_that_cannot_be_used(page, tmp_path, fault):
    file, obstacle = tmp_path / "frames.jsonl", tmp_path / ".frames.jsonl.writing"
    before = file.read_text()
    page.wait_for_load_state("networkidle")
    obstacle.mkdir() if fault == "unwritable" else file.write_text(before + "<<<<<<< HEAD\n")
    keys(page, BOX, ["the window"])
    expect(page.locator("#status")).to_contain_text("Not saved")
    expect(page.locator("#status")).to_contain_text("frames.jsonl")
    obstacle.rmdir() if fault == "unwritable" else file.write_text(before)
    assert descriptions(saved(page, tmp_path)[0]) == ["the door", "the window"]


def test_a_refused_label_is_quoted_and_later_edits_go_on(page, tmp_path):
    keys(page, BOX)
    page.fill("#answer", "long " * 3000)
    keys(page, "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved: Expected `str` of length <= 10000")
    expect(page.locator("#notes")).to_contain_text("long long")
    expect(page.locator("#labels li")).to_have_count(2)
    keys(page, "f")
    assert saved(page, tmp_path)[0]["exhaustive"]


def test_half_made_work_is_not_called_saved_and_warns_on_leaving(page, tmp_path):
    keys(page, "f")
    saved(page, tmp_path)
    keys(page, BOX)
    page.keyboard.type("the win")
    expect(page.locator("#status")).to_have_text("Editing")
    page.locator("#stage").click()
    page.keyboard.type("dow")
    expect(page.locator("#answer")).to_have_value("the window")
    with page.expect_event("dialog") as leaving:
        page.close(run_before_unload=True)
    assert leaving.value.type == "beforeunload"
    leaving.value.dismiss()


def test_a_correction_of_case_is_saved_throughout_the_corpus(page, tmp_path):
    keys(page, "c", ["Menu"], "l k", ["ICON"], "Enter", ["The Door"])
    first, second, _ = saved(page, tmp_path)
    assert [(each["scene_class"], each["targets"][0]["kind"]) for each in (first, second)] == [
        ("Menu", "ICON")
    ] * 2
    assert descriptions(first) == ["The Door"]
    keys(page, "n f n c", ["menu"])
    assert [each["scene_class"] for each in saved(page, tmp_path)] == ["Menu"] * 3
    expect(page.locator("#facts")).to_contain_text("Menu")
    assert on_disk(tmp_path)[1]["exhaustive"]


def test_the_page_stays_on_its_frame_when_another_is_discarded(labelling, page, tmp_path):
    keys(page, "n")
    keys(other := labelling.tab(), "q", ["yes"])
    saved(other, tmp_path)
    page.reload()
    expect(page.locator("#name")).to_have_text("1 of 2: b")


def test_words_for_a_frame_discarded_elsewhere_go_to_no_other(labelling, page, tmp_path):
    slow = SlowServer(page)
    keys(page, f"f {BOX}")
    page.keyboard.type("the window")
    keys(other := labelling.tab(), "q", ["yes"])
    before = saved(other, tmp_path)
    slow.resume()
    expect(page.locator("#notes")).to_contain_text("Not saved, on a: “the window”")
    keys(page, "Enter")
    expect(page.locator("#status")).to_contain_text("Not saved")
    assert on_disk(tmp_path) == before


def test_coming_back_to_a_tab_shows_what_is_on_disk(labelling, page, tmp_path):
    keys(page, "f")
    saved(page, tmp_path)
    page.evaluate("window.dispatchEvent(new Event('blur'))")
    keys(other := labelling.tab(), "l Delete")
    saved(other, tmp_path)
    expect(page.locator("#status")).to_be_empty()
    page.evaluate("window.dispatchEvent(new Event('focus'))")
    expect(page.locator("#labels li")).to_have_text(["ann@example.com"])


def test_discarding_every_frame_leaves_an_empty_page(page, tmp_path):
    for rest in ("1 of 2: b", "1 of 1: c", "The corpus has no frames."):
        keys(page, "q", ["yes"])
        expect(page.locator("#name")).to_have_text(rest)
    keys(page, "f n Space")
    expect(page.locator("#status")).to_have_text("Saved")
    assert on_disk(tmp_path) == []


def test_a_long_integer_of_the_users_own_comes_back_whole(labelling, tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a", {"description": "the door", "hash": 2**63 - 1})])
    keys(page := labelling.tab(), "l ArrowRight")
    assert saved(page, tmp_path)[0]["targets"][0]["hash"] == 2**63 - 1


def test_a_wrong_size_is_shown_and_nothing_is_blacked_out_or_drawn(labelling, tmp_path):
    before = on_disk(write_labels(tmp_path, [frame(tmp_path, "a", grey=200, size=[200, 200])]))
    page, cause = labelling.tab(), "frames.jsonl:1: the image is 100x100, but the frame's size says 200x200"
    keys(page, f"b {BOX}", ["yes"])
    expect(page.locator("#status")).to_contain_text(cause)
    expect(page.locator("#fault")).to_contain_text(cause)
    keys(page, FAR_BOX, ["the window"])
    expect(page.locator("#notes")).to_contain_text("the window")
    assert (on_disk(tmp_path), [file.name for file in tmp_path.glob("a*")]) == (before, ["a.png"])


def test_a_blackout_points_out_the_descriptions_that_are_left(labelling, page, tmp_path):
    keys(
        page,
        "l Enter",
        ["the icon beside Ann's address"],
        f"Escape Shift+ArrowRight Shift+ArrowDown b {BOX}",
        ["yes"],
    )
    assert saved(page, tmp_path)[0]["texts"] == []
    expect(page.locator("#notes")).to_contain_text(
        "repeat words that were under it: “the icon beside Ann's address”"
    )
    keys(page, "Escape")
    expect(page.locator("#notes")).to_be_hidden()


def test_deleting_a_blind_labelled_target_keeps_the_corpus_sound_and_can_be_undone(page, tmp_path):
    (blind := tmp_path / "blind.jsonl").write_text(line := '{"target": "a-1", "point": [60, 60]}\n')
    frames = on_disk(tmp_path)
    frames[0]["targets"][0]["id"] = "a-1"
    write_labels(tmp_path, frames)
    page.reload()
    expect(page.locator("#labels li")).to_have_count(2)
    keys(page, "l Delete")
    saved(page, tmp_path)
    assert screengauge("corpus", "check", tmp_path).returncode == 1  # For its unreviewed frames.
    keys(page, "u")
    assert (saved(page, tmp_path)[0]["targets"][0]["id"], blind.read_text()) == ("a-1", line)
    keys(page, f"l Delete {BOX}", ["the window"])
    assert [target["id"] for target in saved(page, tmp_path)[0]["targets"]] == ["a-2"]
