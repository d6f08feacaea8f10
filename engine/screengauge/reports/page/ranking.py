"""The cells of each breakdown, the worst first, so that a table that is cut short keeps what matters."""

from collections.abc import Collection
from statistics import fmean

from screengauge.gating.judgement import Judgement
from screengauge.reports.wording import LOWER_IS_BETTER
from screengauge.stats.dimensions import breakdowns, noun_of
from screengauge.stats.tables import Cell

Rates = dict[str, dict[str, Cell]]
"""By breakdown, name and path. The whole run's are under "overall" twice."""


class Ranking:
    """An order of a breakdown's names: those that failed a check, then by drop, then by rate."""

    def __init__(self, rates: Rates, judgement: Judgement | None) -> None:
        self._rates = rates
        comparison = judgement.comparison if judgement else None
        self._changes = breakdowns(comparison) if comparison else {}
        failures = {check.name for check in judgement.checks if check.verdict == "fail"} if judgement else ()
        self.failed = {
            (path, by, name)
            for by, changes in self._changes.items()
            for name, paths in changes.items()
            for path in paths
            if f"{path}, {noun_of(by)} {name}" in failures
        }
        """The path, breakdown and name of each cell on which a check failed."""
        self.failed_paths = {path for path, _, _ in self.failed} | {
            path for path in rates["overall"]["overall"] if path in failures
        }

    def failed_names(self, by: str) -> set[str]:
        return {name for _, breakdown, name in self.failed if breakdown == by}

    def worst_first(self, by: str, involved: Collection[str] = ()) -> list[str]:
        """Order a breakdown's names. Those ``involved`` in another's failure come next after its own."""
        failed = self.failed_names(by)
        return sorted(
            self._rates[by],
            key=lambda name: (name not in failed, name not in involved, *self._standing(by, name)),
        )

    def lowest_first(self, by: str, names: Collection[str]) -> list[str]:
        """Order some of a breakdown's names for a table of rates: those that failed a check, then by rate."""
        failed = self.failed_names(by)
        return sorted(names, key=lambda name: (name not in failed, *self._standing(by, name)[1:]))

    def left_out(self, by: str, shown: Collection[str]) -> list[str]:
        """Say what a table of these names lacks, if anything."""
        if not (rest := len(self._rates[by]) - len(shown)):
            return []
        words = f"By {noun_of(by)}, the worst {len(shown)} are shown and {rest:,} left out"
        if failed := self.failed_names(by) - set(shown):
            words += f", of which {len(failed):,} also failed a check"
        return [f"{words}."]

    def _standing(self, by: str, name: str) -> tuple[float, float, int]:
        """Find its worst change, its mean rate against the whole run's, and its size negated."""
        cells, overall = self._rates[by][name], self._rates["overall"]["overall"]
        changes = [change.difference for change in self._changes.get(by, {}).get(name, {}).values()]
        gaps = [cell.rate - overall[path].rate for path, cell in cells.items() if path not in LOWER_IS_BETTER]
        return min([0, *changes]), fmean(gaps or [0]), -max((cell.n for cell in cells.values()), default=0)
