"""Check the options that the API and the commands share."""

from collections.abc import Iterable

from screengauge.contract import PATHS, GroundingPath
from screengauge.corpus.regions import EDGE_RULES, EdgeRule
from screengauge.errors import UsageError


def within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{option}: expected {least:g} to {most:g}, found {value}")


def grounding_paths(given: str | Iterable[str]) -> tuple[GroundingPath, ...]:
    named = {name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)} - {""}
    if not named or not named.issubset(PATHS):
        raise UsageError(f"--paths: expected some of {','.join(PATHS)}, found {given!r}")
    return tuple(path for path in PATHS if path in named)


def edge_rule(given: str) -> EdgeRule:
    for rule in EDGE_RULES:
        if rule == given.lower():
            return rule
    raise UsageError(f"--edges: expected {' or '.join(EDGE_RULES)}, found {given!r}")


def fraction(viable: float) -> float:
    # A bar under 1% is far more likely to be a fraction than to be meant.
    within("--viable, in percent", viable, 1, 100)
    return viable / 100
