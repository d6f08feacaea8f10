"""The report, in a real browser."""

import json
import re
import shutil

import msgspec
import numpy as np
import polars as pl
import pytest
from msgspec import structs
from PIL import Image
from playwright.sync_api import expect

from drawn import squares_corpus
from harness import screengauge, write_labels
from paced import paced
from screengauge import (
    Answer,
    Mark,
    Perception,
    merge,
    open_result,
    run_grounding,
    run_latency,
    run_perception,
    score,
)
from screengauge.gating.judgement import Check
from screengauge.reports.page.history_charts import charts
from screengauge.runner import judge_run
from screengauge.runs.folder import Run, read_run
from screengauge.runs.history import HistoryEntry
from screengauge.suites.perception.result import PerceptionResult

HOSTILE = '</script><img src=x onerror="window.hacked=1"><!--<script>\x1b[31m{{7*7}}'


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
    assert page.locator("nav a").all_inner_texts() == [
        "Overall",
        "Before and after",
        "Where the misses are",
        "Hit rate by target size",
        "By group",
        "Game by scene class",
        "Decisions",
        "Gallery",
    ]
    spelled = HOSTILE.replace("\x1b", "\\u001b")
    assert spelled in page.locator(".card strong").first.inner_text()
    assert page.locator(".card .said").first.text_content() == spelled
    assert HOSTILE.replace("\x1b", "\\x1b") in page.locator("#rates").inner_text()
    assert (page.evaluate("window.hacked"), page.locator("img").count()) == (None, 0)
    assert visit(runs / "before").locator("h1").inner_text() == "Hit rate 33.3% by the best of 2 paths"


def test_a_card_draws_the_box_both_answers_and_the_marks_where_they_were(visit, runs):
    page = visit(runs / "after")
    page.get_by_label("Text").fill("0-red")
    page.get_by_label("Zoom in").uncheck()
    page.get_by_role("combobox", name="Change").select_option("lost")
    card = page.locator(".card", has_text="· 0-red").first

    def numbers(selector, *names):
        return [float(card.locator(selector).last.get_attribute(name)) for name in names]

    assert numbers(".truth rect", "x", "y") == pytest.approx([256, 576], abs=8)
    assert card.locator(".missed path").last.get_attribute("transform") == "translate(100 50)"
    assert numbers(".earlier circle", "cx", "cy") == [275.5, 595.5]
    assert card.locator("image").evaluate("image => image.decode().then(() => true)")
    page.get_by_role("combobox", name="Change").select_option("")
    page.get_by_role("combobox", name="Path").select_option("marks")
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
        expect(count).to_have_text(f"{rows} of 72 cards")
    page.locator(".matrix a").first.click()  # The larger game's: two misses on each of four frames.
    expect(count).to_have_text("8 of 72 cards")


def test_the_keyboard_and_both_themes(visit, runs):
    page = visit(runs / "after")
    page.get_by_role("link", name="Gallery").press("Enter")
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.parentElement.className") == "card":
            break
    page.keyboard.press("Enter")
    first = page.locator("dialog article").inner_text()
    page.keyboard.press("ArrowRight")
    assert page.locator("dialog article").inner_text() != first
    page.keyboard.press("Escape")
    expect(page.locator("#cards button").nth(1)).to_be_focused()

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
    assert visit(run, corpus=runs / "corpus").locator(".card:has(image)").count() == 24


