"""What rows cost, in tokens, time and dollars."""

import polars as pl
from msgspec import Struct

from screengauge.runs.header import Header

_TOKENS = ("prompt_tokens", "completion_tokens", "cached_tokens", "reasoning_tokens")


class Cost(Struct, frozen=True, kw_only=True):
    """One path's cost. Latency is of answers that were not from the cache, and includes a server's queue."""

    prompt_tokens: int | None
    completion_tokens: int | None
    median_latency_ms: float | None
    cached_tokens: int | None
    reasoning_tokens: int | None
    dollars: float | None
    dollars_per_1000_actions: float | None
    """Over the rows whose cost is known."""
    unpriced_rows: int
    """Rows whose cost is unknown, and so is not in ``dollars``."""

    def __str__(self) -> str:
        parts = []
        if self.prompt_tokens is not None:
            cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
            parts.append(f"{self.prompt_tokens:,} tokens in{cached}")
        if self.completion_tokens is not None:
            reasoning = f" ({self.reasoning_tokens:,} reasoning)" if self.reasoning_tokens else ""
            parts.append(f"{self.completion_tokens:,} out{reasoning}")
        if self.median_latency_ms is not None:
            parts.append(f"median latency {self.median_latency_ms:,.0f} ms")
        if self.dollars is not None and self.dollars_per_1000_actions is not None:
            parts.append(
                f"{money(self.dollars)}, or {money(self.dollars_per_1000_actions)} for 1,000 actions"
            )
            if self.unpriced_rows:
                parts.append(f"without {self.unpriced_rows:,} of unknown cost")
        return ", ".join(parts)


def cost_of(rows: pl.DataFrame) -> Cost | None:
    """Add up one path's rows, or give ``None`` if the agent told nothing of their cost."""
    summed = pl.col(*_TOKENS, "dollars")
    actions = pl.col("steps").fill_null(1).clip(1).filter(pl.col("dollars").is_not_null()).mean()
    figures = rows.select(
        pl.when(summed.count() > 0).then(summed.sum()),
        median_latency_ms=pl.col("latency_ms").median(),
        dollars_per_1000_actions=pl.col("dollars").mean() / actions * 1000,
    ).row(0, named=True)
    if all(figure is None for figure in figures.values()):
        return None
    return Cost(**figures, unpriced_rows=rows["dollars"].null_count())


def dollars_spent(rows: pl.DataFrame) -> float | None:
    """Add up what was paid for the rows of whole frames, or give ``None`` if no row's cost is known.

    An answer from the cache was free, and a call that ``direct`` and ``refine`` share was paid for once.
    """
    if not rows["dollars"].count():
        return None
    paid = rows.filter(pl.col("reused").ne_missing("cache"))
    sharing = paid.filter(pl.col("dollars").is_not_null(), reused="direct")
    shared = paid.filter(path="direct").join(sharing, on=["frame", "target", "trial"], how="semi")
    return float(paid["dollars"].sum()) - float(shared["dollars"].sum())


def with_probes(dollars: float | None, header: Header) -> float | None:
    """Add to the rows' dollars those of the requests that were made before the run."""
    if dollars is None or header.probes is None:
        return dollars
    return dollars + (header.probes.dollars or 0)


def money(dollars: float) -> str:
    """Write dollars to the cent, or a small sum to three figures."""
    decimals = 2
    while 0 < dollars < 10 ** (2 - decimals) and decimals < 9:
        decimals += 1
    return f"${dollars:,.{decimals}f}"
