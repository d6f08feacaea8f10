"""A replay's page shows only what the replay did."""

import shutil
from functools import partial

import pytest

from harness import screengauge
from hoarder import TICKS, Hoarder, record
from screengauge import run_replay


@pytest.fixture
def visit(browser):
    with browser.new_page() as page:

        def visit(run):
            assert screengauge("report", run).returncode == 0
            page.goto((run / "report.html").as_uri())
            return page

        yield visit


@pytest.fixture
def replayed(tmp_path, visit):
    def replayed(options, **manner):
        run_replay(
            record(tmp_path / "sessions" / "a"), partial(Hoarder, **options), tmp_path / "run", **manner
        )
        return visit(tmp_path / "run")

    return replayed


def at_each_tick(page, selector):
    counts = []
    for tick in range(TICKS):
        page.get_by_role("slider").fill(str(tick))
        counts.append(page.locator(selector).count())
    return counts


@pytest.mark.parametrize(
    ("options", "reached", "clicked", "opens_at", "words"),
    [
        ({}, 6, 6, 0, "Expected actions"),
        ({"reworded_at": 2}, 3, 2, 2, "+ (its call has no recorded reply)"),
        ({"done_at": 1}, 2, 2, 1, "Diverged"),
        ({"fails_at": 4}, 4, 4, 4, "tick 4: RuntimeError: <b>broken</b>"),
        ({"version": "2"}, 0, 0, 0, "No tick was replayed."),
    ],
)
def test_a_click_is_drawn_only_where_the_replay_made_one(
    replayed, options, reached, clicked, opens_at, words
):
    page = replayed(options)
    assert page.inner_text("output").startswith(f"Tick {opens_at} ")
    assert words in page.inner_text(".stepping")
    assert at_each_tick(page, "#picture .answer") == [1] * clicked + [0] * (TICKS - clicked)
    assert at_each_tick(page, "#picture .earlier") == [1] * TICKS
    assert at_each_tick(page, "summary:text('Not reached')") == [0] * reached + [1] * (TICKS - reached)


def test_a_click_within_the_tolerance_is_not_drawn_where_it_was_not(replayed):
    page = replayed({"shift": 20}, tolerance=25)
    assert (page.inner_text("h1"), at_each_tick(page, "#picture .answer")) == ("Pass", [0] * TICKS)
    assert "within 25 px" in page.inner_text("#stages")


def test_nothing_is_drawn_on_a_frame_that_changed_after_the_replay(replayed, visit, tmp_path):
    assert at_each_tick(replayed({}), "#picture image") == [1] * TICKS
    frames = tmp_path / "sessions" / "a" / "frames"
    (frames / "000001.png").touch()
    shutil.copy2(frames / "000000.png", frames / "000002.png")
    page = visit(tmp_path / "run")
    assert at_each_tick(page, "#picture svg") == [1, 1, 0, 1, 1, 1]
    assert "No picture for 1 of 6 frames (a/frames/000002.png)" in page.inner_text("#sessions")


def test_the_blame_page_draws_nothing_on_a_frame_that_changed_after_it_was_recorded(tmp_path, browser):
    frames = record(tmp_path / "a") / "frames"
    shutil.copy2(frames / "000000.png", frames / "000002.png")
    assert screengauge("blame", tmp_path / "a", "--out", tmp_path / "b.html").returncode == 0
    with browser.new_page() as page:
        page.goto((tmp_path / "b.html").as_uri())
        assert at_each_tick(page, "#picture svg") == [1, 1, 0, 1, 1, 1]
