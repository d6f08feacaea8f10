"""The sections of a blame: its histogram, and its first failures."""

from collections.abc import Iterator

from screengauge.reports.plain import with_spaces
from screengauge.reports.sections import Paragraph, Row, Section, Table
from screengauge.reports.wording import aligned_percent, count
from screengauge.stats.blame import Blame

_BAR, _MOST_FAILURES = 30, 10
_VERDICTS = {
    "failure": "failed",
    "success": "succeeded",
    "error": "with no verdict",
    "unchecked": "with no check",
}


def blame_lines(blame: Blame) -> Iterator[str]:
    episodes = sum(blame.episodes.values())
    noun = "episode" if episodes == blame.sessions else "session"
    yield f"{count(len(blame.failures), 'failure')} in {count(blame.sessions, noun)}"
    if episodes:
        verdicts = (
            f"{blame.episodes[key]:,} {words}" for key, words in _VERDICTS.items() if key in blame.episodes
        )
        yield f"Episodes: {', '.join(verdicts)}."
    if episodes < blame.sessions:
        yield f"What was right is known at {blame.labelled_ticks:,} of {count(blame.ticks, 'tick')}."
        if blame.labelled_ticks < blame.ticks:
            yield "At the others, a wrong action that the game answered goes unseen."


def next_steps(blame: Blame) -> Iterator[Section]:
    if blame.add_failures:
        yield Paragraph("To have the gate guard the grounding failures, make them targets:")
        yield Paragraph(blame.add_failures)


def blame_sections(blame: Blame) -> Iterator[Section]:
    title, *notes = blame_lines(blame)
    yield Paragraph(title, "bold")
    yield from map(Paragraph, notes)
    if blame.failures:
        rows = []
        for cause, share in sorted(blame.causes.items(), key=lambda item: -item[1].count):
            bar = ("#" * round(_BAR * share.rate)).ljust(_BAR, ".")
            rows.append(Row(cause, [f"{share.count:,}", aligned_percent(share), bar]))
        yield Table("Causes (95% interval, clustered by session)", ["n", "share, %", ""], rows, [""])
    for failure in blame.failures[:_MOST_FAILURES]:
        yield Paragraph(f"{failure.session}, tick {failure.tick}: {failure.cause}")
        yield Paragraph(with_spaces(failure.evidence)[:400], indented=True)
    if (more := len(blame.failures) - _MOST_FAILURES) > 0:
        yield Paragraph(f"{more:,} more are in the page and in --json.", "dim")
