"""Measure each combination of an agent's settings, in rounds, and drop those that have clearly lost."""

import copy
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from screengauge.agents.agent_file import AgentFields, agent_fields, read_agent
from screengauge.errors import NoVerdictError, UsageError, WorkerError
from screengauge.gating.sides import open_side
from screengauge.gating.standings import Entry, contests, leader
from screengauge.options import Notify
from screengauge.redaction import without_secrets
from screengauge.runner import run_suite
from screengauge.runs.baseline import Side
from screengauge.runs.cost import dollars_spent, with_probes
from screengauge.runs.folder import is_run_folder, read_header, stored_rows
from screengauge.runs.rows import ROW
from screengauge.stats.drops import Drop
from screengauge.stats.intervals import TAIL
from screengauge.stats.sign_flip import is_clearly_negative
from screengauge.store import Store, key_of
from screengauge.suites.inputs import checked_corpus
from screengauge.suites.options import FrameOptions

MOST_CANDIDATES = 256
_SHARES = (0.15, 0.4, None)
"""How much of the corpus has been asked after each round. Each round starts every agent afresh."""
_SPENT = (
    "the sweep stopped at the limit of --max-dollars; repeat it with a higher one, and --resume, to go on"
)


@dataclass
class Candidate:
    """One combination of settings, and its run so far."""

    settings: dict[str, Any]
    agent: AgentFields
    folder: Path
    side: Side | None = None
    dollars: float = 0
    """What its run has cost so far."""


def candidates_of(
    options: FrameOptions, vary: Iterable[str] | Mapping[str, Iterable[Any]]
) -> list[Candidate]:
    """Make an agent of each combination, and check them all before any is called."""
    assert options.out is not None
    values = {key: list(each) for key, each in vary.items()} if isinstance(vary, Mapping) else _parse(vary)
    if not 2 <= (total := prod(map(len, values.values()))) <= MOST_CANDIDATES:
        raise UsageError(f"--vary: expected 2 to {MOST_CANDIDATES} combinations, found {total:,}")
    base, candidates = agent_fields(options.agent), []
    for combination in product(*values.values()):
        settings, agent = dict(zip(values, combination, strict=True)), copy.copy(base)
        shown = without_secrets(settings)
        words = " ".join(f"{key}={value}" for key, value in shown.items())
        agent.name = f"{base.name} with {words}"
        for key, value in settings.items():
            _set(agent, key.split("."), value)
        read_agent(agent)
        readable = re.sub(r"[^A-Za-z0-9.=]+", "-", words)[:60].strip("-.")
        candidates.append(
            Candidate(shown, agent, Path(options.out) / f"{readable}-{key_of(repr(settings))[:6]}")
        )
    if len({candidate.folder for candidate in candidates}) < total:
        raise UsageError("--vary: a value is given twice")
    return candidates


def run_candidates(options: FrameOptions, candidates: Sequence[Candidate], drop: bool) -> list[Side]:
    """Run each candidate in a folder of its own. ``options`` are those of every run."""
    assert options.out is not None
    if (out := Path(options.out)).is_file() or is_run_folder(out):
        raise UsageError(f"--out: expected a folder for the sweep's runs, and {out} is a file or one run")
    options.checked = checked_corpus(
        options.corpus, options.say, options.progress, options.split, options.final
    )
    if options.max_dollars is not None and not options.replace:
        for candidate in candidates:
            candidate.dollars = _dollars_in(candidate.folder)
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        _share_perception(options, candidates, Store(Path(scratch)))
        running = list(candidates)
        for share in _SHARES if drop else (None,):
            for candidate in running:
                _advance(candidate, candidates, options, share)
            if share is not None:
                running = _without_losers(running, len(candidates), options.say)
    return [candidate.side for candidate in candidates if candidate.side]


