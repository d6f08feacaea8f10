"""A finished run, with its statistics."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl
from msgspec import structs

from screengauge.api.options import fraction
from screengauge.errors import UsageError
from screengauge.runs.folder import Run, read_run
from screengauge.runs.header import Header
from screengauge.stats.rates import BREAKDOWNS
from screengauge.suites.grounding.summary import Summary, rate_table, summary_of
from screengauge.suites.perception.summary import PerceptionSummary, as_json_fields


@dataclass(frozen=True)
class Result:
    header: Header
    rows: pl.DataFrame
    summary: Summary | PerceptionSummary

    @property
    def rates(self) -> pl.DataFrame:
        """One row for each path overall, and in each game, scene class and kind."""
        return rate_table(self.summary)

    def to_json(self) -> bytes:
        fields = structs.asdict(self.summary)
        if isinstance(self.summary, Summary):
            fields["better_convention"] = self.header.findings.better_convention
        else:
            fields = as_json_fields(fields.pop("overall")) | fields
            for by in (f"by_{breakdown}" for breakdown in BREAKDOWNS):
                fields[by] = {name: as_json_fields(cell) for name, cell in fields[by].items()}
        return msgspec.json.encode(fields | {"header": self.header})


def open_result(run: str | Path, *, viable: float = 50) -> Result:
    """The result of a finished run folder."""
    finished = read_run(Path(run))
    if finished.header.absolute:
        raise UsageError(
            f"{run} is a {finished.header.suite} run, which has checks and no rates; use open_checks"
        )
    return result_of(finished, fraction(viable))


def result_of(run: Run, viable_rate: float = 0.5) -> Result:
    return Result(run.header, run.rows, summary_of(run, viable_rate))
