"""The sections of a comparison, and of the gate's verdict."""

from collections.abc import Iterator

from screengauge.gating.comparison import Comparison
from screengauge.gating.judgement import Judgement
from screengauge.gating.standings import Standings
from screengauge.reports.sections import Entry, Paragraph, Row, Section, Table, breakdown_rows
from screengauge.reports.standings import standings_sections
from screengauge.reports.wording import MEANING_NAMES, change_cells, measure_name, verdict_lines
from screengauge.runs.rows import TASKS
from screengauge.stats.dimensions import breakdowns
from screengauge.stats.paired import Difference

_MOST_FLIPS = _MOST_PASSES = 20
_COLOURS = {"pass": "green", "fail": "red", "no verdict": "yellow", "not judged": "dim"}


def comparison_sections(comparison: Comparison | Standings) -> Iterator[Section]:
    if isinstance(comparison, Standings):
        yield from standings_sections(comparison)
        return
    yield Paragraph(f"Before: {comparison.before}\nAfter:  {comparison.after}")
    if comparison.growth:
        yield Paragraph(f"The corpora differ. Targets: {comparison.growth}.", "yellow")
    yield from (Paragraph(f"{line}. Errors count as misses.", "red") for line in comparison.errors)
    yield from _changes(comparison)
    yield from (_path_table(comparison, path) for path in comparison.paths)
    yield from _flips(comparison, _MOST_FLIPS)
    yield from standings_sections(Standings(comparison.runs, comparison.best, []))


def judgement_sections(judgement: Judgement) -> Iterator[Section]:
    yield Paragraph(f"Gate: {judgement.verdict}\n", f"bold {_COLOURS[judgement.verdict]}")
    checks = sorted(judgement.checks, key=lambda check: check.verdict == "not judged")
    if (passes := sum(check.verdict == "pass" for check in checks)) > _MOST_PASSES:
        yield Paragraph(f"{passes} checks pass.")
        checks = [check for check in checks if check.verdict != "pass"]
    for check in checks:
        yield Entry(f"{check.name}:", check.verdict, check.reason, _COLOURS[check.verdict])
    yield from (Paragraph(f"\n{line}", "yellow") for line in verdict_lines(judgement))
    if judgement.comparison:
        yield from _changes(judgement.comparison)
        yield from _flips(judgement.comparison, 5)


def _changes(comparison: Comparison) -> Iterator[Section]:
    shown = changes = comparison.changes
    yield Paragraph("\nWhat differs" if changes else "\nThe two runs have the same settings.", "bold")
    if any(change.name == "agent.kind" for change in changes):  # Then nearly every setting differs.
        shown = [change for change in changes if change.meaning == "corpus" or change.name == "agent.kind"]
    for change in shown:
        yield Paragraph(f"{MEANING_NAMES[change.meaning]}: {change}", indented=True)
    if len(shown) < len(changes):
        yield Paragraph(f"  Other differences: {len(changes) - len(shown):,}. --json lists them.", "dim")
    for side, paths in (("before", comparison.only_before), ("after", comparison.only_after)):
        if paths:
            yield Paragraph(f"Measured only {side}, and so not compared: {', '.join(paths)}")


def _path_table(comparison: Comparison, path: str) -> Table:
    def row(name: str, changes: dict[str, Difference], style: str = "") -> Row:
        change = changes[path]
        colour = "red" if change.high < 0 else "green" if change.low > 0 else ""
        return Row(name, change_cells(change), style=f"{style} {colour}")

    def moved(changes: dict[str, Difference]) -> float:
        return abs(changes[path].difference) * changes[path].n

    cells = breakdown_rows(breakdowns(comparison), row, lambda changes: path in changes, moved)
    return Table(
        f"{measure_name(path)}, paired and clustered by {'task' if path == TASKS else 'session'}",
        ["n", "before", "after", "points", "95% interval"],
        [row("overall", comparison.paths, "bold"), *cells],
        [f"Cause: {comparison.cause[path]}."] if path in comparison.cause else [],
    )


def _flips(comparison: Comparison, most: int) -> Iterator[Section]:
    for title, flips in (("Lost", comparison.lost), ("Gained", comparison.gained)):
        yield Paragraph(f"\n{title}: {len(flips):,}", "bold")
        for flip in flips[:most]:
            yield Paragraph(f"{flip.path} {flip.target}: {flip.description[:100]}", indented=True)
        if len(flips) > most:
            yield Paragraph(f"  {len(flips) - most:,} more are in --json and in the report.", "dim")
