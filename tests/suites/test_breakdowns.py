"""Attributes as breakdowns: cross tables, leaderboards, the three intervals, and views."""

import io
import json
import re
import shutil
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from msgspec.structs import astuple
from rich.console import Console
from scipy import stats

import screengauge as api
from harness import ROOT, screengauge, write_labels
from screengauge.corpus.loading import load_corpus
from screengauge.errors import UsageError
from screengauge.reports.terminal import rendered
from scripted import MARKED, calls, frame, scripted

PUBLISHED = ROOT.parent / "shared" / "outside" / "screenspot-pro-omniparser" / "logs_sspro_omniv2.json"
needs_the_log = pytest.mark.skipif(not PUBLISHED.exists(), reason="the log is not beside the checkout")


def labelled(name, *targets, **fields):
    """A frame with no image. Each target says whether it is ``hit``."""
    own = [{"id": f"{name}-{i}", "description": f"d{i}", "box": MARKED} | t for i, t in enumerate(targets)]
    usual = {"image": f"{name}.png", "size": [100, 100], "game": "g", "session": name, "scene_class": "menu"}
    return {"id": name, **usual, "targets": own} | fields


def scored(folder, frames, out=None, **options):
    answers = (
        {"target": target["id"], "point": target.get("point") or ([20, 20] if target["hit"] else [90, 90])}
        for each in frames
        for target in each["targets"]
    )
    corpus = write_labels(folder, frames)
    (folder / "answers").write_text("\n".join(map(json.dumps, answers)))
    return api.score(corpus, folder / "answers", out, **options)


def printed(result):
    console = Console(file=io.StringIO(), width=80)
    console.print(rendered(result.sections()))
    return console.file.getvalue()


def words(result):
    return " ".join(printed(result).split())


def as_json(result):
    return json.loads(result.to_json())


def counts(cells):
    return {name: (cell["direct"]["hits"], cell["direct"]["n"]) for name, cell in cells.items()}


def published_rows():
    return [json.loads(line) for line in PUBLISHED.read_text("utf-8").splitlines()]


def published_frames():
    """The log as a corpus with one session for each application."""
    return [
        labelled(
            f"f{i}",
            {"box": row["bbox"], "kind": row["ui_type"], "point": row["pred"]},
            size=[8000, 8000],
            game=row["application"],
            session=row["application"],
            scene_class=row["group"],
        )
        for i, row in enumerate(published_rows())
    ]


def viewed_frames(screens=30, views=("1280x720", "1280x720@2", "1280x720 dark"), **fields):
    """At 200%, screen i loses i % 5 of its 10 controls. Only the first view shows an eleventh, a miss."""
    frames = []
    for screen, view in product(range(screens), views):
        lost = screen % 5 if "@2" in view else 0
        targets = [{"hit": i >= lost, "attributes": {"control": f"c{i}"}} for i in range(10)]
        targets += [{"hit": False, "attributes": {"control": "wide"}}] if view == "1280x720" else []
        shown = {"view": view, "scale": "2" if "@2" in view else "1"}
        name = f"s{screen}-{len(views) - views.index(view)}"  # The first view's frames sort last.
        frames.append(labelled(name, *targets, **{"session": f"s{screen}", "attributes": shown} | fields))
    return frames


@pytest.fixture
def mixed():
    return [
        labelled(
            "a",
            {"hit": True, "kind": "text", "attributes": {"Type": "Button|Icon"}},
            {"hit": False, "kind": "icon", "attributes": {"type": " icon", "os": "mac"}},
            attributes={"os": "linux", "kind": "theirs"},
        ),
        labelled("b", {"hit": True, "kind": "icon", "attributes": {"type": ["Menu"], "level": 3}}),
        labelled("c", {"hit": False, "kind": "text"}, attributes={"os": "linux"}),
    ]


