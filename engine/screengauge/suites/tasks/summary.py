"""The result of a run of tasks. Its fields are the keys of ``--json``."""

import numpy as np
import polars as pl
from msgspec import Struct
from scipy import special

from screengauge.runs.cost import Cost, cost_of, dollars_spent
from screengauge.runs.rows import TASKS
from screengauge.stats.breakdowns import Selection
from screengauge.stats.dimensions import breakdown_fields
from screengauge.stats.intervals import rate_interval
from screengauge.stats.rates import HIT, Estimate, Tallies, hit_estimate
from screengauge.stats.tables import CrossTable, Scope, tabulate

_IS_GRADED = pl.col("outcome") != "error"


class Success(Struct, frozen=True):
    """The share of ``n`` graded episodes that succeeded, clustered by task. With none graded it is null.

    An error is not the agent's failure, and so is not in ``n``. It might have gone either way, so the
    interval's ``low`` counts it as a failure and its ``high`` as a success.
    """

    n: int
    successes: int
    rate: float | None
    low: float
    high: float
    tasks: int
    errors: int


class AllOf(Struct, frozen=True):
    """The chance that a task succeeds in all of ``k`` trials."""

    k: int
    rate: float
    low: float
    high: float


class Spread(Struct, frozen=True):
    """A figure of the graded episodes. ``when_successful`` is the mean of those that succeeded."""

    mean: float | None
    median: float | None
    most: float | None
    when_successful: float | None


class TaskFigures(Struct, frozen=True):
    n: int
    successes: int
    errors: int
    steps: float | None
    seconds: float | None
    dollars: float | None
    """Of all its episodes. The two before it are means."""


class Summary(breakdown_fields(dict[str, Estimate])):  # type: ignore[misc]
    tasks: Success
    all_of: list[AllOf]
    steps: Spread
    seconds: Spread
    usage: dict[str, Cost]
    dollars_spent: float | None
    ended: dict[str, int]
    by_task: dict[str, TaskFigures]
    intervals: Scope
    tables: list[CrossTable]
    first_error: str | None


def summarise(rows: pl.DataFrame, selection: Selection) -> Summary:
    graded, errors = rows.filter(_IS_GRADED), rows.filter(~_IS_GRADED).select("target", "reply").head(1)
    by_task = rows.group_by("target").agg(
        n=_IS_GRADED.sum(),
        successes=HIT.sum(),
        errors=(~_IS_GRADED).sum(),
        steps=pl.col("steps").filter(_IS_GRADED).mean(),
        seconds=pl.col("seconds").filter(_IS_GRADED).mean(),
        dollars=pl.when(pl.col("dollars").count() > 0).then(pl.col("dollars").sum()),
    )
    tallies = {} if graded.is_empty() else {TASKS: Tallies(graded)}
    return Summary(
        tasks=_success(by_task, rows["trial"].n_unique()),
        all_of=_all_of(by_task),
        steps=_spread(graded, "steps"),
        seconds=_spread(graded, "seconds"),
        usage={TASKS: cost} if (cost := cost_of(rows)) else {},
        dollars_spent=dollars_spent(rows),
        ended=dict(rows["ended"].fill_null("worker error").value_counts().sort("ended").iter_rows()),
        by_task={name: TaskFigures(*figures) for name, *figures in by_task.sort("target").iter_rows()},
        first_error=next((f"{name}: {reply}" for name, reply in errors.iter_rows()), None),
        **tabulate(tallies, selection, lambda path, tally: {path: hit_estimate(tally, tallies[path].trials)}),
    )


def _success(by_task: pl.DataFrame, trials: int) -> Success:
    graded, successes, errors = (
        by_task.sort("target")[name].to_numpy() for name in ("n", "successes", "errors")
    )
    low, high = (
        rate_interval(hits / trials, (graded + errors) / trials) for hits in (successes, successes + errors)
    )
    n, hits = int(graded.sum()), int(successes.sum())
    return Success(n, hits, hits / n if n else None, low.low, high.high, len(by_task), int(errors.sum()))


def _all_of(by_task: pl.DataFrame) -> list[AllOf]:
    """Estimate pass^k without bias: of a task's sets of k graded trials, the share that all succeeded."""
    graded, successes = (by_task.sort("target")[name].to_numpy().astype(float) for name in ("n", "successes"))
    found = []
    for k in range(1, int(graded.max()) + 1):
        enough = graded >= k
        chances = np.minimum(special.comb(successes[enough], k) / special.comb(graded[enough], k), 1)
        found.append(AllOf(k, *rate_interval(chances, np.ones(len(chances)))))
    return found


def _spread(graded: pl.DataFrame, name: str) -> Spread:
    values = pl.col(name).cast(pl.Float64)
    figures = graded.select(a=values.mean(), b=values.median(), c=values.max(), d=values.filter(HIT).mean())
    return Spread(*figures.row(0))