def test_ten_thousand_failures_with_long_replies_each_have_a_picture_in_under_25_mb(visit, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (180, 320, 3), np.uint8)).save(
        tmp_path / "0.png"
    )
    frames = [
        {
            "id": f"f{i}",
            "image": "0.png",
            "size": [320, 180],
            "game": "g",
            "session": "s",
            "scene_class": "hud",
        }
        | {"targets": [{"id": f"{i}-{j}", "description": "it", "box": [5, 5, 50, 50]} for j in range(10)]}
        for i in range(1000)
    ]
    replies = (json.dumps({"target": t["id"], "reply": "<" * 300}) for f in frames for t in f["targets"])
    (write_labels(tmp_path, frames) / "p").write_text("\n".join(replies))
    score(tmp_path, tmp_path / "p", tmp_path / "run", convention="pixels")
    page = visit(tmp_path / "run", "#gallery?page=417")
    assert (tmp_path / "run" / "report.html").stat().st_size < 25_000_000
    expect(page.locator("#count")).to_have_text("10,000 of 10,000 cards")
    assert page.evaluate("cards.every(hasPicture)")
    assert page.locator(".card").count() == page.locator(".card:has(svg svg image)").count() == 16
    assert page.locator(".card image").last.evaluate("image => image.decode().then(() => true)")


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
    assert re.findall(r"Over time, (\S+) got worse", page.inner_text("#verdict")).count("perceive.paced") == 1
    assert "perceive.steady got worse" not in page.inner_text("#verdict")
    expect(chart).to_contain_text(re.compile("between .* at 44444444 and .* at 55555555."))
    heights = [chart.locator(part).first.bounding_box()["y"] for part in ("circle.bad", ".budget", "circle")]
    assert heights == sorted(heights)
    expect(page.locator("figure", has_text="perceive.steady").locator(".step")).to_have_count(0)


class Pointer:
    """It finds nothing on its own: a description says where to point."""

    def __init__(self, blind_to="(nothing)"):
        self.blind_to = blind_to

    def perceive(self, frame):
        return Perception([Mark(1, (1, 1, 9, 9), (5, 5))])

    def direct(self, frame, description):
        return (47, 26) if re.search(self.blind_to, description) else (5, 5)


def pointer(**options):
    return {"kind": "python", "factory": Pointer, "options": options}


def noise_corpus(folder, groups, targets=1):
    """A small frame of its own session for each of ``groups``, which holds its game and any other fields."""
    folder.mkdir()
    frames = []
    for i, group in enumerate(groups):
        Image.fromarray(np.random.default_rng(i).integers(0, 256, (27, 48, 3), np.uint8)).save(
            folder / f"{i}.png"
        )
        frame = {
            "id": f"f{i}",
            "image": f"{i}.png",
            "size": [48, 27],
            "session": f"s{i}",
            "scene_class": "menu",
        }
        target = {"box": [1, 1, 9, 9], "kind": group.get("kind")}
        own = [target | {"id": f"{i}-{j}", "description": f"{group['game']} {j}"} for j in range(targets)]
        frames.append(frame | group | {"targets": own})
    return write_labels(folder, frames)


def measure(how, corpus, out, **options):
    """Make a run in each of the ways that there are, in which every row fails."""
    agent = pointer(blind_to=".")
    if how == "perception":
        run_perception(corpus, agent, out, workers=1, **options)
    elif how == "merged":
        for shard in ("1/2", "2/2"):
            run_grounding(corpus, agent, out.with_name(shard[0]), shard=shard, workers=1, **options)
        merge([out.with_name("1"), out.with_name("2")], out)
    elif how == "rescored":
        run_grounding(corpus, agent, out.with_name("first"), workers=1, **options)
        score(corpus, out.with_name("first"), out, **options)
    elif how == "predictions":
        (corpus / "p").write_text(
            "\n".join(json.dumps({"target": f"{i}-0", "point": [47, 26]}) for i in (0, 1))
        )
        score(corpus, corpus / "p", out, **options)
    else:
        run_grounding(corpus, agent, out, workers=1, **options)


def pictured(page):
    return set(page.evaluate("Object.keys(data.frames)"))


EVERY_WAY = ["grounding", "perception", "merged", "rescored", "predictions"]