def test_a_target_counts_under_each_of_its_values_and_under_its_frames(tmp_path, mixed):
    result = scored(tmp_path, mixed)
    assert {name: counts(cells) for name, cells in as_json(result)["by_attribute"].items()} == {
        "type": {"(none)": (0, 1), "Button": (1, 1), "Icon": (1, 2), "Menu": (1, 1)},
        "os": {"(none)": (1, 1), "linux": (1, 2), "mac": (0, 1)},
        "level": {"(none)": (1, 3), "3": (1, 1)},
        "kind_attribute": {"(none)": (1, 2), "theirs": (1, 2)},
    }
    assert result.rates.filter(by="type", name="Icon").select("hits", "n").row(0) == (1, 2)
    assert result.rows["attributes"][2] == '{"level":"3","type":"Menu"}'


def test_by_chooses_the_breakdowns_and_cross_tables(tmp_path, mixed):
    result = scored(tmp_path, mixed, tmp_path / "run", by=["OS", "type, kind"])
    [table] = as_json(result)["tables"]
    assert counts(table["cells"]["Icon"]) == {"icon": (0, 1), "text": (1, 1)}
    assert counts(table["column_totals"]) == {"icon": (1, 2), "text": (1, 2)}
    assert result.rates.filter(by="type,kind", name="Icon,text")["hits"].item() == 1
    assert [part in words(result) for part in ("by os", "type by kind", "by game")] == [True, True, False]
    assert "by scene class" in screengauge("show", tmp_path / "run", "--by", "scene-class").stdout


@pytest.mark.parametrize(
    ("by", "error"),
    [("platfrom", "no 'platfrom' to group by; there are: game, .*, os"), ("game,kind,os", "or two for")],
)
def test_a_bad_by_is_refused_before_the_agent_is_asked(tmp_path, by, error):
    corpus = write_labels(tmp_path, [frame(tmp_path, "f", "point 20 20", attributes={"os": "mac"})])
    with pytest.raises(UsageError, match=error):
        api.run_grounding(corpus, scripted(tmp_path / "log"), by=by)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize(
    "own", [{"a": 'q"}\\', "b": "é"}, {"a": {"b": 1}, "c": None}, ["x", {"y": 1}], "text", 7, None, {}]
)
def test_a_field_of_that_name_changes_no_digest(tmp_path, own):
    plain = frame(tmp_path, "f", {"description": 'a,"attributes":{"b":"c"}'})
    theirs = plain | {"attributes": own, "targets": [plain["targets"][0] | {"Attributes": own}]}
    digests = set()
    for line in (plain, theirs, theirs | {"targets": [plain["targets"][0] | {"attributes": own}]}):
        corpus = load_corpus(write_labels(tmp_path, [line]))
        digests.add((corpus.digest, corpus.labels.digest))
    assert len(digests) == 1


def test_a_released_baseline_gates_a_corpus_that_has_attributes(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "fixtures" / "0.1.0", tmp_path / "project"))
    lines = (tmp_path / "project" / "corpus" / "frames.jsonl").read_text("utf-8").splitlines()
    owns = [{"mood": "calm"}, {"mood": "wild"}, ["a list"], 4]
    frames = [json.loads(line) | {"attributes": own} for line, own in zip(lines, owns, strict=True)]
    write_labels(tmp_path / "project" / "corpus", frames)
    api.run_grounding("corpus", "agent.toml", "new")
    comparison = api.compare("grounding.json", "new")
    assert (comparison.lost, [each for each in comparison.changes if each.meaning == "corpus"]) == ([], [])


def test_a_finished_or_cached_run_takes_new_attributes_with_no_new_calls(tmp_path):
    agent, run = scripted(tmp_path / "log", cache=True), tmp_path / "run"
    for value, out in (("old", run), ("new", run), ("newer", tmp_path / "other")):
        line = frame(tmp_path / "corpus", "f", "point 20 20", attributes={"mood": value})
        api.run_grounding(write_labels(tmp_path / "corpus", [line]), agent, out, paths="direct", resume=True)
        assert list(api.open_result(out).summary.by_attribute["mood"]) == [value]
    assert calls(tmp_path / "log", "direct") == 1


