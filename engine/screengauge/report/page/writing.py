"""The page of a run that has rates."""

from pathlib import Path
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from screengauge.gate.judgement import Judgement
from screengauge.report import wording
from screengauge.report.page.gallery import gallery
from screengauge.report.page.templates import render
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run
from screengauge.runs.rows import by_cluster, in_order
from screengauge.stats.intervals import rate_interval
from screengauge.stats.perception import given
from screengauge.stats.rates import HIT, by_session
from screengauge.stats.summary import Summary, rate_table, summary_of

_MOST_NAMES, _MOST_CLASSES = 60, 16


class _Cell(NamedTuple):
    n: int
    rate: float
    low: float
    high: float


def page(run: Run, judgement: Judgement | None, before: Side | None, corpus: Path | None) -> str:
    summary, rows = summary_of(run), given(by_cluster(run.rows))
    rates: dict[str, dict[str, dict[str, _Cell]]] = {}
    for path, by, name, n, _, *interval in rate_table(summary).iter_rows():
        if name in rates.setdefault(by, {}) or len(rates[by]) < _MOST_NAMES:
            rates[by].setdefault(name, {})[path] = _Cell(n, *interval)
    games, classes = list(rates.get("game", ())), list(rates.get("scene_class", ()))[:_MOST_CLASSES]
    shown = gallery(
        run, before if judgement and judgement.comparison else None, corpus or Path(run.header.corpus_path)
    )
    return render(
        "page.html",
        "page.js",
        header=run.header,
        judgement=judgement,
        summary=summary,
        comparison=judgement and judgement.comparison,
        decisions=wording.questions(summary.decisions) if isinstance(summary, Summary) else None,
        rates=rates,
        paths=in_order(set(rows["path"].unique())),
        games=games,
        classes=classes,
        left_out=any(len(getattr(summary, f"by_{by}")) > _MOST_NAMES for by in ("game", "kind"))
        or len(summary.by_scene_class) > _MOST_CLASSES,
        matrix=_matrix(
            rows.filter(pl.col("game").is_in(games), pl.col("scene_class").is_in(classes)), run.header.trials
        ),
        notes=shown.notes,
        data=Markup(shown.data),
    )


def _matrix(rows: pl.DataFrame, trials: int) -> dict[tuple[object, ...], _Cell]:
    """By path, game and scene class."""
    cells = {}
    narrow = rows.select("path", "game", "scene_class", "session", "outcome")
    for key, cell in narrow.partition_by("path", "game", "scene_class", as_dict=True).items():
        hits, sizes = by_session(cell, HIT)
        cells[key] = _Cell(len(cell), *rate_interval(hits / trials, sizes / trials))
    return cells