@pytest.mark.parametrize("how", EVERY_WAY)
def test_a_split_has_its_pictures_and_no_answer_is_drawn_on_a_changed_image(visit, tmp_path, how):
    corpus = noise_corpus(
        tmp_path / "c", [{"game": "g", "split": name} for name in ("test", "test", "tuning")]
    )
    measure(how, corpus, run := tmp_path / "run", split="test")
    shutil.copy(corpus / "0.png", corpus / "2.png")  # Which is no part of the run.
    page = visit(run)
    assert pictured(page) == {"f0", "f1"}
    page.get_by_role("combobox", name="Outcome").select_option("")
    assert page.locator(".card:has(image)").count() == page.locator(".card").count() > 0

    shutil.copy2(corpus / "0.png", corpus / "1.png")
    page = visit(run)
    assert pictured(page) == {"f0"}
    expect(page.locator("#gallery")).to_contain_text(re.compile("has changed since|is newer than the run"))


@pytest.mark.parametrize("how", ["grounding", "predictions"])
def test_a_copy_of_the_corpus_has_pictures_unless_it_differs(visit, tmp_path, how):
    corpus = noise_corpus(tmp_path / "c", [{"game": "g", "split": "test"}] * 2)
    measure(how, corpus, run := tmp_path / "run", split="test")
    copy = shutil.copytree(corpus, tmp_path / "copy")
    assert pictured(visit(run, corpus=copy)) == {"f0", "f1"}
    Image.new("RGB", (96, 54)).save(copy / "1.png")
    assert "f1" not in pictured(visit(run, corpus=copy))
    labels = (corpus / "frames.jsonl").read_text()
    for old, new, cause in [
        ("[1, 1, 9, 9]", "[2, 1, 9, 9]", "the labels"),
        ('"test"', '"other"', "no split"),
    ]:
        (corpus / "frames.jsonl").write_text(labels.replace(old, new))
        page = visit(run)
        assert pictured(page) == set()
        expect(page.locator("#gallery")).to_contain_text(cause)


def test_rescoring_remembers_the_images_that_were_answered(visit, tmp_path):
    corpus = noise_corpus(tmp_path / "c", [{"game": "g"}] * 2)
    measure("grounding", corpus, tmp_path / "first")
    shutil.copy(corpus / "0.png", corpus / "1.png")
    score(corpus, tmp_path / "first", tmp_path / "run")
    assert pictured(visit(tmp_path / "run", corpus=corpus)) == {"f0"}


def test_a_run_whose_rows_have_no_digests_is_checked_by_its_header(visit, tmp_path):
    corpus = noise_corpus(tmp_path / "c", [{"game": "g"}] * 2)
    measure("grounding", corpus, run := tmp_path / "run")
    read_run(run).rows.drop("image_sha256").write_parquet(run / "rows.parquet")
    assert pictured(visit(run)) == {"f0", "f1"}
    shutil.copy(corpus / "0.png", corpus / "1.png")
    assert pictured(visit(run)) == set()


def many_groups(count):
    return [{"game": f"g{i:03}", "scene_class": f"c{i:03}", "kind": f"k{i:03}"} for i in range(count)]


def row_names(page, selector):
    return [name.split()[0] for name in page.locator(f"{selector} th[scope=row]").all_text_contents()]


def test_tables_that_are_cut_short_keep_the_worst_and_say_what_they_lack(visit, tmp_path):
    corpus = noise_corpus(tmp_path / "c", many_groups(70), targets=4)
    run_grounding(corpus, pointer(), tmp_path / "before", paths="direct", workers=1)
    run_grounding(corpus, pointer(blind_to="g069"), run := tmp_path / "after", paths="direct", workers=1)
    for options, tables in [
        ({}, ["#rates"]),
        ({"baseline": tmp_path / "before"}, ["#rates", "#comparison"]),
    ]:
        page = visit(run, **options)
        for table in tables:
            assert row_names(page, table)[1::60] == ["g069", "c069", "k069"]
            expect(page.locator(table)).to_contain_text("By kind, the worst 60 are shown and 10 left out.")
        assert page.locator(".matrix a").first.get_attribute("title").startswith("g069, c069:")
        expect(page.locator("#matrix")).to_contain_text(
            "By scene class, the worst 16 are shown and 54 left out."
        )


