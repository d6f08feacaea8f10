"""A held-out corpus is for final figures. Every use is logged, so that all can see how many there were."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from screengauge.api.results import Result
from screengauge.corpus.editing import encoded, labels_file
from screengauge.corpus.labels import read_manifest
from screengauge.corpus.schema import FINAL_LOG
from screengauge.errors import UsageError


def is_held_out(corpus: str | Path) -> bool:
    return read_manifest(labels_file(Path(corpus))).held_out


def guarded(
    corpus: str | Path, final: bool, suite: str, measure: Callable[[Callable[[], None]], Result]
) -> Result:
    """``measure`` is given what to call at its first rows, since a run that is cut off leaves those."""
    if not is_held_out(corpus):
        return measure(lambda: None)
    log = labels_file(Path(corpus)).with_name(FINAL_LOG)
    if not final:
        raise UsageError(f"{corpus} is held out, and is never for tuning; --final runs it, and adds to {log}")

    def add(**fields: object) -> None:
        with log.open("ab") as stream:
            stream.write(encoded({"at": datetime.now(UTC).replace(microsecond=0), "suite": suite} | fields))

    log.touch()  # One that cannot be written stops the run now.
    began = cache(lambda: add(event="start"))
    header = (result := measure(began)).header
    began()
    overall = result.rates.filter(by="overall").drop("by", "name").iter_rows()
    rates = {
        path: {"hits": hits, "n": n, "low": round(low, 4), "high": round(high, 4)}
        for path, n, hits, _, low, high in overall
    }
    agent = {name: header.agent[name] for name in ("kind", "model", "factory") if name in header.agent}
    add(
        event="result",
        commit=header.commit,
        split=header.split,
        **({"shard": str(header.shard)} if header.shard else {}),
        corpus_digest=header.corpus_digest[:16],
        agent=agent,
        rates=rates,
    )
    return result
