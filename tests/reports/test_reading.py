"""What a newcomer reads and does in a report."""

import json
import re
from types import SimpleNamespace

import pytest
from msgspec import structs
from playwright.sync_api import expect
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import screengauge as api
from browsers import firefox
from drawn import squares_corpus
from harness import write_labels
from hoarder import record
from paced import paced
from screengauge.gating.judgement import Check
from screengauge.geometry import FrameBox, FramePoint, Size
from screengauge.reports.page.close_ups import Region, close_up
from screengauge.reports.page.weakest import Group, weakest
from screengauge.reports.plain import printable, with_spaces
from screengauge.reports.sections import Dot, Scatter
from screengauge.suites.latency.summary import Range

PHONE = {"width": 360, "height": 700}
WIDE_SPACE = "\N{IDEOGRAPHIC SPACE}"
BOXES = {"small": [20, 20, 30, 30], "large": [500, 280, 600, 340]}
SLIPS = {0: [30, 25], 1: [700, 25], 2: [1e12, 25]}
"""By frame: a miss by a pixel, an answer outside the frame, and one far outside it."""


def scored(corpus, out, point_of, **options):
    lines = (
        json.dumps({"target": f"{i}-{name}", "point": point_of(i, name)}) for i in range(30) for name in BOXES
    )
    (corpus / "p").write_text("\n".join(lines))
    api.score(corpus, corpus / "p", out, **options)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Before, all is hit. After, the small targets are missed, and all those of the last game."""
    folder = tmp_path_factory.mktemp("runs")
    corpus = squares_corpus(folder / "corpus", 1, (640, 360))
    frames = [
        {"id": f"f{i}", "image": "0.png", "size": [640, 360], "session": f"s{i}"}
        | {"game": f"zoo{WIDE_SPACE}2" if i >= 24 else "arcade", "scene_class": ("hud", "menu")[i % 2]}
        | {
            "targets": [
                {"id": f"{i}-{k}", "description": k, "kind": k, "box": box} for k, box in BOXES.items()
            ]
        }
        for i in range(30)
    ]
    write_labels(corpus, frames)

    def right(i, name):
        return [BOXES[name][0] + 5, BOXES[name][1] + 5]

    def worse(i, name):
        return right(i, name) if name == "large" and i < 24 else SLIPS.get(i, [320, 180])

    scored(corpus, folder / "before", right, history=folder / "history")
    scored(corpus, folder / "after", worse, history=folder / "history")
    api.report(folder / "after").rename(folder / "alone.html")
    api.report(folder / "after", folder / "before").rename(folder / "gated.html")
    return folder


def test_it_leads_with_what_was_measured_and_the_weakest_groups(visit, runs):
    page = visit(runs / "alone.html")
    assert page.inner_text("h1") == "Hit rate 40.0%"
    assert re.fullmatch(
        r"[^.]* 60 targets [^.]*\. [^.]* 24 of 60 [^.]*40.0%\.", page.inner_text(".sentences")
    )
    assert page.locator("#weakest a").all_text_contents() == [
        "kind: small",
        "size: under 16 px",
        f"game: zoo{WIDE_SPACE}2",
    ]
    assert page.locator("#outcomes td").all_inner_texts() == ["60", "24", "36", "0", "0", "0", "0"]
    assert "sees the whole frame" in page.inner_text("#paths")
    names = page.locator("#rates th[scope=row]").all_text_contents()
    assert (names[1], names[-2]) == (f"zoo{WIDE_SPACE}2", "small")
    assert page.locator(".matrix a").first.inner_text().split() == ["0%", "n=6"]
    assert "3000" not in page.inner_text("main")
    page.locator("#weakest a").last.click()
    expect(page.locator("#count")).to_have_text("12 of 60 cards")
    page.get_by_text("Each run, the latest first").click()
    assert re.findall(r"([\d.]+)%, 95%", page.inner_text("#history .runs")) == ["40.0", "100.0"]


@pytest.mark.parametrize(
    ("rate", "n", "usual", "is_named"),
    [(0.28, 143, 0.30, False), (0.20, 143, 0.30, True), (0.94, 200, 0.98, True), (0.5, 2, 0.6, False)],
)
def test_a_group_is_not_called_weak_for_a_gap_that_any_might_have(rate, n, usual, is_named):
    found = weakest(
        [Group("g", None, {"direct": (rate, n)})], {"direct": SimpleNamespace(rate=usual)}, "target"
    )
    assert bool(found) == is_named


def test_a_gated_page_leads_to_its_losses_and_draws_each_change_to_scale(visit, runs):
    page = visit(runs / "gated.html")
    assert "-100 to +100" in page.inner_text("#comparison").replace("\N{MINUS SIGN}", "-")
    assert page.get_attribute("#comparison .overall .bar b", "style") == "left:20.0%"  # 60 points down.
    page.locator("#verdict").get_by_role("link", name="lost 36").click()
    expect(page.locator("#count")).to_have_text("36 of 60 cards")
    assert "No group stands out" in visit(runs / "before").inner_text("#verdict")


def test_the_gallery_offers_only_what_its_cards_have(visit, runs):
    page = visit(runs / "alone.html", "#gallery?text=1-small&game=arcade")
    assert page.inner_text(".said") == "pointed at (700, 25)"
    assert page.locator("#legend span:visible").count() == 3
    assert [page.locator(f"[name={name}]").is_visible() for name in ("kind", "path", "marks")] == [
        True,
        False,
        False,
    ]
    assert visit(runs / "gated.html").locator("#legend .earlier").is_visible()


def test_the_misses_are_drawn_by_place_and_by_size(visit, runs):
    page = visit(runs / "alone.html")
    parts = page.locator(".screen-map > :is(a, div)").all_inner_texts()
    assert parts == ["30 of 30", *[""] * 7, "6 of 30"]
    dots = re.findall(r"M(\d+) (\d+)", page.get_attribute(".screen-map path", "d"))
    assert sorted(dots) == [("39", "69")] * 30 + [("859", "861")] * 6
    bars = [bar.get_attribute("aria-label") for bar in page.locator(".sizes a").all()]
    assert bars == ["under 16 px: 0.0% of 30", "48-95 px: 80.0% of 30"]
    for link in (".screen-map a", ".sizes a"):
        page.locator(link).last.click()
        expect(page.locator("#count")).to_have_text("6 of 60 cards")
        page.go_back()
        expect(page.locator("#count")).to_have_text("36 of 60 cards")


def test_the_address_keeps_the_filters_the_page_and_the_open_card(visit, runs):
    page = visit(runs / "gated.html")
    page.get_by_label("Kind").select_option("small")
    page.get_by_label("Text").fill("-sm")
    page.locator("#next").click()
    page.get_by_role("navigation").get_by_text("Overall").click()
    chosen = page.inner_text("#cards")
    assert (page.inner_text("#count"), page.locator("#cards .card").count()) == ("30 of 60 cards", 6)
    page.goto((runs / "alone.html").as_uri())
    page.go_back()
    assert (page.inner_text("#cards"), page.get_by_label("Kind").input_value()) == (chosen, "small")
    page.locator("#cards button").nth(1).click()
    page = visit(runs / "gated.html", "#" + page.url.partition("#")[2])
    assert (page.inner_text("#viewer output"), page.inner_text("#cards")) == ("26 of 30", chosen)
    page = visit(runs / "gated.html", "#gallery?game=%3Cb%3E&page=x&open=nothing&outcome=constructor")
    assert page.inner_text("#count") == "0 of 60 cards"


def test_on_a_phone_row_names_stay_and_the_large_view_steps_and_keeps_its_place(visit, runs):
    page = visit(runs / "gated.html")
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    table = page.get_by_role("region", name="Outcomes")
    assert table.evaluate("table => { table.scrollLeft = 999; return table.scrollLeft }") > 100
    assert 0 <= table.get_by_role("rowheader").bounding_box()["x"] < 30
    page.locator("#cards button").last.click()
    viewer = page.get_by_role("dialog")
    for name, place in (("Next", "25 of 36"), ("Next", "26 of 36"), ("Previous", "25 of 36")):
        viewer.get_by_role("button", name=name).click()
        assert viewer.locator("output").inner_text() == place
    target = viewer.locator("article .note").first.inner_text().split()[-1]
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name=f"Open {target}")).to_be_focused()
    assert page.inner_text("#page") == "Page 2 of 2"


def test_an_answer_is_drawn_where_it_is_and_a_miss_never_looks_like_a_hit(visit, runs):
    page = visit(runs / "alone.html", "#gallery?outcome=&game=arcade")

    def card(target):
        page.get_by_label("Text").fill(target)
        return page.locator("#cards .card", has_text=f"· {target}")

    near = card("0-small")
    assert "under 1 px off" in near.inner_text()
    assert near.locator(".magnified .truth rect").last.get_attribute("width") == "10"
    assert (near.locator(".missed").count(), near.locator(".landed").count()) == (2, 0)
    assert (card("0-large").locator(".missed").count(), card("0-large").locator(".landed").count()) == (0, 1)
    outside = card("1-small")
    assert "outside the frame" in outside.locator(".tags").inner_text()
    cross, frame = (outside.locator(part).last.bounding_box() for part in (".missed path", ".frame rect"))
    assert cross["x"] + cross["width"] / 2 > frame["x"] + frame["width"] + 5
    assert card("2-small").locator(".missed").get_attribute("class").endswith("arrow")


@pytest.mark.parametrize(
    ("region", "answer", "second", "off_by"),
    [
        (Region(FrameBox(100, 100, 140, 120)), (150, 110), None, 10),
        (Region(FrameBox(100, 100, 140, 120)), (1500, 110), "answer", 1360),
        (
            Region(FrameBox(100, 100, 140, 120), None, [FrameBox(900, 900, 950, 950)]),
            (951, 920),
            "magnified",
            1,
        ),
        (Region(None, [(100, 100), (200, 100), (100, 200)]), (190, 190), None, 56.6),
        (Region(FrameBox(0, 0, 1920, 40)), (5, 1079), None, 1039),
        (Region(None), (5, 5), None, None),
    ],
)
def test_a_close_up_is_within_the_frame_and_holds_the_answer(region, answer, second, off_by):
    found = close_up(Size(1920, 1080), region, FramePoint(*answer), True, None)
    assert (found.second, found.off_by) == (second, off_by)
    boxes = [FrameBox(x, y, x + width, y + height) for x, y, width, height in found.cropped]
    assert [box.clipped(Size(1920, 1080)) for box in boxes] == boxes
    assert any(box.holds(answer) for box in boxes)


class Tiring:
    """It misses the red square every time, and the green one from its second try."""

    def __init__(self, tires):
        self.tires, self.asked = tires, set()

    def direct(self, frame, description):
        again = description in self.asked
        self.asked.add(description)
        if self.tires and ("red" in description or ("green" in description and again)):
            return 1, 1
        place = ("red", "green", "blue").index(description.split()[1])
        return 64 * (2 + 3 * place) + 20, 36 * (8 - 2 * place) + 20


def test_a_targets_trials_share_a_card_and_the_counts_are_the_gates(visit, tmp_path):
    corpus = squares_corpus(tmp_path / "c", 1, (640, 360))
    for name, tires in (("before", False), ("after", True)):
        agent = {"kind": "python", "factory": Tiring, "options": {"tires": tires}}
        api.run_grounding(corpus, agent, tmp_path / name, paths="direct", trials=3, workers=1, cache=False)
    comparison = api.gate(tmp_path / "after", tmp_path / "before").comparison
    page = visit(tmp_path / "after")
    page.get_by_role("link", name="lost 2").click()
    expect(page.locator("#count")).to_have_text(f"{len(comparison.lost)} of 3 cards")
    assert page.inner_text("#rates .overall .n") == str(comparison.paths["direct"].n)
    assert re.findall(r"hit (\d) of 3 trials", page.inner_text("#cards")) == ["1", "0"]
    page.locator("#cards button").first.click()
    assert re.findall(r"Trial \d: (\w+)", page.inner_text("#viewer")) == ["hit", "wrong", "wrong"]


def test_a_check_that_does_not_count_is_last_and_not_red(browser, runs):
    verdicts = ["not judged", "pass", "no verdict", "fail"]
    judgement = api.gate(runs / "after", runs / "before")
    judgement = structs.replace(judgement, checks=[Check("it", each, "") for each in verdicts])
    with browser.new_page() as page:
        page.set_content(api.open_result(runs / "after").page(judgement, None, None))
        tags = page.locator("#verdict .tag")
        assert tags.all_text_contents() == verdicts[::-1]
        assert len(set(tags.evaluate_all("tags => tags.map(tag => getComputedStyle(tag).color)"))) == 4


def test_a_profile_and_a_comparison_have_a_headline(visit, runs, tmp_path):
    api.profile(squares_corpus(tmp_path / "c", 1, (64, 64)), paced(ms=3), out=tmp_path / "run", processes=2)
    page = visit(tmp_path / "run")
    assert re.fullmatch(r"A call to perceive takes [\d.]+ ms", page.inner_text("h1"))
    assert "its costliest phase is paced, at 3.00 ms" in page.inner_text(".sentences")
    api.compare(runs / "after", runs / "before", out=tmp_path / "both.html")
    page = visit(tmp_path / "both.html")
    assert page.inner_text("h1") == f"Best: {runs / 'before'}"
    assert "100.0%, and every other is clearly worse" in page.inner_text(".sentences")


def test_a_profile_claims_no_difference_that_its_interval_does_not_settle(tmp_path):
    corpus = squares_corpus(tmp_path / "c", 1, (64, 64))
    result = api.profile(corpus, paced(), out=tmp_path / "run", against=paced(), processes=2)
    ratios = result.latency.ratios
    for high, ending in [
        (0.9, "0.80x as long as the other's"),
        (1.1, "no clear difference from the other's"),
    ]:
        ratios["perceive"] = structs.replace(ratios["perceive"], typical=Range(0.8, 0.7, high))
        assert result.lead().headline.endswith(ending)


@pytest.mark.parametrize(
    ("low", "high", "ends"),
    [(27, 88, (20, 100)), (97.5, 100, (96, 100)), (0, 100, (0, 100)), (41, 52, (40, 60))],
)
def test_a_scatter_has_round_percentages(low, high, ends):
    assert Scatter("", [Dot("1", 1, low, low, high, False)], "").bounds[2:] == ends


def test_spaces_and_joiners_are_text_and_control_characters_are_not():
    text = f"a{WIDE_SPACE}b\xa0c\u200dd"
    assert printable(f"{text}\x1b\u202e") == f"{text}\\x1b\\u202e"
    assert with_spaces(repr(f"{text}\x1b\\u3000")) == f"'{text}\\x1b\\\\u3000'"


def test_the_gallery_and_the_player_work_in_a_narrow_firefox(runs, tmp_path):
    api.blame(record(tmp_path / "session"), tmp_path / "blame.html")
    with firefox(width=500) as driver:

        def find(selector):
            return driver.find_element("css selector", selector)

        def wait_for(condition):
            WebDriverWait(driver, 30, 0.05).until(lambda _: condition())

        driver.get((runs / "gated.html").as_uri())
        assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        assert driver.execute_script(
            "return arguments[0].scrollBy(999, 0), arguments[0].scrollLeft", find("#paths .scroll")
        )
        assert 0 <= find("#outcomes th").rect["x"] < 30
        find(".screen-map a").click()
        wait_for(lambda: find("#count").text == "30 of 60 cards")
        driver.back()
        wait_for(lambda: find("#count").text == "36 of 60 cards")

        Select(find("[name=kind]")).select_by_value("large")
        driver.get((tmp_path / "blame.html").as_uri())
        find("[name=on]").click()
        assert (find("output").text, find("#picture image").is_displayed()) == ("Tick 1 (frame 2 of 6)", True)
        driver.back()
        assert (find("#count").text, find("[name=kind]").get_property("value")) == ("6 of 60 cards", "large")

        find("#cards button").send_keys(Keys.ENTER)
        driver.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
        assert (find("#viewer output").text, find(".whole .missed").is_displayed()) == ("2 of 6", True)
        assert driver.execute_script("return arguments[0].decode().then(() => true)", find(".whole image"))
        driver.switch_to.active_element.send_keys(Keys.ESCAPE)
        wait_for(lambda: driver.switch_to.active_element == find(".card:nth-child(2) > button"))
