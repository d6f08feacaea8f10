"""The rows that the gallery shows, grouped into cards, with the most telling first."""

import numpy as np
import polars as pl

from screengauge.gating.growth import match
from screengauge.gating.sides import side_of
from screengauge.reports.page.ranking import Ranking
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run
from screengauge.runs.rows import in_order
from screengauge.stats.dimensions import Dimensions, with_dimensions
from screengauge.stats.paired import unit_of
from screengauge.stats.rates import HIT

MOST_ROWS = 20_000
_OF_BEFORE = {
    "change": pl.String,
    "before": pl.String,
    "hits_before": pl.UInt32,
    "trials_before": pl.UInt32,
    "reply_before": pl.String,
    "x_before": pl.Float64,
    "y_before": pl.Float64,
}


def card_rows(
    rows: pl.DataFrame, run: Run, before: Side | None, ranking: Ranking
) -> tuple[pl.DataFrame, int]:
    """Give the rows of as many cards as fit, each with its ``card``'s number, and how many cards there are.

    A card holds the trials of one target on one path, its failures first. A row that is not paired by its
    target is of something that the agent found, such as a mark or a line that it read. It is not
    ``labelled``: its box is the agent's own, so it shares a card only with a trial that found just the same.
    """
    rows = unit_of(with_dimensions(rows)).with_columns(labelled=pl.col("unit") == pl.col("target"))
    found = pl.when(~pl.col("labelled")).then(pl.struct("x", "y", "x1", "y1", "x2", "y2", "reply").hash())
    rows = _with_changes(rows, run, before).with_columns(key=pl.struct("path", "target", found=found).hash())
    paths = pl.col("path").cast(pl.Enum(in_order(set(rows["path"].unique()))))
    rows = rows.sort("frame", "target", paths, HIT, "trial")
    keys = _most_telling_first(rows.filter(pl.col("key").is_first_distinct()), ranking)
    numbers = keys.head(MOST_ROWS).to_frame().with_row_index("card")
    rows = rows.join(numbers, on="key", maintain_order="left").sort("card", maintain_order=True)
    if len(rows) > MOST_ROWS:
        rows = rows.filter(pl.col("card") < max(rows["card"][MOST_ROWS], 1))
    return rows, len(keys)


def _with_changes(rows: pl.DataFrame, run: Run, before: Side | None) -> pl.DataFrame:
    """Add how each labelled row fared before. As in the gate, a ``change`` is of all a target's trials."""
    if before:
        matched = match(before, side_of("", run))
        rows = rows.with_columns(paired=pl.when("labelled").then("target"))
        was = matched.before.outcomes.group_by("path", paired="unit").agg(
            hits_before=HIT.sum(), trials_before=pl.len(), before=pl.col("outcome").first()
        )
        moved = HIT.mean().over("path", "unit") - pl.col("hits_before") / pl.col("trials_before")
        change = pl.when(moved < -1e-9).then(pl.lit("lost")).when(moved > 1e-9).then(pl.lit("gained"))
        rows = rows.join(was, on=["path", "paired"], how="left").with_columns(change=change)
        if (answers := before.answers) is not None:
            answers = answers.with_columns(unit_after="unit")
            if matched.names is not None:
                answers = answers.drop("unit_after").join(matched.names.filter(whole=False), on="unit")
            answers = answers.select("path", "trial", "^(x|y|reply)$", paired="unit_after")
            rows = rows.join(answers, on=["path", "paired", "trial"], how="left", suffix="_before")
    return rows.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in _OF_BEFORE.items() if name not in rows.columns
    )


def _most_telling_first(firsts: pl.DataFrame, ranking: Ranking) -> pl.Series:
    """Order the cards' keys: what made a check fail, other losses, failures, then gains.

    Within each, the games take turns. ``firsts`` has each card's first row.
    """
    lost = pl.col("change") == "lost"
    failed = pl.lit(_in_failed_cell(firsts, ranking))
    tiers = [failed & (lost | (~HIT & ~pl.col("labelled"))), lost, ~HIT, pl.col("change") == "gained"]
    rank = pl.coalesce(*(pl.when(tier).then(i) for i, tier in enumerate(tiers)), len(tiers))
    games = pl.col("game").cast(pl.Enum(ranking.worst_first("game")), strict=False)
    ranked = firsts.select("key", games, rank=rank)
    turn = pl.arange(pl.len()).over("rank", "game")
    return ranked.sort("rank", turn, "game", nulls_last=True, maintain_order=True)["key"]


def _in_failed_cell(rows: pl.DataFrame, ranking: Ranking) -> pl.Series:
    failed, dimensions = np.zeros(len(rows), bool), Dimensions(rows)
    members = {by: dimensions.members(by) for by in {by for _, by, _ in ranking.failed}}
    of_path = {path: (rows["path"] == path).to_numpy() for path in ranking.failed_paths}
    for path, by, name in ranking.failed:
        if (own := members[by].get(name)) is not None:
            failed[own] |= of_path[path][own]
    return pl.Series(failed)
