"""Many runs in one table, and a sweep that ends in it."""

import json

import pytest

import screengauge as sg
from fallible import answers, fallible, numbered_corpus
from harness import screengauge
from screengauge.errors import NoVerdictError
from screengauge.gating.standings import Best, RunStanding, Standing, Standings
from screengauge.reports.standings import standings_sections
from scripted import calls


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return numbered_corpus(tmp_path_factory.mktemp("corpus"), 100)


def test_runs_are_ranked_across_paths_with_their_frontier(corpus, tmp_path):
    agents = {
        "dear": ({"every": 10}, 10),
        "ocr": ({"every": 4, "lacks": ["direct"]}, 1),
        "<b>poor": ({"every": 2}, 5),
        "slow": ({"every": 10, "misses": [0], "delay_s": 0.003}, 10),
    }
    for name, (options, price) in agents.items():
        agent = fallible(tmp_path / "log", **options) | {"price": {"input": price, "output": 0}}
        sg.run_grounding(corpus, agent, tmp_path / name, workers=1)
    runs = [tmp_path / name for name in agents]
    found = json.loads(screengauge("compare", *runs, "--json", "--out", tmp_path / "c.html").stdout)
    assert [run["run"] for run in found["runs"]] == list(map(str, runs))
    entries = [(path, each) for run in found["runs"] for path, each in run["paths"].items()]
    assert [(path, each["rate"], each["frontier"]) for path, each in entries] == [
        ("direct", 0.9, True),
        ("marks", 0.75, True),
        ("direct", 0.5, False),
        ("direct", 0.8975, False),
    ]
    assert [each["difference"] for _, each in entries] == pytest.approx([0, -0.15, -0.4, -0.0025])
    assert [each["dollars"] for _, each in entries] == pytest.approx([4, 0.4, 2, 4])
    assert entries[3][1]["p95_ms"] >= entries[3][1]["p50_ms"] >= 3
    assert (found["best"][0]["run"], found["best"][0]["tied"]) == (str(runs[0]), 1)
    page = (tmp_path / "c.html").read_text("utf-8")
    assert (page.count("<circle"), "<b>poor" in page) == (4, False)

    across = screengauge("compare", *runs[:2])
    assert (across.returncode, "-15.0" in across.stdout, "dollars for 1,000" in across.stdout) == (
        0,
        True,
        True,
    )
    pair = sg.compare(runs[0], runs[2])
    assert (len(pair.lost), pair.runs[1].paths["direct"].rate) == (160, 0.5)
    with pytest.raises(sg.ScreengaugeError, match="is not the page"):
        sg.compare(*runs, out=runs[0] / "run.json")


def test_runs_that_all_stopped_are_ranked_on_the_targets_that_they_share(corpus, tmp_path):
    for name, dollars in {"long": 2, "short": 0.2}.items():
        agent = fallible(tmp_path / "log", every=3) | {"price": {"input": 10, "output": 0}}
        sg.run_grounding(corpus, agent, tmp_path / name, workers=1, max_dollars=dollars)
    long, short = (run.paths["direct"] for run in sg.compare(tmp_path / "long", tmp_path / "short").runs)
    assert (long.n, long.rate) == (short.n, short.rate)


@pytest.mark.parametrize(
    ("whole", "stopped", "has_best"),
    [({"every": 2}, {}, False), ({"every": 10}, {"every": 9}, False), ({}, {"every": 2}, True)],
    ids=["far ahead", "close", "clearly worse"],
)
def test_no_best_is_named_that_a_stopped_run_may_beat(corpus, tmp_path, whole, stopped, has_best):
    runs = [tmp_path / "whole", tmp_path / "stopped"]
    for run, options, dollars in zip(runs, (whole, stopped), (100, 1), strict=True):
        agent = fallible(tmp_path / "log", **options) | {"price": {"input": 10, "output": 0}}
        sg.run_grounding(corpus, agent, run, workers=1, max_dollars=dollars)
    found = sg.compare(*runs)
    assert [run.paths["direct"].best for run in found.runs] == [has_best, False]
    assert found.best[0].run == (str(runs[0]) if has_best else None)
    printed = screengauge("compare", *runs, "--out", tmp_path / "c.html").stdout
    for shown in (" ".join(printed.split()), (tmp_path / "c.html").read_text("utf-8")):
        assert ("Best:" in shown, "stopped early, and may beat" in shown) == (has_best, not has_best)


