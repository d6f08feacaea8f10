"""The report, in a real browser."""

import json
import shutil
from itertools import cycle, islice

import pytest
from playwright.sync_api import expect

from conftest import STARTER, screengauge, starter_frames, write_labels
from drawn import squares_corpus
from paced import paced
from screengauge import Answer, Mark, Perception, run_grounding, run_latency, score

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--<script>\x1b[31m{{7*7}}'


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request),
    )

    def visit(run, *options):
        assert screengauge("report", run, *options).returncode == 0
        page.goto((run / "report.html").as_uri())
        return page

    yield visit
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Before, only red is found; after, only green."""
    folder = tmp_path_factory.mktemp("runs")
    corpus = squares_corpus(folder / "corpus", 12)
    frames = [json.loads(line) for line in (corpus / "frames.jsonl").read_text().splitlines()]
    for number, frame in enumerate(frames):
        frame |= {"game": HOSTILE if number < 4 else "plain", "scene_class": ("menu", "hud")[number % 2]}
        frame["targets"][0]["description"] += HOSTILE
    write_labels(corpus, frames)

    class Partial:
        def __init__(self, colour):
            self.colour = colour

        def perceive(self, frame):
            return Perception([Mark(1, (600, 400, 640, 440), (601, 401))])

        def marks(self, frame, perception, description):
            return 1

        def direct(self, frame, description):
            if f"the {self.colour}" not in description:
                return Answer((100, 50), HOSTILE)
            rows, columns = (frame.pixels[..., ("red", "green").index(self.colour)] == 255).nonzero()
            return columns.mean(), rows.mean()

    for name, colour in (("before", "red"), ("after", "green")):
        run_grounding(
            corpus, {"kind": "python", "factory": Partial, "options": {"colour": colour}}, folder / name
        )
    screengauge("gate", folder / "after", "--baseline", folder / "before")
    return folder


def test_the_verdict_comes_first_and_text_stays_text(visit, runs):
    page = visit(runs / "after")
    assert page.locator("main").inner_text().startswith("No verdict")
    assert page.locator("h2").all_inner_texts() == [
        "Rates",
        "Before and after",
        "Game by scene class",
        "Decisions",
        "Gallery",
    ]
    spelled = HOSTILE.replace("\x1b", "\\u001b")
    assert spelled in page.locator(".card strong").first.inner_text()
    assert page.locator(".card .said").first.text_content() == spelled
    assert HOSTILE.replace("\x1b", "\\x1b") in page.locator("#rates").inner_text()
    assert (page.evaluate("window.hacked"), page.locator("img").count()) == (None, 0)
    assert visit(runs / "before").locator("h1").inner_text() == "Not gated"


def test_a_card_draws_the_box_both_answers_and_the_marks_where_they_were(visit, runs):
    page = visit(runs / "after")
    page.get_by_label("Text").fill("0-red")
    page.get_by_label("Zoom in").uncheck()
    page.get_by_label("Change").select_option("lost")
    card = page.locator(".card", has_text="· 0-red").first

    def numbers(selector, *names):
        return [float(card.locator(selector).last.get_attribute(name)) for name in names]

    assert numbers(".truth rect", "x", "y", "width") == [254, 574, 44]
    assert (numbers(".answer circle", "cx", "cy"), numbers(".earlier circle", "cx", "cy")) == (
        [100, 50],
        [275.5, 595.5],
    )
    assert card.locator("image").evaluate("image => image.decode().then(() => true)")
    page.get_by_label("Change").select_option("")
    page.get_by_label("Path").select_option("marks")
    assert numbers(".marks rect", "x", "y") == [600, 400]


def test_filters(visit, runs):
    page = visit(runs / "after")
    count = page.locator("#count")
    for label, value, rows in [
        ("Path", "direct", 24),
        ("Game", "plain", 16),
        ("Scene class", "hud", 8),
        ("Outcome", "hit", 4),
    ]:
        page.locator("#filters").get_by_role("combobox", name=label).select_option(value)
        expect(count).to_have_text(f"{rows} of 72 rows")
    page.locator(".matrix button").first.click()
    expect(count).to_have_text("4 of 72 rows")


def test_the_keyboard_and_both_themes(visit, runs):
    page = visit(runs / "after")
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.parentElement.className") == "card":
            break
    page.keyboard.press("Enter")
    first = page.locator("dialog .card").inner_text()
    page.keyboard.press("ArrowRight")
    assert page.locator("dialog .card").inner_text() != first
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.parentElement.className") == "card"

    def ground():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = ground()
    page.emulate_media(color_scheme="dark")
    assert ground() != light
    page.get_by_role("button", name="Light or dark").press("Enter")
    assert ground() == light


def test_a_moved_corpus_is_said_and_can_be_named(visit, runs, tmp_path):
    run = shutil.copytree(runs / "before", tmp_path / "run")
    (run / "run.json").write_text((run / "run.json").read_text().replace(str(runs), str(tmp_path)))
    assert "There are no pictures" in visit(run).locator("#gallery").inner_text()
    assert visit(run, "--corpus", runs / "corpus").locator(".card image").count() == 24


def test_ten_thousand_failures_with_long_replies_stay_under_25_mb(visit, tmp_path):
    frames = [
        frame
        | {"id": f"f{i}", "image": str(STARTER / frame["image"]), "texts": []}
        | {"targets": [{"id": f"{i}-{j}", "description": "it", "box": [5, 5, 50, 50]} for j in range(10)]}
        for i, frame in enumerate(islice(cycle(starter_frames()), 1000))
    ]
    replies = (
        json.dumps({"target": t["id"], "reply": "<" * 3000}) for frame in frames for t in frame["targets"]
    )
    (write_labels(tmp_path, frames) / "p").write_text("\n".join(replies))
    score(tmp_path, tmp_path / "p", tmp_path / "run", convention="pixels")
    page = visit(tmp_path / "run")
    assert (tmp_path / "run" / "report.html").stat().st_size < 25_000_000
    expect(page.locator("#count")).to_have_text("10,000 of 10,000 rows")
    assert page.locator(".card").count() == page.locator(".card image").count() == 24


def test_a_latency_page_draws_each_phase_against_its_budget_and_marks_a_step(tmp_path, visit):
    corpus, past = squares_corpus(tmp_path / "corpus"), tmp_path / "history"
    machine = f"machine = {{cpu = {json.dumps(HOSTILE)}, cores = 1, system = 'x'}}"
    (budgets := tmp_path / "b.toml").write_text(
        machine + '\nphases."perceive.paced" = {percentile = 95, ms = 2}'
    )
    options = {"budgets": budgets, "history": past, "processes": 2, "values": 1}
    run_latency(corpus, paced(), tmp_path / "run", **options)
    (file,) = past.iterdir()
    entry, lines = json.loads(file.read_text()), []
    for number, ms in enumerate([1, 1, 1, 9, 1, 3, 3, 3]):
        entry["phases"]["perceive.paced"] |= {"p50_ms": ms, "ms": ms}
        lines.append(json.dumps(entry | {"commit": f"{number}" * 40, "busy": ms == 9}))
    file.write_text("\r\n".join([*lines, json.dumps(entry | {"agent": "another"})]), "utf-8-sig")
    run_latency(corpus, paced(ms=3), tmp_path / "run", **options)

    page = visit(tmp_path / "run")
    expect(page.locator("h1")).to_have_text("No verdict")
    expect(page.locator("#verdict")).to_contain_text("</script><img src=x")
    chart = page.locator("figure", has_text="perceive.paced")
    expect(chart.locator("circle")).to_have_count(9)
    expect(chart.locator("circle.bad")).to_have_count(5)
    expect(chart.locator(".step")).to_have_count(1)
    expect(chart).to_contain_text("at 55555555.")
    heights = [chart.locator(part).first.bounding_box()["y"] for part in ("circle.bad", ".budget", "circle")]
    assert heights == sorted(heights)
    expect(page.locator("figure", has_text="perceive.steady").locator(".step")).to_have_count(0)