def test_perception_and_the_datasheet_have_attributes(tmp_path):
    target = {"description": "it", "boxes": [[70, 5, 90, 25]], "attributes": {"role": "button|tab"}}
    lines = [frame(tmp_path, name, target, "other", attributes={"theme": name}) for name in ("dark", "light")]
    corpus = write_labels(tmp_path, lines)
    found = as_json(api.run_perception(corpus, scripted(tmp_path / "log")))["by_attribute"]
    assert [found["role"]["tab"]["elements"][key] for key in ("n", "recall")] == [4, 0.5]
    assert found["theme"]["dark"]["elements"]["n"] == 2
    assert json.loads(screengauge("corpus", "check", corpus, "--json").stdout)["attributes"] == {
        "role": {"button": 2, "tab": 2},
        "theme": {"dark": 2, "light": 2},
    }


@needs_the_log
def test_every_cell_of_the_leaderboard_is_what_the_logs_rows_give():
    result, hits, sizes = api.score(PUBLISHED), Counter(), Counter()
    for row in published_rows():
        for cell in product((row["group"], "all"), (row["ui_type"], "all")):
            hits[cell] += row["correctness"] == "correct"
            sizes[cell] += 1
    [table] = (shown := as_json(result))["tables"]
    ours = {
        (group, kind): pair for group, row in table["cells"].items() for kind, pair in counts(row).items()
    }
    ours |= {(group, "all"): pair for group, pair in counts(table["row_totals"]).items()}
    ours |= {
        ("all", kind): pair for kind, pair in counts(table["column_totals"] | {"all": shown["paths"]}).items()
    }
    assert ours == {cell: (hits[cell], sizes[cell]) for cell in sizes}
    assert len(ours) == 21
    for group in ("CAD", "all"):
        rates = (f"{100 * hits[group, kind] / sizes[group, kind]:.1f}" for kind in ("text", "icon", "all"))
        assert re.search(rf"{group} " + r" \S+ ".join(rates), words(result))
    assert "(0-100)" not in printed(result)


@needs_the_log
def test_a_corpus_with_one_session_an_application_gets_useful_intervals(tmp_path):
    result = scored(tmp_path, published_frames())
    overall, word = result.summary.paths["direct"], result.summary.by_game["word"]["direct"]
    assert (word.low, word.high, word.other_games) == (0, 1, None)
    exact = stats.binomtest(word.hits, word.n).proportion_ci()
    assert astuple(word.same_sessions) == pytest.approx(tuple(exact), abs=0.002)
    assert overall.same_sessions.low - 0.02 > overall.other_games.low == overall.low
    assert "for more frames of these same sessions" in words(result)
    assert "(0-100)" not in printed(result)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"platform": "abc"}, [("platform", "kind")]),
        ({"platform": "abc", "group": "abcde"}, [("group", "kind")]),
        ({"platform": "abc", "grounding_type": "abcc"}, [("platform", "grounding_type")]),
        ({"category": "abcde", "setting": "abc"}, [("category", "setting")]),
        ({"mood": "abc"}, []),
    ],
)
def test_the_leaderboard_follows_from_the_attributes(tmp_path, attributes, expected):
    frames = [
        labelled(
            f"f{i}",
            {"hit": True, "kind": ("text", "icon")[i % 2]},
            attributes={name: values[i % len(values)] for name, values in attributes.items()},
        )
        for i in range(30)
    ]
    assert [(table.down, table.across) for table in scored(tmp_path, frames).summary.tables] == expected


@pytest.mark.parametrize("as_attribute", [False, True])
def test_combinations_of_types_do_not_fill_the_screen(tmp_path, as_attribute):
    targets = [
        {"hit": True, "kind": "+".join(pair), "attributes": {"type": "|".join(pair)} if as_attribute else {}}
        for pair in combinations("abcdefghijklmn", 2)
    ]
    shown = printed(scored(tmp_path, [labelled(f"f{i}", target) for i, target in enumerate(targets)]))
    assert len(shown.splitlines()) < 45
    assert ("by type" in shown, "81 more in --json" in shown) == (as_attribute, not as_attribute)


