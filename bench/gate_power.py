"""How often the gate passes an unchanged agent and fails a worse one, in seeded simulation."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import polars as pl
from msgspec import structs
from numpy.typing import NDArray

from screengauge.corpus.labels import read_labels
from screengauge.gating.rates import judge
from screengauge.gating.sides import side_of
from screengauge.protocol import PATHS, Declaration
from screengauge.runs.baseline import Side, read_baseline
from screengauge.runs.folder import Run
from screengauge.runs.header import Header, new_header, stack_of
from screengauge.runs.rows import as_rows
from targets import conclude

SESSIONS, TARGETS, A_FRAME, GAMES, CLASSES, KINDS = 40, 900, 4, 8, 4, 5
DROP = 0.05
_ROOT = Path(__file__).parents[1]

Noise = Literal["targets", "frames", "frames as one"]
"""What flips between reruns: single targets; all of a frame's, each to its opposite; or all the same way."""


@cache
def _header() -> Header:
    digests = {"corpus_digest": "corpus", "labels_digest": "labels"}
    return new_header(
        "grounding", Path(), stack_of(Declaration()), paths=PATHS, edges="half-open", agent={}, **digests
    )


def simulated_side(hits: NDArray[np.bool_], sessions: int = SESSIONS) -> Side:
    """Make a run whose ``hits`` are by trial, path and target."""
    trial, path, target = (axis.ravel() for axis in np.indices(hits.shape))
    frame, session = target // A_FRAME, sessions_of(hits.shape[2], sessions)[target]
    rows = {"target": target, "frame": frame, "session": session, "game": session % GAMES, "trial": trial}
    rows |= {"scene_class": frame % CLASSES, "kind": target // 5 % KINDS, "path": np.array(PATHS)[path]}
    table = pl.DataFrame(rows | {"outcome": hits.ravel()}).with_columns(
        outcome=pl.when("outcome").then(pl.lit("hit")).otherwise(pl.lit("miss")),
        description=pl.lit(""),
        reply=pl.lit(""),
        absent=False,
    )
    header = structs.replace(_header(), trials=len(hits), paths=PATHS[: hits.shape[1]])
    return side_of("run", Run(header, as_rows(table)))


def sessions_of(targets: int, sessions: int) -> NDArray[np.int64]:
    """Give each target's session. A frame is never split while there are frames enough."""
    unit = A_FRAME if targets >= A_FRAME * sessions else 1
    return np.arange(targets) // unit * sessions // -(-targets // unit)


def verdicts(noise: Noise, flipping: float, within: int, trials: int, simulations: int) -> Counter[str]:
    """Count the verdicts when one path drops by 5 points ``within`` so many sessions, or 0 for no drop.

    Twice ``flipping`` of the targets or frames are coin tosses, so that ``flipping`` of them differ.
    """
    random = np.random.default_rng([len(noise), round(flipping * 100), within, trials])
    session, found = sessions_of(TARGETS, SESSIONS), Counter[str]()
    unit = np.arange(TARGETS) // (1 if noise == "targets" else A_FRAME)
    shape = len(PATHS), TARGETS
    while found.total() < simulations:
        usual = random.random(shape) < random.beta(5, 4, (len(PATHS), SESSIONS))[:, session]
        unsteady = (random.random(shape) < 2 * flipping)[:, unit]
        if noise == "frames as one":
            usual &= ~unsteady
        before, after = (
            usual ^ (unsteady & (random.random((trials, *shape)) < 0.5)[..., unit]) for _ in "ab"
        )
        if within:
            exposed = random.permutation(
                np.flatnonzero(np.isin(session, random.permutation(SESSIONS)[:within]))
            )
            lost = np.where(unsteady, 0.5, usual)[0, exposed].cumsum()
            if lost[-1] < DROP * TARGETS:  # These sessions have too few hits to lose so many.
                continue
            after[:, 0, exposed[: np.searchsorted(lost, DROP * TARGETS) + 1]] = False
        found[judge(simulated_side(before), simulated_side(after), margin=DROP).verdict] += 1
    return found


def shipped_side() -> Side:
    """Make a run of the reference agent's recorded outcomes on the shipped corpus."""
    baseline = read_baseline(_ROOT / "bench" / "baselines" / "grounding-full.json")
    targets = read_labels(_ROOT / "corpus" / "grounding").targets
    rows = baseline.outcomes.join(targets, left_on="unit", right_on="target")
    return side_of(
        "run", Run(baseline.header, as_rows(rows.with_columns(target="unit", trial=0)).sort("target", "path"))
    )


def changed(side: Side, chosen: pl.Expr, outcome: str = "miss") -> Side:
    """Give the chosen rows another outcome."""
    assert side.run is not None
    rows = side.run.rows.with_columns(outcome=pl.when(chosen).then(pl.lit(outcome)).otherwise("outcome"))
    return side_of("run", Run(side.header, rows))


def verdicts_on_lost_sessions(count: int, simulations: int) -> Counter[str]:
    """Count the verdicts when random sessions of the shipped corpus lose every hit."""
    before, random = shipped_side(), np.random.default_rng(count)
    assert before.run is not None
    sessions = before.run.rows["session"].unique().sort().to_list()
    lost = (random.choice(sessions, count, replace=False).tolist() for _ in range(simulations))
    return Counter(
        judge(before, changed(before, pl.col("session").is_in(each)), DROP).verdict for each in lost
    )


def main() -> None:
    usual: list[tuple[Noise, float, int, int]] = [("targets", 0, 1, 200)]
    usual += [(noise, 0.05, 1, 1000) for noise in get_args(Noise)]
    noisy: list[tuple[Noise, float, int, int]] = [("frames as one", 0.05, 3, 200)]
    noisy += [("targets", flipping, trials, 200) for flipping in (0.1, 0.3) for trials in (1, 3)]
    print(
        "flipping           trials   passes and fails, %: unchanged, worse everywhere, in 10 sessions, in 4"
    )
    met = {}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for noise, flipping, trials, n in (*usual, *noisy):
            simulate = partial(verdicts, noise, flipping, trials=trials, simulations=n)
            same, *worse = pool.map(simulate, (0, SESSIONS, 10, 4))
            shares = (
                f"{100 * each['pass'] / n:8.1f}{100 * each['fail'] / n:6.1f}" for each in (same, *worse)
            )
            print(f"{flipping:4.0%} {noise:14}{trials:6}", *shares, flush=True)
            if flipping == 0.05 and noise != "frames as one":
                case = f"with 5% of {noise} flipping"
                met[f"{case}, an unchanged agent passes 90% of the time"] = same["pass"] >= 0.9 * n
                met[f"{case}, it fails at most 5%"] = same["fail"] <= 0.05 * n
                met[f"{case}, a 5-point drop fails 95%"] = all(each["fail"] >= 0.95 * n for each in worse)
    for count in (1, 2, 3, 4):
        print(
            f"{count} whole sessions of the shipped corpus lost:", dict(verdicts_on_lost_sessions(count, 200))
        )
    conclude(met)


if __name__ == "__main__":
    main()
