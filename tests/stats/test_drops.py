"""The gate's tests of a drop, and its cause."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from gate_power import changed, shipped_side, simulated_side, verdicts
from nightly import quick_and_nightly
from screengauge.gating.comparison import compare
from screengauge.gating.growth import match
from screengauge.gating.rates import judge
from screengauge.gating.sides import side_of
from screengauge.runs.folder import Run
from screengauge.stats.sign_flip import is_clearly_negative, sign_flip_p

RANKS = {"fail": 0, "no verdict": 1, "pass": 2}
TRIALS = [(1, 1), (1, 1), (3, 3), (3, 1)]
HIT = pl.col("outcome") == "hit"
SIZE = pl.min_horizontal(pl.col("x2") - pl.col("x1"), pl.col("y2") - pl.col("y1"))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=9), st.sampled_from([0.01, 0.1, 0.3]))
def test_the_sign_flip_test_agrees_with_trying_every_sign(values, tail):
    sums = np.array(list(product((1, -1), repeat=len(values)))) @ values
    assert sign_flip_p(np.array(values)) == pytest.approx(chance := np.mean(sums <= sum(values)), abs=1e-12)
    assert is_clearly_negative(np.array(values), tail) == (chance <= tail)


def test_it_is_exact_for_many_frames_too():
    from scipy.stats import binom

    values = np.repeat([60, 0, -60], [50_000, 900_000, 51_000])
    assert sign_flip_p(values) == pytest.approx(binom.cdf(50_000, 101_000, 0.5), rel=1e-6)


@quick_and_nightly("examples", 8, 40)
def test_a_further_loss_never_gives_a_better_verdict(examples):
    @settings(max_examples=examples)
    @given(st.integers(0, 10**6), st.sampled_from([2, 4, 12, 40]), st.sampled_from(TRIALS))
    def check(seed, sessions, trials):
        ranks = ranks_after_each_loss(seed, sessions, trials)
        assert ranks == sorted(ranks, reverse=True)

    check()


def ranks_after_each_loss(seed, sessions, trials):
    random = np.random.default_rng(seed)
    usual, flipping = random.random(400) < 0.6, random.choice([0, 0.02, 0.1])
    before, after = (usual ^ (random.random((n, 1, 400)) < flipping) for n in trials)
    after[..., : random.choice([0, 20, 60])] = True  # A gain in one place is the first thing to lose.
    before, after = simulated_side(before, sessions), simulated_side(after, sessions)
    ranks = [RANKS[judge(before, after, 0.05).verdict]]
    for _ in range(8):
        column = random.choice(["target", "target", "frame", "frame", "session"])
        names = after.run.rows[column].unique(maintain_order=True).to_list()
        lost = random.choice(names[: random.choice([15, 400])], 4 if column == "target" else 1)
        after = changed(
            after, HIT & pl.col(column).is_in(lost.tolist()), random.choice(["miss", "miss", "error"])
        )
        ranks.append(RANKS[judge(before, after, 0.05).verdict])
    return ranks


@quick_and_nightly("n", 5, 20)
@pytest.mark.parametrize("noise", ["targets", "frames"])
def test_the_error_rates_in_simulation(noise, n):
    unchanged = verdicts(noise, 0.05, 0, 1, 2 * n)
    assert unchanged["pass"] >= 0.9 * unchanged.total()
    assert unchanged["fail"] <= 0.05 * unchanged.total()
    assert [verdicts(noise, 0.05, within, 1, n)["fail"] >= 0.9 * n for within in (40, 4)] == [True, True]


@quick_and_nightly("n", 5, 20)
def test_trials_win_power_back(n):
    assert verdicts("targets", 0.3, 40, 1, n)["fail"] < 0.7 * n < verdicts("targets", 0.3, 40, 10, n)["fail"]


@quick_and_nightly("n", 10, 30)
def test_a_baseline_of_many_trials_does_not_fail_one_trial_of_the_same_agent(n):
    random = np.random.default_rng(0)
    sides = ([simulated_side(random.random((trials, 1, 900)) < 0.05) for trials in (20, 1)] for _ in range(n))
    assert [judge(*pair, 0.02).verdict for pair in sides].count("fail") <= n / 15


@pytest.fixture(scope="module")
def shipped():
    return shipped_side()


def failures(before, after):
    return {
        check.name: check.reason for check in judge(before, after, 0.05).checks if check.verdict == "fail"
    }


def test_a_lost_session_does_not_hide_scattered_losses(shipped):
    marks = HIT & (pl.col("path") == "marks")
    eight = shipped.run.rows.filter(marks).unique("session", keep="first", maintain_order=True)["target"][
        ::9
    ][:8]
    scattered = changed(shipped, marks & pl.col("target").is_in(eight.implode()))
    assert "marks" in failures(shipped, scattered)
    assert "marks" in failures(shipped, changed(scattered, marks & (pl.col("session") == "wesnoth-a")))


@pytest.mark.parametrize(("frames", "verdict"), [(2, "pass"), (3, "no verdict"), (6, "fail")])
def test_a_loss_in_a_few_frames(frames, verdict):
    before = simulated_side(np.ones((1, 1, 900), bool))
    lost = pl.col("frame").cast(int).is_in(range(0, 31 * frames, 31))
    assert judge(before, changed(before, lost), 0.05).verdict == verdict


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (pl.col("game") == "openttd", "the game openttd fell"),
        (pl.col("game") == "flare", "the game flare fell"),
        (pl.col("game").is_in(["flare", "supertux"]), "the games flare and supertux fell"),
        (pl.col("scene_class") == "hud", "the scene class hud fell"),
        (pl.col("kind") == "icon", "the kind icon fell"),
        (SIZE < 24, "small targets (under 24 px) fell"),
        (SIZE >= 48, "large targets (from 48 px) fell"),
        (pl.col("x2") - pl.col("x1") > 150, "wide targets (from 1"),
        (pl.col("target").hash(1) % 5 == 0, None),
        (pl.col("session").hash(1) % 8 == 0, None),
        (pl.col("x1") > 700, None),
    ],
)
@pytest.mark.parametrize("flipping", [0, 40])
def test_the_cause_is_the_true_one_or_none(shipped, broken, cause, flipping):
    after = shipped
    if flipping:
        flips = (pl.col("target") + pl.col("path")).hash(2) % flipping
        after = changed(changed(shipped, flips == 0), flips == 1, "hit")
    reason = failures(shipped, changed(after, broken))["marks"]
    assert f"Cause: {cause}" in reason if cause else "Cause" not in reason


def test_absent_targets_that_hold_are_not_taken_for_a_size(shipped):
    absent = pl.col("target").hash(3) % 8 == 0
    corners = (pl.when(~absent).then(name).alias(name) for name in ("x1", "y1", "x2", "y2"))
    rows = shipped.run.rows.filter(absent | (SIZE >= 10)).with_columns(*corners, absent=absent)
    before = side_of("run", Run(shipped.header, rows))
    reason = failures(before, changed(before, ~absent))["marks"]
    assert "Cause: targets that are on the screen fell" in reason


def test_no_cause_is_named_where_two_cannot_be_told_apart(shipped):
    rows = shipped.run.rows.with_columns(
        scene_class=pl.when(game="flare").then(pl.lit("map")).otherwise("scene_class")
    )
    before = side_of("run", Run(shipped.header, rows))
    assert "Cause" not in failures(before, changed(before, pl.col("game") == "flare"))["marks"]


@pytest.mark.parametrize(
    ("column", "name"), [("kind", "kind"), ("game", "game"), ("scene_class", "scene class")]
)
@pytest.mark.parametrize("frames", [5, 40])
def test_a_group_that_collapses_fails_though_the_rest_gains(column, name, frames):
    group, base = pl.col("frame").cast(int) < frames, simulated_side(np.arange(900)[None, None] % 5 < 4)
    rows = base.run.rows.with_columns(pl.when(group).then(pl.lit("x")).otherwise(column).alias(column))
    before = side_of("run", Run(base.header, rows))
    assert f"direct, {name} x" in failures(before, changed(changed(before, ~group, "hit"), group))


def test_a_drop_that_only_errors_make_is_no_verdict_and_errors_hide_no_other():
    before, number = simulated_side(np.ones((1, 1, 900), bool)), pl.col("target").cast(int)
    erring = judge(before, changed(before, number % 60 == 0, "error"), 0.05)
    assert (erring.verdict, "rests on error rows" in erring.checks[0].reason) == ("no verdict", True)
    worse = changed(before, number % 60 == 0)
    assert judge(before, changed(worse, number % 9 == 1, "error"), 0.05).verdict == "fail"
    assert judge(changed(before, number % 60 == 7, "error"), worse, 0.05).verdict == "fail"


def test_a_baseline_with_no_hits_gives_no_verdict():
    nothing, all_hit = (simulated_side(np.full((1, 1, 900), hit)) for hit in (False, True))
    assert judge(nothing, all_hit, 0.05).verdict == "no verdict"


def test_text_that_was_scored_by_a_laxer_rule_is_not_charged_to_the_agent():
    def side(hits, rule):
        made = simulated_side(hits[None, None])
        rows = made.run.rows.with_columns(path=pl.lit("text"))
        return side_of("run", Run(structs.replace(made.header, paths=("text",), text_rule=rule), rows))

    usual, worse = np.arange(900) >= 0, np.arange(900) % 20 > 0
    cases = (1, usual, 2), (1, worse, 2), (2, usual, 1), (2, worse, 2)
    assert [judge(side(usual, old), side(hits, new), 0.05).verdict for old, hits, new in cases] == [
        "pass",
        "no verdict",
        "no verdict",
        "fail",
    ]


@pytest.mark.parametrize(
    ("hits", "left", "verdict"),
    [(8, 0, "no verdict"), (3, 0, "no verdict"), (8, 1, "no verdict"), (8, 4, "pass")],
)
def test_a_small_kind_that_is_wiped_out_never_passes(hits, left, verdict):
    number, base = pl.col("target").cast(int), simulated_side(np.arange(900)[None, None] % 5 < 4)
    icons = (number % 100 == 0) & (number < 100 * hits)
    rows = base.run.rows.with_columns(kind=pl.when(icons).then(pl.lit("icon")).otherwise("kind"))
    before = side_of("run", Run(base.header, rows))
    after = changed(changed(before, ~icons, "hit"), icons & (number >= 100 * left))
    assert judge(before, after, 0.05).verdict == verdict


def test_a_comparison_names_a_path_of_errors():
    before = simulated_side(np.ones((1, 1, 900), bool))
    assert compare(match(before, before)).errors == ()
    assert (
        "900 of 900 rows of direct are errors"
        in compare(match(before, changed(before, HIT, "error"))).errors[0]
    )
