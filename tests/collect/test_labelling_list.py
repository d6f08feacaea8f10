"""The labelling page's list of frames: search, filters, addresses, and approval in bulk."""

import re

import pytest
from playwright.sync_api import expect

from harness import write_labels
from labelling import BOX, SlowServer, click, keys, labelling_of, on_disk, saved
from scripted import frame

HOSTILE = '<b id="x">é&#'


@pytest.fixture
def page(browser, tmp_path):
    frames = [
        frame(tmp_path, "a", "the door", privacy_reviewed=True),
        frame(tmp_path, "b"),
        frame(tmp_path, "c", "the Café door"),
        frame(tmp_path, "d", scene_class="hud"),
        frame(tmp_path, "e", "the well") | {"id": HOSTILE},
    ]
    with labelling_of(browser, write_labels(tmp_path, frames)) as labelling:
        yield labelling.tab()


def expect_listed(page, *numbers):
    expect(page.locator(".card .number")).to_have_text(list(map(str, numbers)))


def approved(frames):
    return [number for number, each in enumerate(frames, 1) if each.get("privacy_reviewed")]


def test_any_frame_is_reached_by_thumbnail_search_or_address(page):
    page.wait_for_function("() => document.querySelector('.card img').naturalWidth === 100")
    page.locator(".card").last.click()
    expect(page.locator("#name")).to_have_text(f"5 of 5: {HOSTILE}")
    expect(page).to_have_url(re.compile("#id=%3Cb"))
    page.reload()
    expect(page.locator("#name")).to_have_text(f"5 of 5: {HOSTILE}")
    expect(page.locator("#x")).to_have_count(0)
    for search, numbers in (("#4", [4]), ("HUD", [4]), ("nowhere", []), ("door", [1, 3]), ("door cafe", [3])):
        page.fill("#search", search)
        expect_listed(page, *numbers)
    keys(page, "Enter")
    expect(page).to_have_url(re.compile(r"#id=c&search=door\+cafe$"))
    page.go_back()
    expect(page.locator("#name")).to_have_text(f"5 of 5: {HOSTILE}")


def test_next_follows_the_filter_and_an_edit_does_not_move_the_list(page):
    click(page, "Unreviewed 4")
    expect_listed(page, 2, 3, 4, 5)
    click(page, "Unlabelled 2")
    keys(page, f"n {BOX}", ["the gate"])
    expect_listed(page, 2, 4)
    keys(page, "n")
    expect_listed(page, 4)
    expect(page).to_have_url(re.compile("#id=d&filter=unlabelled$"))


@pytest.mark.parametrize("deed", [["#approve"], ["[data-do=discard]", "#accept"]], ids=["approve", "discard"])
def test_going_back_to_the_grid_keeps_the_place_of_a_frame_that_has_left_it(browser, tmp_path, deed):
    write_labels(tmp_path, [frame(tmp_path, f"f{number}") for number in range(60)])
    with labelling_of(browser, tmp_path) as labelling:
        click(page := labelling.tab(), "Grid")
        click(page, "Unreviewed 60")
        expect(page).to_have_url(re.compile("view=grid&filter=unreviewed$"))
        page.locator("[data-id=f40]").click()
        expect(page).to_have_url(re.compile("#id=f40&filter=unreviewed$"))
        for button in deed:
            page.locator(button).click()
        saved(page, tmp_path)
        page.go_back()
        expect(page.locator("#grid-tools")).to_be_visible()
        expect(page.locator("[data-id=f41]")).to_be_in_viewport()
        expect(page.locator("#notes")).to_be_hidden()


def test_bulk_approval_is_of_the_ticked_frames_that_are_listed_and_can_be_undone(page, tmp_path):
    click(page, "Grid")
    page.get_by_label("Select b").click()
    page.get_by_label("Select d").click(modifiers=["Shift"])
    click(page, "Unlabelled 2")
    click(page, "Approve 2 selected frames…")
    click(page, "Approve 2 frames")
    assert approved(saved(page, tmp_path)) == [1, 2, 4]
    keys(page, "Control+z")
    assert approved(saved(page, tmp_path)) == [1]
    click(page, "All 5")
    keys(page, "ArrowRight Space r", ["yes"])
    assert approved(saved(page, tmp_path)) == [1, 5]


def test_bulk_approval_names_the_frames_that_it_could_not_approve(page, tmp_path):
    slow = SlowServer(page, "reviews")
    keys(page, "v r", ["yes"])
    slow.wait()
    (tmp_path / "b.png").unlink()
    file = tmp_path / "frames.jsonl"
    file.write_text(file.read_text().replace("the well", "Ann's address"))
    slow.resume()
    expect(page.locator("#notes")).to_contain_text("Approved 2 of 4 frames")
    expect(page.locator("#notes")).to_contain_text("b.png does not exist")
    assert (approved(on_disk(tmp_path)), "Ann's address" in file.read_text()) == ([1, 3, 4], True)
    expect(page.locator(".card").nth(1)).to_contain_text("No usable image")
    keys(page, "n Enter")
    expect(page.locator("#fault")).to_contain_text("b.png does not exist")
    expect(page.locator("#approve")).to_be_disabled()
    keys(page, "r")
    expect(page.locator("#hint")).to_contain_text("cannot be approved")
