"""Rows' dollars, from their tokens and an agent file's ``[price]``."""

from contextlib import closing

import polars as pl
from msgspec import structs

from screengauge.agents.price import Price
from screengauge.protocol import Usage
from screengauge.runs.rows import as_rows
from screengauge.runs.writer import Finished, Measurement


def priced(rows: pl.DataFrame, price: Price | None) -> pl.DataFrame:
    """Set ``dollars`` on each row that has both counts of tokens. Others keep the agent's own figure."""
    if price is None:
        return rows
    prompt, completion = pl.col("prompt_tokens"), pl.col("completion_tokens")
    cached = pl.min_horizontal(pl.col("cached_tokens").fill_null(0), prompt)
    cached_price = price.input if price.cached_input is None else price.cached_input
    millionths = (prompt - cached) * price.input + cached * cached_price + completion * price.output
    return rows.with_columns(dollars=pl.coalesce(millionths / 1e6, "dollars"))


def priced_usage(usage: Usage, price: Price | None) -> Usage:
    row = priced(as_rows(pl.DataFrame([structs.asdict(usage)])), price)
    return structs.replace(usage, dollars=row["dollars"].item())


def at_price(measurement: Measurement, price: Price | None) -> Measurement:
    """Put today's price on the rows that a resumed run had already."""
    with closing(measurement):
        for step in measurement:
            if isinstance(step, Finished) and not (rows := priced(step.rows, price)).equals(step.rows):
                yield rows
                yield step._replace(rows=rows)
            else:
                yield step