def test_games_that_differ_widen_only_the_interval_for_other_games(tmp_path):
    frames = [labelled(f"f{i}", {"hit": i % 8 < 4}, game=f"g{i % 8}") for i in range(800)]
    result = scored(tmp_path, frames)
    rate = result.summary.paths["direct"]
    assert (rate.high - rate.low < 0.08, rate.other_games.high - rate.other_games.low > 0.6) == (True, True)
    assert rate.same_sessions is None
    assert f"50.0 (46-54) ({100 * rate.other_games.low:.0f}-" in words(result)


def test_a_game_of_one_session_is_starred(tmp_path):
    frames = [labelled(f"f{i}", {"hit": i % 2 == 0}) for i in range(60)]
    frames += [labelled(f"o{i}", {"hit": True}, game="once", session="once") for i in range(20)]
    assert "once 20 100.0 *(83-100)" in words(scored(tmp_path, frames))


def test_views_are_paired_on_the_same_control_against_the_first(tmp_path):
    scored(tmp_path, viewed_frames(), tmp_path / "run")
    result = api.open_result(tmp_path / "run")
    larger, dark = as_json(result)["views"]
    interval = stats.ttest_1samp(-(np.arange(30) % 5) / 10, 0).confidence_interval()
    assert [larger[key] for key in ("view", "against", "n", "before")] == ["1280x720@2", "1280x720", 300, 1]
    assert [larger[key] for key in ("difference", "low", "high")] == pytest.approx([-0.2, *interval])
    assert "it loses 20 points at 200% (between 15 and 25)" in words(result)
    assert "no clear change in the dark theme" in dark["sentence"]
    assert list(result.summary.by_attribute) == ["view", "scale"]


def test_views_of_one_screen_are_no_evidence_of_other_screens(tmp_path):
    summary = scored(tmp_path, viewed_frames(5, session="one")).summary
    assert (summary.paths["direct"].same_sessions, summary.views[0].clustered_by) == (None, "screen")
    assert summary.views[0].high > 0


def test_compare_and_the_gate_see_a_drop_in_one_view(tmp_path):
    frames = viewed_frames()
    scored(tmp_path / "corpus", frames, tmp_path / "before")
    for each in frames:
        for target in each["targets"][:4]:  # The total hardly moves: one view gains what another loses.
            target["hit"] = "dark" not in each["attributes"]["view"]
    scored(tmp_path / "corpus", frames, tmp_path / "after")
    judgement = api.gate(tmp_path / "after", tmp_path / "before")
    assert judgement.comparison.by_attribute["view"]["1280x720 dark"]["direct"].difference == pytest.approx(
        -0.4
    )
    crossed = api.compare(tmp_path / "before", tmp_path / "after", by="scale,view").by_attribute["scale,view"]
    assert crossed["1,1280x720 dark"]["direct"].n == 300
    assert "direct, view 1280x720 dark" in [each.name for each in judgement.checks if each.verdict == "fail"]


def test_the_report_has_the_tables_and_filters_by_any_attribute(tmp_path, browser):
    frames = viewed_frames()
    frames[1]["attributes"] |= {"path": "<b>|x", "zoom": "x"}
    scored(tmp_path / "corpus", frames, tmp_path / "run")
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.goto(api.report(tmp_path / "run", tmp_path / "run", by="scale,kind").as_uri())
    assert "it loses 20 points at 200%" in page.locator("#views").inner_text()
    assert "scale by kind" in page.locator("#tables").inner_text()
    assert all("By view" in page.locator(part).inner_text() for part in ("#rates", "#comparison"))
    page.locator("[name='attribute:view']").select_option("1280x720@2")
    assert page.locator("#count").inner_text() == "60 of 930 cards"
    page.get_by_role("combobox", name="Outcome").select_option("")
    page.locator("[name='attribute:path']").select_option("<b>")
    assert (page.locator("#count").inner_text(), faults) == ("10 of 930 cards", [])
