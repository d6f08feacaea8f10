"""Workers' responses as a table of answers."""

from collections.abc import Iterable, Sequence

import polars as pl
from msgspec import structs

from screengauge.corpus.labels import Labels
from screengauge.corpus.regions import EdgeRule
from screengauge.runs.rows import ROW
from screengauge.suites.grounding.asking import Perceived, Response

_FROM_ROW = ("path", "x", "y", "marks", "reply", "shown_width", "shown_height")
_USAGE = ("prompt_tokens", "completion_tokens", "latency_ms", "server")
_ANSWER = {
    "index": pl.Int64(),
    "failed": pl.Boolean(),
    "unreadable": pl.Boolean(),
    "uses_marks": pl.Boolean(),
} | {name: ROW[name] for name in (*_FROM_ROW, *_USAGE)}
_OFFER = {"answer": pl.Int64, "index": pl.Int64, "x": pl.Float64, "y": pl.Float64}


def tabulate(
    labels: Labels, frames: Iterable[tuple[int, Sequence[Perceived | Response]]], edges: EdgeRule
) -> pl.DataFrame:
    """Each frame comes as the index of its first target, and what its worker sent."""
    answers: list[tuple[object, ...]] = []
    offers: list[tuple[float, ...]] = []
    for first, items in frames:
        clicks = next((i.clicks for i in items if isinstance(i, Perceived) and i.clicks is not None), None)
        for response in items:
            if isinstance(response, Perceived):
                continue
            answer, index = response.answer, first + response.index
            uses_marks = answer.offered is not None or (response.path == "marks" and clicks is not None)
            if uses_marks:
                # The frame's own marks count for `refine` too: a crop in the wrong place is a wrong choice.
                offers += [
                    (len(answers), index, *point) for point in (*(clicks or ()), *(answer.offered or ()))
                ]
            marks = len(clicks) if uses_marks and clicks is not None else None
            place, shown = answer.point or (None, None), answer.shown or (None, None)
            flags = response.failed, answer.unreadable, uses_marks
            answers.append(
                (
                    index,
                    *flags,
                    response.path,
                    *place,
                    marks,
                    answer.reply,
                    *shown,
                    *structs.astuple(answer.usage),
                )
            )
    offered = pl.DataFrame(offers, _OFFER, orient="row")
    proposed = pl.arange(pl.len()).is_in(
        offered.filter(labels.regions.hold(offered, edges))["answer"].implode()
    )
    return pl.DataFrame(answers, _ANSWER, orient="row").with_columns(
        proposed=pl.when("uses_marks").then(proposed)
    )
