"""Check the options that the API and the commands share."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from screengauge.corpus.editing import labels_file
from screengauge.corpus.labels import read_manifest
from screengauge.corpus.regions import EDGE_RULES, EdgeRule
from screengauge.errors import UsageError

Name = TypeVar("Name", bound=str)


def within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{option}: expected {least:g} to {most:g}, found {value}")


def check_timeout(seconds: float) -> None:
    within("--timeout", seconds, 0.001, 86_400)


def check_workers(workers: int | None) -> None:
    if workers is not None:
        within("--workers", workers, 1, 1024)


def one_of(option: str, given: str, known: tuple[Name, ...]) -> Name:
    for name in known:
        if name == given.lower().replace("_", "-"):
            return name
    raise UsageError(f"{option}: expected {', '.join(known[:-1])} or {known[-1]}, found {given!r}")


def some_of(option: str, given: str | Iterable[str], known: tuple[Name, ...]) -> tuple[Name, ...]:
    named = {name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)} - {""}
    if not named or not named.issubset(known):
        raise UsageError(f"{option}: expected some of {','.join(known)}, found {given!r}")
    return tuple(name for name in known if name in named)


def words_of(option: str, command: str | Iterable[str]) -> list[str]:
    """Split as a shell would, though none runs it."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from error
    if not words:
        raise UsageError(f"{option}: expected a command, found nothing")
    return words


def shard_of(given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", given)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard: expected I/N with I from 1 to N, such as 1/4, found {given!r}")
    return int(found[1]), int(found[2])


def edge_rule(given: str | None, corpus: str | Path) -> EdgeRule:
    """The default is the corpus's own."""
    if given is None:
        return read_manifest(labels_file(Path(corpus))).edges
    return one_of("--edges", given, EDGE_RULES)


def fraction(viable: float) -> float:
    # A bar under 1% is far more likely to be a fraction than to be meant.
    within("--viable, in percent", viable, 1, 100)
    return viable / 100
