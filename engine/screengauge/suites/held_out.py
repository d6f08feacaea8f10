"""A held-out corpus is for final figures. Every use is logged, so that all can see how many there were."""

from datetime import UTC, datetime
from pathlib import Path

from screengauge.corpus.editing import encoded, labels_file
from screengauge.corpus.labels import read_manifest
from screengauge.corpus.schema import FINAL_LOG
from screengauge.errors import UsageError
from screengauge.options import Location
from screengauge.results import Result, RunResult
from screengauge.suites.options import Policy


class FinalLog:
    """One run's lines in a held-out corpus's log."""

    def __init__(self, file: Path, suite: str) -> None:
        self._file, self._suite, self._started = file, suite, False
        file.touch()  # One that cannot be written stops the run now.

    def start(self) -> None:
        """Note the first rows, since a run that is cut off leaves those."""
        if not self._started:
            self._started = True
            self._add(event="start")

    def finish(self, result: RunResult) -> None:
        assert isinstance(result, Result)
        self.start()
        header, overall = result.header, result.rates.filter(by="overall").drop("by", "name").iter_rows()
        self._add(
            event="result",
            commit=header.commit,
            split=header.split,
            **({"shard": str(header.shard)} if header.shard else {}),
            corpus_digest=header.corpus_digest[:16],
            agent={name: header.agent[name] for name in ("kind", "model", "factory") if name in header.agent},
            rates={
                path: {"hits": hits, "n": n, "low": round(low, 4), "high": round(high, 4)}
                for path, n, hits, _, low, high in overall
            },
        )

    def _add(self, **fields: object) -> None:
        with self._file.open("ab") as stream:
            stream.write(
                encoded({"at": datetime.now(UTC).replace(microsecond=0), "suite": self._suite} | fields)
            )


def is_held_out(corpus: Location) -> bool:
    return read_manifest(labels_file(Path(corpus))).held_out


def final_log(options: Policy) -> FinalLog | None:
    """Open the log if the run uses a held-out corpus, which it may only with ``final``."""
    if (use := options.held_out_use()) is None or not is_held_out(use[0]):
        return None
    corpus, final = use
    file = labels_file(Path(corpus)).with_name(FINAL_LOG)
    if not final:
        raise UsageError(
            f"{corpus} is held out, and is never for tuning; --final runs it, and adds to {file}"
        )
    return FinalLog(file, options.suite)
