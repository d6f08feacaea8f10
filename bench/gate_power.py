"""How often the gate passes an unchanged agent and fails a worse one, in seeded simulation."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from msgspec import structs
from numpy.typing import NDArray

from screengauge.contract import PATHS, Declaration
from screengauge.gate.sides import side_of
from screengauge.gate.verdict import judge
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run
from screengauge.runs.header import Header, new_header, stack_of
from screengauge.runs.rows import as_rows
from targets import conclude

SESSIONS, TARGETS, GAMES, CLASSES = 40, 900, 8, 4


@cache
def _header() -> Header:
    digests = {"corpus_digest": "corpus", "labels_digest": "labels"}
    return new_header(
        "grounding", Path(), stack_of(Declaration()), paths=PATHS, edges="half-open", agent={}, **digests
    )


def simulated_side(hits: NDArray[np.bool_], sessions: int = SESSIONS) -> Side:
    """``hits`` is by trial, path and target."""
    trial, path, target = (axis.ravel() for axis in np.indices(hits.shape))
    session = target * sessions // hits.shape[2]
    rows = {
        "target": target,
        "frame": target // 5,
        "session": session,
        "game": session % GAMES,
        "trial": trial,
    }
    rows |= {"scene_class": target // 5 % CLASSES, "path": np.array(PATHS)[path]}
    table = pl.DataFrame(rows | {"outcome": hits.ravel()}).with_columns(
        outcome=pl.when("outcome").then(pl.lit("hit")).otherwise(pl.lit("miss")),
        description=pl.lit(""),
        reply=pl.lit(""),
        absent=False,
    )
    header = structs.replace(_header(), trials=len(hits), paths=PATHS[: hits.shape[1]])
    return side_of("run", Run(header, as_rows(table)))


def verdicts(flipping: float, drop: float, trials: int, simulations: int) -> Counter[str]:
    """Twice ``flipping`` of the targets are coin tosses. The drop is on one path, and spread evenly."""
    random = np.random.default_rng([round(flipping * 100), round(drop * 100), trials])
    found: Counter[str] = Counter()
    for _ in range(simulations):
        rates = random.beta(5, 4, (len(PATHS), SESSIONS))[:, np.arange(TARGETS) * SESSIONS // TARGETS]
        chances = np.where(random.random(rates.shape) < 2 * flipping, 0.5, random.random(rates.shape) < rates)
        worse = chances.copy()
        worse[0, random.random(TARGETS) < drop / chances[0].mean()] = 0
        before, after = (
            simulated_side(random.random((trials, *rates.shape)) < each) for each in (chances, worse)
        )
        found[judge(before, after, margin=0.05).verdict] += 1
    return found


def main() -> None:
    cases = [(0.05, 1, 1000), *((f, trials, 200) for f in (0.1, 0.2, 0.3) for trials in (1, 3, 10))]
    print("flipping trials   unchanged: pass  fail   5 points worse: pass  fail")
    met = {}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for flipping, trials, n in cases:
            same, worse = pool.map(verdicts, [flipping] * 2, (0, 0.05), [trials] * 2, [n] * 2)
            shares = [counts[verdict] / n for counts in (same, worse) for verdict in ("pass", "fail")]
            print(f"{flipping:8.0%}{trials:7}" + "{:18.1%}{:6.1%}{:23.1%}{:7.1%}".format(*shares), flush=True)
            if flipping == 0.05:
                met["an unchanged agent passes at least 90% of the time"] = shares[0] >= 0.9
                met["and fails at most 5%"] = shares[1] <= 0.05
                met["a 5-point drop fails at least 95%"] = shares[3] >= 0.95
    conclude(met)


if __name__ == "__main__":
    main()