def _advance(
    candidate: Candidate, candidates: Sequence[Candidate], shared: FrameOptions, share: float | None
) -> None:
    """Go on with a candidate's run until ``share`` of the targets has been asked, or with ``None`` all."""
    options = copy.copy(shared)
    options.agent, options.out, options.share = candidate.agent, candidate.folder, share
    options.say = lambda message: None
    options.progress = lambda activity: shared.progress(candidate.folder.name)
    if candidate.side:
        options.resume, options.replace = True, False
    if shared.max_dollars is not None:
        spent = sum(each.dollars for each in candidates if each is not candidate)
        if (left := shared.max_dollars - spent) <= 0:
            raise NoVerdictError(_SPENT)
        options.max_dollars = left
    try:
        stop = run_suite(options).header.findings.stopped
    except WorkerError as error:
        raise WorkerError(f"{candidate.agent.name}: {error}") from error
    if stop and stop.reason == "dollars":
        raise NoVerdictError(_SPENT)
    candidate.side, candidate.dollars = open_side(candidate.folder), _dollars_in(candidate.folder)


def _dollars_in(folder: Path) -> float:
    """Add up what the run in a folder has cost, even if it was interrupted."""
    if not is_run_folder(folder):
        return 0
    rows = pl.concat([ROW.to_frame(), *stored_rows(folder)])
    return with_probes(dollars_spent(rows), read_header(folder)) or 0


def _without_losers(running: list[Candidate], total: int, say: Notify) -> list[Candidate]:
    """Drop each candidate that is clearly behind the leader on every one of its paths."""
    groups = contests([candidate.side for candidate in running if candidate.side])
    # The true best could be dropped for any rival's path, in any round but the last.
    tail = 2 * TAIL / ((total - 1) * len(groups[0]) / len(running) * (len(_SHARES) - 1))
    alive = {
        entry.side.name
        for entries in groups
        for entry in entries
        if not _is_behind(entry, leader(entries), tail)
    }
    for candidate in running:
        if str(candidate.folder) not in alive:
            say(f"Dropped {candidate.folder.name}, which has clearly lost.")
    return [candidate for candidate in running if str(candidate.folder) in alive]


def _is_behind(entry: Entry, ahead: Entry, tail: float) -> bool:
    pairs = entry.paired_with(ahead)
    # A row that failed says nothing of its candidate, and is asked again in the next round.
    failed = entry.side.outcomes.filter(path=entry.path, outcome="error")["unit"].implode()
    answered = pairs.filter(~pairs["unit"].is_in(failed)).with_columns(
        even_before="right_before", even_after="right_after", errors_before=0.0
    )
    return is_clearly_negative(Drop.of(answered, rate=ahead.rate).by_frame, tail)


def _share_perception(options: FrameOptions, candidates: Sequence[Candidate], store: Store) -> None:
    """Have a perception that the cache would not keep kept in ``store``, for as long as the sweep lasts."""
    for candidate in candidates:
        if (perceiver := read_agent(candidate.agent).perceiver) and not perceiver.cache:
            _set(candidate.agent, ["perception", "cache"], True)
            options.store = store
    if not options.cache:
        options.store = store


def _parse(vary: Iterable[str]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for text in [vary] if isinstance(vary, str) else vary:
        key, _, listed = (part.strip() for part in text.partition("="))
        if not key or not listed or key in values:
            raise UsageError(f"--vary: expected KEY=A,B,C, once for each key, found {text!r}")
        whole = _toml_value(f"[{listed}]")
        values[key] = (
            whole if isinstance(whole, list) else [_toml_value(each.strip()) for each in listed.split(",")]
        )
    return values


def _toml_value(text: str) -> Any:
    """Read a value as an agent file would. What is not TOML is text."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return text


def _set(table: dict[str, Any], keys: Sequence[str], value: object) -> None:
    """Set a dotted key, in copies of the tables on its way."""
    if len(keys) == 1:
        table[keys[0]] = value
        return
    if not isinstance(inner := table.get(keys[0], {}), Mapping):
        raise UsageError(f"--vary: {keys[0]} is not a table, so it has no {keys[1]}")
    table[keys[0]] = dict(inner)
    _set(table[keys[0]], keys[1:], value)
