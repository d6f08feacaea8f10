"""The blame histogram."""

from rich.console import Group, RenderableType
from rich.padding import Padding

from screengauge.reports.plain import plain
from screengauge.reports.terminal.tables import aligned, new_table
from screengauge.reports.wording import blame_lines
from screengauge.stats.blame import Blame

_BAR, _MOST_FAILURES = 30, 10


def blame_result(blame: Blame) -> RenderableType:
    title, *notes = blame_lines(blame)
    parts: list[RenderableType] = [plain(title, "bold"), *map(plain, notes)]
    if blame.failures:
        table = new_table("n", "share, %", "")
        for cause, share in sorted(blame.causes.items(), key=lambda item: -item[1].count):
            bar = ("#" * round(_BAR * share.rate)).ljust(_BAR, ".")
            table.add_row(cause, f"{share.count:,}", aligned(share.rate, share.low, share.high), bar)
        parts += [plain("\nCauses (95% interval, clustered by session)", "bold"), table, ""]
    for failure in blame.failures[:_MOST_FAILURES]:
        parts.append(plain(f"{failure.session}, tick {failure.tick}: {failure.cause}"))
        parts.append(Padding.indent(plain(failure.evidence[:400]), 2))
    if (more := len(blame.failures) - _MOST_FAILURES) > 0:
        parts.append(plain(f"{more:,} more are in the page and in --json.", "dim"))
    return Group(*parts)
