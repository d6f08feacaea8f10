"""Check the options that the API and the commands share."""

from collections.abc import Iterable
from typing import TypeVar

from screengauge.corpus.regions import EDGE_RULES, EdgeRule
from screengauge.errors import UsageError

Name = TypeVar("Name", bound=str)


def within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{option}: expected {least:g} to {most:g}, found {value}")


def some_of(option: str, given: str | Iterable[str], known: tuple[Name, ...]) -> tuple[Name, ...]:
    named = {name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)} - {""}
    if not named or not named.issubset(known):
        raise UsageError(f"{option}: expected some of {','.join(known)}, found {given!r}")
    return tuple(name for name in known if name in named)


def edge_rule(given: str) -> EdgeRule:
    for rule in EDGE_RULES:
        if rule == given.lower():
            return rule
    raise UsageError(f"--edges: expected {' or '.join(EDGE_RULES)}, found {given!r}")


def fraction(viable: float) -> float:
    # A bar under 1% is far more likely to be a fraction than to be meant.
    within("--viable, in percent", viable, 1, 100)
    return viable / 100
