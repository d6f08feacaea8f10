"""The page of a run that has rates."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from screengauge.gating.comparison import Comparison
from screengauge.gating.judgement import Judgement
from screengauge.reports.lead import Guide, Lead
from screengauge.reports.page.cards import card_rows
from screengauge.reports.page.gallery import filter_name, gallery
from screengauge.reports.page.misses import rates_by_size, screen_maps, with_places
from screengauge.reports.page.originals import corpus_images
from screengauge.reports.page.ranking import Ranking, Rates
from screengauge.reports.page.templates import gallery_link, render
from screengauge.reports.page.weakest import Group, weakest
from screengauge.reports.rate_tables import RateTables
from screengauge.reports.sections import Entry
from screengauge.reports.wording import agent_lines, count
from screengauge.runs.baseline import Side
from screengauge.runs.folder import Run
from screengauge.runs.history import Series
from screengauge.runs.rows import by_cluster, in_order, scored_rows
from screengauge.stats.breakdowns import Selection
from screengauge.stats.dimensions import DIMENSIONS, UNSPECIFIED, breakdowns, noun_of
from screengauge.stats.rates import Estimate, Tallies, hit_estimate
from screengauge.stats.tables import Cell

_SCRIPTS = ("drawing.js", "cards.js", "viewer.js", "gallery.js")
_MOST_NAMES, _MOST_CLASSES = 60, 16
_REACHES = (10, 25, 50, 100)


class RateFigures(NamedTuple):
    """What a suite has worked out of a run, and its words for that."""

    summary: Any
    overall: Cell
    selection: Selection
    decisions: list[Entry]
    lead: Lead
    guide: Guide


class _Matrix(NamedTuple):
    games: list[str]
    classes: list[str]
    cells: dict[tuple[str, str, str], Estimate]
    """By path, game and scene class."""
    notes: list[str]


def rates_page(
    run: Run,
    figures: RateFigures,
    judgement: Judgement | None,
    before: Side | None,
    corpus: Path | None,
    history: Series,
    reviewed_only: bool,
) -> str:
    """Lay out a run with its figures. ``corpus`` is where that is, if it has moved."""
    summary, overall, selection, decisions, lead, guide = figures
    header, comparison = run.header, judgement and judgement.comparison
    images = corpus_images(run, corpus, reviewed_only)
    sizes = {name: frame.size for name, frame in images.labels.items()}
    rows = with_places(scored_rows(by_cluster(run.rows)), sizes)
    rates: Rates = {"overall": {"overall": overall}} | breakdowns(summary)
    ranking, tables = Ranking(rates, judgement), RateTables(summary, overall, selection)
    names = {
        by: ranking.worst_first(by)[:_MOST_NAMES]
        for by, cells in breakdowns(summary).items()
        if (by in selection.telling or ranking.failed_names(by)) and list(cells) != [UNSPECIFIED]
    }
    attributes = [name for name, cells in summary.by_attribute.items() if len(cells) > 1]
    shown, cards = card_rows(rows, run, before if comparison else None, ranking)
    drawn = gallery(shown, run.rows, images, attributes, guide)
    if (held := shown["card"].n_unique()) < cards:
        drawn.notes.insert(0, f"The gallery holds {held:,} of {cards:,} cards, changes and failures first.")
    by_size = rates_by_size(rows, header.trials)

    def size(cell: Estimate) -> int:
        return cell.n // header.trials if guide.n_counts_trials else cell.n

    def filters_of(by: str, name: str) -> dict[str, str] | None:
        can_filter = name != UNSPECIFIED and (by in DIMENSIONS or by in attributes)
        return {filter_name(by): name} if can_filter else None

    groups = [
        Group(f"{noun_of(by)}: {name}", filters_of(by, name), {p: (c.rate, size(c)) for p, c in cell.items()})
        for by in names
        for name, cell in rates[by].items()
        if name != UNSPECIFIED
    ]
    groups += _size_groups(by_size, header.trials)
    sizes_in_words = f"{count(summary.frames, 'frame')}, {count(summary.sessions, 'session')}"
    lines = list(agent_lines(header))
    if header.lacking:
        lines.append(f"The agent lacks {' and '.join(header.lacking)}")
    return render(
        "rates.html",
        f"{header.suite.capitalize()}: {sizes_in_words}",
        lead._replace(weakest=weakest(groups, overall, guide.noun)),
        _SCRIPTS,
        header=header,
        judgement=judgement,
        lines=lines,
        links={},
        history=history,
        guide=guide,
        overall=overall,
        size=size,
        shares_n=len({cell.n for cell in overall.values()}) == 1,
        scopes={
            "these sessions": summary.intervals.same_sessions,
            "other sessions": summary.intervals.low_high,
            "other games": summary.intervals.other_games,
        },
        outcomes=_outcome_counts(rows),
        comparison=comparison,
        changes=breakdowns(comparison) if comparison else {},
        reach=_reach(comparison) if comparison else None,
        screen_maps=list(screen_maps(rows)),
        size_charts=by_size,
        tables=tables,
        crosses=list(tables.cross_tables(_MOST_CLASSES, _MOST_CLASSES)),
        views=list(tables.view_tables()),
        groups=rates,
        names=names,
        nouns={name: noun_of(name) for name in rates},
        group_link=lambda by, name: (filters := filters_of(by, name)) and gallery_link(filters),
        ranking=ranking,
        left_out=[note for by in names for note in ranking.left_out(by, names[by])],
        matrix=_matrix(rows, header.trials, ranking),
        decisions=decisions,
        gallery=drawn,
    )


def _outcome_counts(rows: pl.DataFrame) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {path: {} for path in in_order(set(rows["path"].unique()))}
    for path, outcome, n in rows.group_by("path", "outcome").len().iter_rows():
        counts[path][outcome] = n
    return counts


def _size_groups(by_size: dict[str, dict[str, Estimate]], trials: int) -> Iterator[Group]:
    for name in dict.fromkeys(name for bins in by_size.values() for name in bins):
        cells = {
            path: (bins[name].rate, bins[name].n // trials) for path, bins in by_size.items() if name in bins
        }
        yield Group(f"size: {name}", {"target_size": name}, cells)


def _reach(comparison: Comparison) -> int:
    """Choose how many points the bars of change run each way, so that no change is drawn on their edge."""
    cells = [
        comparison.paths,
        *(cell for cells in breakdowns(comparison).values() for cell in cells.values()),
    ]
    largest = max((100 * abs(change.difference) for cell in cells for change in cell.values()), default=0)
    return next((reach for reach in _REACHES if 1.25 * largest <= reach), _REACHES[-1])


def _matrix(rows: pl.DataFrame, trials: int, ranking: Ranking) -> _Matrix:
    """Tabulate game by scene class. A failed game keeps its scene classes, and a failed class its games."""

    def kept(by: str, other: str, most: int) -> list[str]:
        involved = rows.filter(pl.col(other).is_in(ranking.failed_names(other)))[by].unique()
        return ranking.worst_first(by, set(involved))[:most]

    games, classes = kept("game", "scene_class", _MOST_NAMES), kept("scene_class", "game", _MOST_CLASSES)
    narrow = rows.select("path", "game", "scene_class", "session", "frame", "trial", "outcome", "view_number")
    narrow = narrow.filter(pl.col("game").is_in(games), pl.col("scene_class").is_in(classes))
    cells = {
        (str(path), *names): hit_estimate(tally, trials)
        for (path,), part in narrow.partition_by("path", as_dict=True).items()
        for names, tally in Tallies(part).cross_cells("game", "scene_class")
    }
    notes = [*ranking.left_out("game", games), *ranking.left_out("scene_class", classes)]
    return _Matrix(
        ranking.lowest_first("game", games), ranking.lowest_first("scene_class", classes), cells, notes
    )
