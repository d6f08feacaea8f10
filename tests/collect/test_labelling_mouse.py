"""The labelling page with the mouse alone, and undo."""

# ruff: noqa: RUF001 - the page has these characters.

import pytest
from playwright.sync_api import expect

from harness import write_labels
from labelling import BOX, click, click_at, descriptions, drag, in_window, keys, labelling_of, on_disk, saved
from screengauge.images import StoredFrame
from scripted import frame

SHAPES = {"box": None, "polygon": [[10, 60], [40, 60], [10, 90]], "boxes": [[50, 70, 60, 80]]}
TEXTS = [
    {"text": "Deploy", "box": [52, 12, 68, 18]},
    *({"text": "Edit", "box": [x, 32, x + 6, 38]} for x in (52, 82)),
]
ELEMENTS = [{"box": [50, 10, 70, 20], "role": "button"}, {"box": [50, 30, 70, 40], "role": "link"}]


@pytest.fixture
def page(browser, tmp_path):
    harvested = frame(
        tmp_path, "a", {"description": "the ramp"} | SHAPES, grey=200, texts=TEXTS, elements=ELEMENTS
    )
    write_labels(tmp_path, [harvested, frame(tmp_path, "b", grey=200), frame(tmp_path, "c")])
    with labelling_of(browser, tmp_path) as labelling:
        yield labelling.tab()


def test_a_newcomer_labels_reviews_and_discards_with_buttons(page, tmp_path):
    click(page, "Next ›")
    drag(page, (10, 10), (30, 20))
    click_at(page, 90, 90)
    expect(page.locator("#answer")).to_be_focused()
    page.keyboard.insert_text("the door")
    click(page, "Next ›")
    expect(page.locator("#hint")).to_contain_text("Save or cancel")
    click(page, "Save")
    for button, words in (("Kind", "icon"), ("Scene class", "hud"), ("Edit words", "the gate")):
        click(page, button)
        page.keyboard.insert_text(words)
        click(page, "Save")
    click(page, "Text")
    drag(page, (40, 10), (60, 20))
    page.keyboard.insert_text("Exit")
    click(page, "Save")
    click(page, "Black out")
    drag(page, (70, 70), (80, 80))
    for button in (
        "Black it out",
        "Exhaustive",
        "Approve: nothing private",
        "Next ›",
        "Discard…",
        "Discard it",
    ):
        click(page, button)
    _, second = saved(page, tmp_path)
    assert second["targets"] == [
        {"id": "b-1", "description": "the gate", "kind": "icon", "box": [10, 10, 30, 20]}
    ]
    assert second["texts"] == [{"text": "Exit", "box": [40, 10, 60, 20]}]
    assert (second["scene_class"], second["exhaustive"], second["privacy_reviewed"]) == ("hud", True, True)
    assert not StoredFrame(tmp_path / second["image"]).pixels[70:80, 70:80].any()
    click(page, "‹ Previous")
    expect(page.locator("#name")).to_have_text("1 of 2: a")


def test_scrolling_zooms_in_proportion_and_a_drag_pans(page, tmp_path):
    before = on_disk(tmp_path)
    page.mouse.move(*(place := in_window(page, 50, 50)))
    for _ in range(6):
        page.mouse.wheel(0, -5)
    expect(page.locator("#zoom")).to_have_text("1.1×")
    click(page, "Zoom in")
    click(page, "Zoom in")
    drag(page, (50, 50), (45, 52), "right")
    click(page, "Pan")
    drag(page, (55, 48), (52, 48))
    assert in_window(page, 58, 48) == pytest.approx(place, abs=3)
    click(page, "Fit")
    assert (in_window(page, 50, 50), on_disk(tmp_path)) == (pytest.approx(place), before)


def test_a_polygon_and_an_extra_box_can_be_chosen_changed_and_deleted(page, tmp_path):
    click_at(page, 35, 85)  # Within the polygon's bounds, and outside it.
    expect(page.locator("li.chosen")).to_have_count(0)
    click_at(page, 15, 65)
    drag(page, (15, 65), (17, 66))
    drag(page, (42, 61), (45, 55))
    click_at(page, 55, 75)
    drag(page, (60, 75), (66, 75))
    (target,) = saved(page, tmp_path)[0]["targets"]
    assert (target["polygon"], target["boxes"]) == ([[12, 61], [45, 55], [12, 91]], [[50, 70, 66, 80]])
    keys(page, "]", "Delete")
    (target,) = saved(page, tmp_path)[0]["targets"]
    assert target == {"id": "a-0", "description": "the ramp", "box": [50, 70, 66, 80], "boxes": []}


def test_a_click_turns_an_element_into_a_target_and_asks_where_its_words_have_a_rival(page, tmp_path):
    click(page, "Element → target")
    click_at(page, 60, 15)
    first = saved(page, tmp_path)[0]
    assert first["targets"][1] == {"id": "a-1", "description": 'the "Deploy" button', "box": [50, 10, 70, 20]}
    assert first["elements"] == ELEMENTS[1:]
    click_at(page, 55, 35)
    expect(page.locator("#answer")).to_have_value('the "Edit" link')
    click(page, "Cancel")
    click(page, "Undo")
    first = saved(page, tmp_path)[0]
    assert (descriptions(first), first["elements"]) == (["the ramp"], ELEMENTS)
    click(page, "Target")
    click_at(page, 55, 35)
    click(page, "Make it a target")
    keys(page, ["the left Edit link"])
    assert descriptions(saved(page, tmp_path)[0]) == ["the ramp", "the left Edit link"]


def test_undo_and_redo_follow_edits_across_frames_and_stop_at_a_blackout(page, tmp_path):
    keys(page, "l Delete n", BOX, ["the door"], "n")
    edited = saved(page, tmp_path)
    keys(page, "Control+z")
    expect(page.locator("#name")).to_have_text("2 of 3: b")
    keys(page, "Control+z")
    first, second, _ = saved(page, tmp_path)
    assert ([target["id"] for target in first["targets"]], second["targets"]) == (["a-0"], [])
    keys(page, "Control+Shift+z Control+y")
    assert saved(page, tmp_path) == edited
    keys(page, f"n b {BOX}", ["yes"], "Control+z")
    expect(page.locator("#hint")).to_contain_text("cannot be undone")
    assert saved(page, tmp_path)[:2] == edited[:2]
