"""Split a corpus by session and time. At random, neighbouring frames would fall on both sides."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from screengauge.corpus.editing import Line, editing
from screengauge.errors import InputError, UsageError

SET_ASIDE = "duplicate"
"""The split of a frame that would leak from one split to another."""


def parse_shares(text: str) -> dict[str, float]:
    try:
        shares = {name.strip(): float(share) for name, share in (part.split("=") for part in text.split(","))}
    except ValueError:
        shares = {}
    sound = all(name and name.casefold() != SET_ASIDE and 0 < share < 1e9 for name, share in shares.items())
    if not sound or not 2 <= len({name.casefold() for name in shares}) == text.count(",") + 1:
        raise UsageError(
            f"--shares: expected two or more names with shares, such as tuning=70,test=30; found {text!r}"
        )
    return shares


def split_corpus(
    file: Path, shares: Mapping[str, float], groups: Mapping[str, str], replace: bool
) -> Counter[str]:
    """Give every frame a split, and return how many each has.

    Within each game, the earliest sessions go to the first. ``groups`` names each frame's group of
    near-duplicates, which stays in the earliest split that has any of it.
    """
    with editing(file) as lines:
        if not replace and any(line.provenance.split for line in lines):
            raise UsageError(
                f"{file} already has splits, on which results may rest; --replace makes new ones"
            )
        sessions: dict[str, list[Line]] = defaultdict(list)
        for line in sorted(lines, key=lambda line: _time(file, line)):
            sessions[line.labels.session].append(line)
        games: dict[str, list[list[Line]]] = defaultdict(list)
        for session in sessions.values():
            games[session[0].labels.game].append(session)
        # Games with too few sessions for every split are dealt out together.
        few = [session for session in sessions.values() if len(games[session[0].labels.game]) < len(shares)]
        for group in [few, *(each for each in games.values() if len(each) >= len(shares))]:
            for session, name in zip(group, _dealt(list(map(len, group)), shares), strict=True):
                for line in session:
                    line.fields["split"] = name
        homes: dict[str, str] = {}
        for line in sorted(lines, key=lambda line: list(shares).index(line.fields["split"])):
            picture = groups.get(line.labels.id, line.labels.id)
            if homes.setdefault(picture, line.fields["split"]) != line.fields["split"]:
                line.fields["split"] = SET_ASIDE
        counts = Counter(line.fields["split"] for line in lines)
        if empty := [name for name in shares if not counts[name]]:
            cause = f"{file} has too few distinct sessions ({len(sessions)}) to give {empty[0]} any"
            if counts[SET_ASIDE]:
                cause += (
                    f", once frames that nearly repeat an earlier split are set aside ({counts[SET_ASIDE]:,})"
                )
            raise InputError(f"{cause}; capture more")
    return counts


def _dealt(sizes: Sequence[int], shares: Mapping[str, float]) -> list[str]:
    """Each cut is as near its share of the frames as whole sessions allow, leaving one for each split."""
    ends, names = [0, *accumulate(sizes)], list[str]()
    for later, (name, share) in zip(
        range(len(shares) - 1, -1, -1), zip(shares, accumulate(shares.values()), strict=True), strict=True
    ):
        wanted, least = share / sum(shares.values()) * ends[-1], min(len(names) + 1, len(sizes))
        cuts = range(least, max(len(sizes) - later, least) + 1)
        names += [name] * (min((abs(ends[cut] - wanted), cut) for cut in cuts)[1] - len(names))
    return names


def _time(file: Path, line: Line) -> datetime:
    """Frames with none keep their order, before the rest."""
    try:
        time = datetime.fromisoformat(line.provenance.captured_at or "1970-01-01")
    except ValueError as error:
        raise InputError(f"{file}:{line.number}: captured_at: {error}") from error
    return time if time.tzinfo else time.replace(tzinfo=UTC)
