"""Share a run's frames or tasks out among shards."""

import re
from collections.abc import Sequence
from typing import TypeVar

from screengauge.errors import UsageError
from screengauge.runs.header import Shard

T = TypeVar("T")


def parse_shard(given: str | None) -> tuple[int, int] | None:
    """Read ``--shard`` as a number, from 1, and how many there are."""
    if given is None:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", given)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard: expected I/N with I from 1 to N, such as 1/4, found {given!r}")
    return int(found[1]), int(found[2])


def dealt(members: Sequence[T], shard: tuple[int, int] | None, nouns: str) -> Sequence[T]:
    """Give the members that fall to a shard when they are dealt out in their order."""
    number, count = shard or (1, 1)
    if count > len(members):
        raise UsageError(f"--shard: {len(members)} {nouns} cannot fill {count} shards; use fewer")
    return members[number - 1 :: count]


def shard_advice(shard: Shard) -> str:
    return f"These rates are of shard {shard} alone. Join all: screengauge merge SHARD... --out RUN"
