"""Find recordings and open them. One that a crash cut off opens up to its last whole tick."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from screengauge.errors import ImageError, InputError, Problem
from screengauge.images import StoredFrame
from screengauge.json_lines import decode_line, numbered_lines
from screengauge.sessions.schema import (
    EXPECTED,
    FORMAT_VERSION,
    LABELS,
    SESSION,
    End,
    Label,
    Start,
    Tick,
    Truth,
)


class _LineKind(Struct):
    screengauge_session: int | None = None
    end: str | None = None


@dataclass(frozen=True)
class Recording:
    folder: Path
    start: Start
    ticks: list[Tick]
    end: End | None

    @cached_property
    def digest(self) -> str:
        """A digest of what it says, and not of how the JSON was written."""
        return hashlib.sha256(msgspec.json.encode([self.start, self.ticks], order="sorted")).hexdigest()

    @property
    def duration_s(self) -> float:
        return self.end.time_s if self.end else self.ticks[-1].time_s if self.ticks else 0

    def frame_files(self, tick: Tick) -> list[Path]:
        return [file for name in tick.frames if (file := frame_file(self.folder, name))]

    def expected(self) -> "Recording":
        """Return what a replay must give: what was re-recorded, or else what happened."""
        if not (file := self.folder / EXPECTED).exists():
            return self
        again, _ = _read(file)
        if again.start.of != self.digest or again.end is None or len(again.ticks) > len(self.ticks):
            remedy = "delete it, or run: screengauge rerecord"
            raise InputError(f"{file} was not made from this {SESSION}; {remedy}")
        return again

    def truths(self) -> dict[int, Truth]:
        """Return what was right at each tick. A label goes before the game's own state."""
        labels: dict[int, Truth] = {}
        if (file := self.folder / LABELS).exists():
            for number, line in numbered_lines(file):
                label = decode_line(file, number, line, Label, "a label")
                if label.tick in labels or label.tick >= len(self.ticks):
                    cause = "is labelled twice" if label.tick in labels else "is not in the recording"
                    raise InputError(f"{file}:{number}: tick {label.tick} {cause}")
                labels[label.tick] = label
        return {tick.tick: tick.truth for tick in self.ticks if tick.truth} | labels


def read_recordings(location: Path) -> tuple[Path, dict[str, Recording]]:
    """Return the folder that holds the recordings, and each by its name, which is its path from there."""
    root = location.parent if location.is_file() and location.name == SESSION else location
    if not root.is_dir():
        raise InputError(f"{location} is not a folder; a recording is a folder with a {SESSION}")
    if (root / SESSION).exists():
        return root.resolve().parent, {root.resolve().name: read_recording(root)}
    folders = list(_folders(root, set()))
    if not folders:
        raise InputError(f"{location} holds no recording: there is no {SESSION} in it or under it")
    return root.resolve(), {folder.relative_to(root).as_posix(): read_recording(folder) for folder in folders}


def read_recording(folder: Path) -> Recording:
    recording, numbers = _read(file := folder / SESSION)
    ticks = recording.ticks
    # After a loss of power, the last lines may have reached the disk before their frames.
    while recording.end is None and ticks and _damaged(recording.frame_files(ticks[-1])):
        ticks.pop()
    problems: list[Problem] = []
    for number, tick in zip(numbers, ticks, strict=False):
        if len(tick.verifications) != len(tick.actions):
            counts = f"{len(tick.actions)} actions and {len(tick.verifications)} verifications"
            problems.append((number, f"{counts}; each action has one, if only inconclusive"))
        if not tick.frames:
            problems.append((number, "a tick needs frames: the image that perception read"))
        for name in tick.frames:
            if (frame := frame_file(folder, name)) is None:
                problems.append((number, f"the frame {name!r} is not inside the recording's folder"))
            elif not frame.is_file():
                problems.append((number, f"image {frame} does not exist"))
    if problems:
        raise InputError.listing(file, problems)
    return recording


def _folders(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Find recordings, following links, since one that was passed over would count as one that passed."""
    if folder.resolve() not in seen:
        seen.add(folder.resolve())
        if (folder / SESSION).exists():
            yield folder
        for child in sorted(filter(Path.is_dir, folder.iterdir())):
            yield from _folders(child, seen)


def _read(file: Path) -> tuple[Recording, list[int]]:
    """Read a recording's file, and return each tick's line number with it."""
    start: Start | None = None
    end: End | None = None
    ticks: dict[int, Tick] = {}
    for number, line in numbered_lines(file):
        try:
            kind = decode_line(file, number, line, _LineKind, "a line of a recording")
        except InputError:
            if start is None or line.endswith(b"\n"):
                raise
            break
        if start is None:
            if (version := kind.screengauge_session or 0) > FORMAT_VERSION:
                remedy = "upgrade screengauge"
                raise InputError(f"{file}: format {version} is newer than {FORMAT_VERSION}; {remedy}")
            start = decode_line(file, number, line, Start, "a recording's first line")
        elif end is not None:
            raise InputError(f"{file}:{number}: the recording has ended, and goes on")
        elif kind.end is not None:
            end = decode_line(file, number, line, End, "a recording's last line")
        elif (tick := decode_line(file, number, line, Tick, "a tick")).tick != len(ticks):
            raise InputError(f"{file}:{number}: expected tick {len(ticks)}, found {tick.tick}")
        else:
            ticks[number] = tick
    if start is None:
        raise InputError(f"{file} is empty")
    return Recording(file.parent, start, list(ticks.values()), end), list(ticks)


def frame_file(folder: Path, name: str) -> Path | None:
    """Return a frame's path, or ``None`` outside the folder, since a report would show that file."""
    file = folder / name.replace("\\", "/")
    return file if "\0" not in name and file.resolve().is_relative_to(folder.resolve()) else None


def _damaged(files: list[Path]) -> bool:
    try:
        for file in filter(Path.exists, files):
            StoredFrame(file).verify()
    except ImageError:
        return True
    return False


def describe_actions(tick: Tick) -> str:
    words = [*map(str, tick.actions), "done"] if tick.done else map(str, tick.actions)
    return "; ".join(words) or "nothing"