def test_what_failed_a_check_goes_before_larger_drops_everywhere(browser, tmp_path):
    """One game fails, though every other lost more, and there are more frames than there is room for."""
    corpus = noise_corpus(tmp_path / "c", [group | {"kind": None} for group in many_groups(520)], targets=2)
    for name, missed in (("before", lambda i, j: False), ("after", lambda i, j: i < 519 or j)):
        points = {f"{i}-{j}": [47, 26] if missed(i, j) else [5, 5] for i in range(520) for j in range(2)}
        (corpus / name).write_text(
            "\n".join(json.dumps({"target": t, "point": p}) for t, p in points.items())
        )
        score(corpus, corpus / name, tmp_path / name)
    judgement, before = judge_run(tmp_path / "after", tmp_path / "before", 5)
    checks = [Check(f"check {i}", "pass", "") for i in range(70)] + [
        Check("direct, game g519", "fail", "it did")
    ]
    text = open_result(tmp_path / "after").page(structs.replace(judgement, checks=checks), before, None)
    with browser.new_page() as page:
        page.set_content(text)
        expect(page.locator("#verdict li").first).to_contain_text("direct, game g519")
        assert (page.locator(".checks li").count(), page.inner_text("summary")) == (71, "70 checks passed")
        assert [row_names(page, table)[1] for table in ("#rates", "#comparison")] == ["g519"] * 2
        expect(page.locator("#comparison tr", has=page.locator(".fail"))).to_contain_text("g519")
        assert page.locator(".matrix a").first.get_attribute("title").startswith("g519, c519:")
        expect(page.locator(".card", has=page.locator("image")).first).to_contain_text("g519")
        assert page.evaluate("cards.every(hasPicture) && frames.values().some((frame) => !frame.image)")


def test_a_card_shows_its_failed_trials_marks_and_never_calls_the_agents_box_true(browser, tmp_path):
    corpus = noise_corpus(tmp_path / "c", [{"game": "g", "exhaustive": True}])
    run_perception(corpus, pointer(), tmp_path / "run", trials=2, workers=1)
    run = read_run(tmp_path / "run")
    rows = run.rows.with_columns(
        pl.col("x1", "y1").fill_null(20),
        pl.col("x2", "y2").fill_null(25),
        outcome=pl.when(trial=0).then(pl.lit("hit")).otherwise(pl.lit("miss")),
        frame_marks=pl.when(pl.col("frame_marks").is_not_null()).then(pl.format("[[1,{},1,9,9]]", "trial")),
    )
    with browser.new_page() as page:
        page.set_content(PerceptionResult(Run(run.header, rows), tmp_path).page(None, None, None))
        for path, true_boxes in (("elements", 1), ("precision", 0)):
            page.get_by_role("combobox", name="Path").select_option(path)
            page.get_by_label("Zoom in").uncheck()
            assert page.locator(".card .truth").count() == true_boxes
            assert [mark.get_attribute("x") for mark in page.locator(".card .marks rect").all()] == ["1"]
        assert page.locator(".card .answer rect:not(.halo)").count() == 1


def test_a_chart_says_which_runs_it_leaves_out(tmp_path):
    run_latency(squares_corpus(tmp_path / "c"), paced(), history=tmp_path / "h", processes=2, values=1)
    (file,) = (tmp_path / "h").iterdir()
    usual = msgspec.json.decode(file.read_bytes(), type=HistoryEntry)
    phase, point = next(iter(usual.phases.items()))
    slow = structs.replace(usual, phases={phase: structs.replace(point, ms=5000, budget_ms=10)})
    chart = charts([usual, slow, *[usual] * 400])[0]
    assert len(chart.dots) == 400
    assert re.match(
        "Left out: 2 earlier runs, 1 of them over budget. The slowest was 5,?000 ms", chart.notes[-1]
    )
