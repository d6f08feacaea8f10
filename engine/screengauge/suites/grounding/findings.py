"""What a finished run's rows show: above all, whether its replies were read under the wrong convention."""

from collections.abc import Iterator

import polars as pl

from screengauge.agents.conventions.catalogue import CONVENTIONS, Convention, ConventionSettings
from screengauge.agents.conventions.resizing import PATCH
from screengauge.agents.conventions.tables import locate, read_places
from screengauge.corpus.labels import Labels
from screengauge.corpus.regions import EdgeRule
from screengauge.runs.header import BetterConvention, Findings

_MOST_ROWS = 10_000
_USUAL_CAPS = tuple(patches * PATCH**2 for patches in (1280, 2048, 2700, 4096, 5120))
# "Far better" is all three: the last two keep luck among many conventions from raising an alarm.
_LEAST_GAIN, _LEAST_RATIO, _LEAST_MORE_HITS = 0.1, 1.5, 3


def findings_of(rows: pl.DataFrame, labels: Labels, edges: EdgeRule) -> Findings:
    servers = tuple(rows["server"].drop_nulls().unique().sort())
    return Findings(servers, _better_convention(rows, labels, edges))


def _better_convention(rows: pl.DataFrame, labels: Labels, edges: EdgeRule) -> BetterConvention | None:
    if len(rows) > 3 * _MOST_ROWS:
        rows = rows.sample(3 * _MOST_ROWS, seed=0)
    rows = rows.filter(path="direct").head(_MOST_ROWS)
    present = rows.filter(absent=False).join(
        labels.targets.select("target", "index", "width", "height"), on="target"
    )
    if present.is_empty():
        return None
    # A point that was given as one is tried too: an agent may have forgotten to convert it.
    read = pl.col("shown_width").is_not_null()
    places = present.hstack(
        read_places(present.select(pl.when(read).then("reply")).to_series(), span=None)
    ).with_columns(
        first=pl.when(read).then("first").otherwise("x"),
        second=pl.when(read).then("second").otherwise("y"),
        shown_width=pl.coalesce("shown_width", "width"),
        shown_height=pl.coalesce("shown_height", "height"),
    )
    hits = len(rows.filter(outcome="hit"))
    absent_hits = len(rows.filter(outcome="hit", absent=True))
    scores = {
        (convention.name, cap): absent_hits
        + int(labels.regions.hold(locate(places, convention), edges).sum())
        for convention, cap in _candidates()
    }
    (name, cap), best = max(scores.items(), key=lambda score: score[1])
    if best - hits < max(_LEAST_GAIN * len(rows), _LEAST_MORE_HITS) or best < _LEAST_RATIO * hits:
        return None
    return BetterConvention(name, cap, best / len(rows), hits / len(rows))


def _candidates() -> Iterator[tuple[Convention, int | None]]:
    """List a convention for each way of reading numbers, the plainest first."""
    ways = {(each.span, each.resize, each.y_first): each for each in reversed(CONVENTIONS.values())}
    yield from ((convention, None) for convention in CONVENTIONS.values() if convention in ways.values())
    for cap in _USUAL_CAPS:
        capped = ConventionSettings(convention="qwen2.5-vl", max_pixels=cap).chosen_convention()
        assert capped is not None
        yield capped, cap
