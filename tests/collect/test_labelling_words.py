"""Words typed on the labelling page with no prompt open change nothing, and its commands still work."""

import pytest
from playwright.sync_api import expect

from harness import starter_frames, write_labels
from labelling import BOX, descriptions, keys, labelling_of, saved
from nightly import quick_and_nightly
from scripted import frame

WORDS = [
    "the first door",
    "fast",
    "free",
    "add",
    "was",
    "a sad dad",
    "red",
    "start",
    "Default",
    "up",
    "next page",
    "all",
    "a cat",
    "accept",
    "skip",
    "FPS",
    "click here",
    "cancel",
    "crimson potion",
    "keep",
    "cellar",
    "quit",
    "défense",
    "5 swords",
]


@pytest.fixture
def page(browser, tmp_path):
    """A page whose clock moves only when told, so that a slow machine makes no pause."""
    sign = {"text": "Wine Cellar", "box": [60, 5, 90, 15]}
    write_labels(
        tmp_path, [frame(tmp_path, name, "the door", texts=[sign], privacy_reviewed=True) for name in "ab"]
    )
    with labelling_of(browser, tmp_path) as labelling:
        (page := labelling.tab()).clock.install(time=0)
        page.clock.pause_at(1000)
        yield page


def pause(page):
    page.clock.run_for(1000)


def writes(page):
    """A list that is given each change that the page sends."""
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.post_data))
    return sent


@quick_and_nightly("step", 2, 1)
@pytest.mark.parametrize(("ending", "first"), [("Enter", 0), ("a pause", 1)])
def test_words_change_nothing(page, tmp_path, ending, first, step):
    keys(page, BOX, ["the window"])
    before, sent = saved(page, tmp_path), writes(page)
    for words in WORDS[first % step :: step]:
        page.keyboard.type(words)
        if ending == "Enter":
            keys(page, "Enter")
        pause(page)
        if page.locator("#prompt").is_visible():
            keys(page, "Escape")
        assert (words, saved(page, tmp_path), sent) == (words, before, [])
    expect(page.locator("#name")).to_have_text("1 of 2: a")
    expect(page.locator("li.chosen")).to_have_text("the window")
    keys(page, "u")
    pause(page)
    assert descriptions(saved(page, tmp_path)[0]) == ["the door"]


@quick_and_nightly("step", 150, 30)
def test_real_descriptions_change_nothing(page, tmp_path, step):
    keys(page, "l ArrowRight")
    before, sent = saved(page, tmp_path), writes(page)
    for words in [words for each in starter_frames() for words in descriptions(each)][::step]:
        keys(page, [words[:12]])
        if page.locator("#prompt").is_visible():
            keys(page, "Escape")
    pause(page)
    assert (saved(page, tmp_path), sent) == (before, [])


def test_a_slow_typists_words_and_corrections_change_nothing(page, tmp_path):
    keys(page, "l ArrowRight")
    before = saved(page, tmp_path)
    for key in [*"fas", "Backspace", "ArrowLeft", "Delete", *"lse wall"]:
        page.keyboard.press(key)
        page.clock.run_for(500)
    expect(page.locator("#hint")).to_contain_text("looked like words")
    pause(page)
    assert saved(page, tmp_path) == before


def test_backspace_after_enter_deletes_nothing(page, tmp_path):
    keys(page, BOX, ["the windoe"], "Backspace Backspace Enter", ["the window"], "Backspace")
    assert descriptions(saved(page, tmp_path)[0]) == ["the door", "the window"]


def test_quick_commands_are_not_taken_for_words(page, tmp_path):
    for run in ("l d d s s a w", "a a w", "d u u", "f n f p", "n n e", "c", ["inventory"], "p l k", ["icon"]):
        keys(page, run)
        pause(page)
    first, second = saved(page, tmp_path)
    assert first["targets"][0] == {
        "id": "a-0",
        "description": "the door",
        "box": [10, 10, 29, 31],
        "kind": "icon",
    }
    assert (first["exhaustive"], second["exhaustive"], second["scene_class"]) == (True, True, "inventory")


def test_a_new_class_of_two_words_is_taken_after_a_pause_or_a_yes(page, tmp_path):
    keys(page, "c", ["main menu"], ["yes"], "n c")
    pause(page)
    keys(page, ["pause menu"])
    assert [each["scene_class"] for each in saved(page, tmp_path)] == ["main menu", "pause menu"]


def test_any_word_that_starts_with_a_prompts_key_changes_nothing(page, tmp_path):
    keys(page, "l ArrowRight")
    before, sent = saved(page, tmp_path), writes(page)
    for word in ("chest", "knight", "Coin", "kraken", "cx"):
        for key in word:
            page.keyboard.press(key)
            page.clock.run_for(120)
        keys(page, "Enter")
        expect(page.locator("#question")).to_contain_text(f"Is “{word[1:]}” a new")
        keys(page, "Enter")
        pause(page)
        assert (saved(page, tmp_path), sent) == (before, [])
