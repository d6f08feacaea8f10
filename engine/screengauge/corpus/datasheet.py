"""What a corpus holds, and what is wrong with it. The fields are the keys of ``corpus check --json``."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from screengauge.corpus.editing import Line, read_lines
from screengauge.corpus.labels import Labels
from screengauge.corpus.loading import Corpus
from screengauge.corpus.predictions import for_each_target, read_predictions
from screengauge.corpus.schema import BLIND_LABELS, FINAL_LOG, LabelledFrame
from screengauge.corpus.spelling import unread_fields
from screengauge.corpus.splitting import SET_ASIDE
from screengauge.errors import Problem
from screengauge.geometry import FrameBox, Size

Sort = Literal["unusable", "doubtful box", "unreviewed", "leak", "near-duplicate"]

UNSTATED = "(not stated)"
_SIDES_PX = (0, 12, 24, 48, 96)
_LEAST_SIDE_PX, _MOST_SHARE = 3, 0.9


class CorpusProblem(Struct, frozen=True):
    sort: Sort
    line: int
    text: str


class Game(Struct, frozen=True):
    genre: str
    frames: int
    sessions: int
    targets: int


class Datasheet(Struct, frozen=True):
    frames: int
    sessions: int
    targets: int
    text_lines: int
    exhaustive_frames: int
    games: dict[str, Game]
    counts: dict[str, dict[str, int]]
    blind: tuple[int, int] | None
    """How many targets of a second labelling land in the first's box, and of how many."""
    final_runs: int | None
    notes: tuple[str, ...]
    findings: list[CorpusProblem]


def datasheet(corpus: Corpus, problems: Iterable[Problem]) -> Datasheet:
    labels, lines = corpus.labels, read_lines(corpus.labels.file)
    frames = [line.labels for line in lines]
    targets = [target for frame in frames for target in frame.targets]
    sides = sorted(
        bisect_right(_SIDES_PX, min(b.width, b.height)) for t in targets if t.box for b in [FrameBox(*t.box)]
    )
    counts = {
        "scene classes": Counter(frame.scene_class for frame in frames),
        "resolutions": Counter(str(Size(*frame.size)) for frame in frames),
        "kinds": Counter(target.kind or UNSTATED for target in targets),
        "targets' shorter sides": Counter(map(_size_name, sides)),
    }
    for title in ("split", "captured_by", "labelled_by", "licence"):
        counts[title.replace("_", " ")] = Counter(
            getattr(line.provenance, title) or UNSTATED for line in lines
        )
    if unread := Counter(key for line in lines for *_, key in unread_fields(line.fields, LabelledFrame)):
        counts["other fields"] = unread
    games = defaultdict(list)
    for frame in frames:
        games[frame.game].append(frame)
    duplicates, log = corpus.near_duplicates(), labels.file.with_name(FINAL_LOG)
    findings = [CorpusProblem("unusable", *problem) for problem in sorted(problems)]
    return Datasheet(
        len(frames),
        len({frame.session for frame in frames}),
        len(targets),
        sum(len(frame.texts) for frame in frames),
        sum(frame.exhaustive for frame in frames),
        {
            name: Game(
                labels.manifest.genres.get(name.strip().lower(), UNSTATED),
                len(own),
                len({f.session for f in own}),
                sum(len(f.targets) for f in own),
            )
            for name, own in sorted(games.items())
        },
        {title: dict(each) for title, each in counts.items()},
        None if findings else _blind(labels),
        (log.read_bytes().count(b'"start"') if log.exists() else 0) if labels.manifest.held_out else None,
        labels.manifest.notes,
        [
            *findings,
            *(each for line in lines for each in _of_frame(line)),
            *_near_duplicates(lines, duplicates),
            *_leaks(lines, corpus),
        ],
    )


def _size_name(bucket: int) -> str:
    if bucket <= 1:
        return f"under {_SIDES_PX[1]} px"
    return f"{_SIDES_PX[bucket - 1]} px" + (
        f" to {_SIDES_PX[bucket]}" if bucket < len(_SIDES_PX) else " or more"
    )


def _blind(labels: Labels) -> tuple[int, int] | None:
    if not (file := labels.file.with_name(BLIND_LABELS)).exists():
        return None
    points = for_each_target(read_predictions(file), file, labels).with_row_index().drop_nulls("line")
    return int(labels.regions.hold(points, labels.manifest.edges).sum()), len(points)


def _of_frame(line: Line) -> Iterator[CorpusProblem]:
    frame, size, described = line.labels, Size(*line.labels.size), dict[str, object]()
    if not line.provenance.privacy_reviewed:
        yield CorpusProblem("unreviewed", line.number, f"{frame.id} has not passed its privacy review")
    for target in frame.targets:
        if described.setdefault(target.description.strip().casefold(), target.box) != target.box:
            yield CorpusProblem(
                "doubtful box", line.number, f"{target.id} has the description of a target elsewhere"
            )
        for box in (FrameBox(*each) for each in filter(None, (target.box, *target.boxes))):
            inside = box.clipped(size)
            doubts = {
                "overhangs its frame": inside != box,
                f"is under {_LEAST_SIDE_PX} pixels across": min(box.width, box.height) < _LEAST_SIDE_PX,
                "covers nearly the whole frame": inside.width * inside.height
                > _MOST_SHARE * size.width * size.height,
            }
            for doubt in (text for text, holds in doubts.items() if holds and not inside.empty):
                yield CorpusProblem("doubtful box", line.number, f"{target.id}: its box {doubt}")


def _near_duplicates(lines: list[Line], duplicates: Mapping[str, str]) -> Iterator[CorpusProblem]:
    for line in lines:
        if original := duplicates.get(line.labels.id):
            yield CorpusProblem("near-duplicate", line.number, f"{line.labels.id} nearly repeats {original}")


def _leaks(lines: list[Line], corpus: Corpus) -> Iterator[CorpusProblem]:
    """The frames whose session, or group of near-duplicates, was first seen in another split."""
    splits = {line.number: (line.provenance.split or SET_ASIDE).casefold() for line in lines}
    if len(set(splits.values()) - {SET_ASIDE}) < 2:
        return
    groups, firsts = corpus.near_duplicate_groups(), dict[tuple[str, str], Line]()
    for line in lines:
        if splits[line.number] == SET_ASIDE:
            continue
        frame = line.labels
        links = {
            "shares its session with": frame.session,
            "nearly repeats, itself or through other frames,": groups.get(frame.id, frame.id),
        }
        for link, shared in links.items():
            first = firsts.setdefault((link, shared), line)
            if splits[first.number] != splits[line.number]:
                own, other = (f"{each.labels.id} in {each.provenance.split}" for each in (line, first))
                yield CorpusProblem("leak", line.number, f"{own} {link} {other}")