def test_no_best_is_named_that_a_run_would_beat_but_for_its_errors(corpus, tmp_path):
    (outage := tmp_path / "outage").touch()
    for name, options in {"steady": {"misses": [1, 2]}, "cut off": {"outage": str(outage)}}.items():
        sg.run_grounding(corpus, fallible(tmp_path / "log", **options), tmp_path / name, workers=1)
    [best] = sg.compare(tmp_path / "steady", tmp_path / "cut off").best
    assert (best.run, "but for its errors" in best.why_none) == (None, True)


def test_a_baseline_has_its_runs_latency_and_a_tie_goes_to_the_cheaper(corpus, tmp_path):
    agent = fallible(tmp_path / "log", latency_ms=250) | {"price": {"input": 10, "output": 0}}
    sg.run_grounding(corpus, agent, tmp_path / "run", workers=1)
    found = sg.compare(sg.baseline(tmp_path / "run", tmp_path / "b.json"), tmp_path / "run")
    assert [run.paths["direct"].p50_ms for run in found.runs] == [250, 250]
    assert found.best[0].run == str(tmp_path / "run")


def test_the_chart_is_of_latency_where_prices_differ_only_by_rounding():
    def run(name, p50_ms, dollars):
        costs = {"p50_ms": p50_ms, "p95_ms": p50_ms, "dollars": dollars, "dollars_per_1000_actions": dollars}
        return RunStanding(name, {"direct": Standing(n=9, rate=0.5, low=0, high=1, **costs)}, None)

    ranked = Standings([run("a", 10, 0.3), run("b", 90, 0.1 + 0.2)], [Best("a", "direct", 0.5, 0.5, 1)], [])
    assert "latency" in list(standings_sections(ranked))[-1].title


def test_a_sweep_shares_perception_and_drops_what_has_lost(corpus, tmp_path):
    log = tmp_path / "log"
    agent = fallible(log, lacks=["direct", "perceive"]) | {
        "perception": fallible(tmp_path / "sight", lacks=[])
    }
    options = {"vary": ["options.every=10, 2,11"], "out": tmp_path / "sweep", "workers": 1}
    ranked = sg.sweep(corpus, agent, **options)
    assert [(run.settings, bool(run.stopped)) for run in ranked.runs] == [
        ({"options.every": every}, every == 2) for every in (10, 2, 11)
    ]
    assert (answers(log), calls(tmp_path / "sight", "perceive")) == (400 + 60 + 400, 100)
    assert ranked.best[0].expected_rate < ranked.best[0].rate == ranked.runs[2].paths["marks"].rate
    assert "options.every=11" in (tmp_path / "sweep" / "report.html").read_text("utf-8")
    finished = sg.sweep(corpus, agent, **options, drop=False, resume=True)
    assert (answers(log), finished.runs[1].paths["marks"].rate) == (340, 0.5)


def test_a_sweep_checks_every_candidate_first_and_keeps_to_its_dollars(corpus, tmp_path):
    agent = fallible(tmp_path / "log") | {"price": {"input": 10, "output": 0}}
    for vary, cause in [
        (["threads"], "KEY=A,B,C"),
        (["threads=1"], "2 to 256 combinations"),
        (["threads=1,1"], "twice"),
        (["threads=1,many"], "with threads=many"),
        (["modle=a,b"], "unknown field `modle`"),
        (["factory.x=1,2"], "not a table"),
    ]:
        with pytest.raises(sg.ScreengaugeError, match=cause):
            sg.sweep(corpus, agent, vary, tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()
    with pytest.raises(NoVerdictError, match="max-dollars"):
        sg.sweep(corpus, agent, {"options.every": [0, 9]}, tmp_path / "sweep", max_dollars=1, workers=1)
    assert answers(tmp_path / "log") == 100
    options = {"drop": False, "resume": True, "workers": 1}
    with pytest.raises(NoVerdictError, match="max-dollars"):  # The second candidate's dollars count too.
        sg.sweep(corpus, agent, {"options.every": [0, 9]}, tmp_path / "sweep", max_dollars=1.2, **options)
    assert answers(tmp_path / "log") == 20
    (tmp_path / "sweep" / "report.html").write_text("Mine")
    with pytest.raises(sg.ScreengaugeError, match="is not the page"):
        sg.sweep(corpus, agent, {"options.every": [0, 9]}, tmp_path / "sweep", **options)
    assert answers(tmp_path / "log") == 0
