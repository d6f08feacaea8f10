"""Write a recording while an agent works. The tick hands things over, and a thread stores them."""

import atexit
import hashlib
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screengauge.errors import RecordingError
from screengauge.images import encode
from screengauge.protocol import Declaration, Frame, Perception
from screengauge.sessions.schema import FORMAT_VERSION, SESSION, End, GameState, Start, Tick, Truth
from screengauge.structs import ValidationError, from_json, to_json
from screengauge.turns import Action, Decision, Turn, Verification

Encode = Callable[[Frame], tuple[str, bytes]]
"""A function that gives a suffix, and the content of a lossless file."""

_MOST_WAITING_BYTES = 512 * 2**20
_END_BYTES = 100
_POLL_S = 0.01
"""The thread polls, since waking it would cost the tick more than all else that it does."""


class _PendingTick(NamedTuple):
    line: bytes
    frames: tuple[Frame, ...]
    pixel_bytes: int


def _png(frame: Frame) -> tuple[str, bytes]:
    return ".png", encode(frame, "png")


class Recorder:
    """A recording that is being written. Use it in a ``with``, and call ``turn`` and ``add`` for each tick.

    Args:
        folder: Where it goes, which must be new or empty.
        goal: What the agent's ``begin`` was told to do.
        seed: The seed that ``begin`` was given.
        declared: The agent's declaration, by which a replay knows a change of runtime.
        game: The game's name.
        agent: The agent's settings. Credentials among them are hidden.
        quota_mb: The size at which the recording ends, with a warning.
        encoder: What makes a frame's file. The default is PNG.
    """

    def __init__(
        self,
        folder: str | Path,
        goal: str,
        seed: int,
        declared: Declaration | None = None,
        *,
        game: str = "",
        agent: Mapping[str, Any] | None = None,
        quota_mb: float = 2000,
        encoder: Encode = _png,
    ) -> None:
        self.folder, self._encode = Path(folder).absolute(), encoder
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        start = to_json(
            Start(FORMAT_VERSION, goal, seed, game=game, started_at=now).of_agent(declared, agent or {})
        )
        _check(start, Start)
        require_unused(self.folder)
        (self.folder / "frames").mkdir(parents=True)
        self._stream = (self.folder / SESSION).open("xb", buffering=0)
        self._stream.write(start + b"\n")
        self._room = quota_mb * 1e6 - len(start) - _END_BYTES
        self._began_s, self._ticks = time.perf_counter(), 0
        self._verifications: tuple[Verification, ...] = ()
        self._waiting: deque[_PendingTick] = deque()
        self._queued_bytes = self._stored_bytes = 0
        self._names: dict[str, str] = {}
        self._file_digests: dict[str, str] = {}
        self._fault: Exception | None = None
        self._closing, self._warned = threading.Event(), False
        self.full = False
        """Whether the quota was reached. Later ticks are not recorded."""
        self._thread = threading.Thread(target=self._store_all, daemon=True)
        self._thread.start()
        atexit.register(self.close, "exit")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, exception: type[BaseException] | None, *details: object) -> None:
        self.close(exception.__name__ if exception else "closed")

    def turn(self, frame: Frame, observation: Perception, *other_frames: Frame) -> Turn:
        """Begin a tick, and give its ``Turn`` for the agent's ``act``.

        ``observation`` is what was perceived in ``frame``, and in any ``other_frames``.
        """
        frames = [_snapshot(each) for each in (frame, *other_frames)]
        time_s = round(time.perf_counter() - self._began_s, 3)
        return Turn(self._ticks, time_s, frames, observation, self._verifications)

    def add(
        self,
        turn: Turn,
        decision: Decision,
        verifications: Sequence[Verification] = (),
        *,
        received: Sequence[Action] | None = None,
        game: GameState | None = None,
        truth: Truth | None = None,
    ) -> None:
        """End the tick, once its actions are verified. It waits only when the disk is far behind.

        Args:
            turn: What ``turn`` returned.
            decision: What ``act`` returned.
            verifications: For each action, "confirmed", "refuted" or "inconclusive".
            received: The input that an independent observer saw arrive.
            game: The game's state after the actions: "running", "ended", "crashed" or "hung".
            truth: What was really so, for blame.
        """
        if self._closing.is_set() or turn.tick != self._ticks:
            raise RecordingError("add takes each turn once, in order, before the recorder is closed")
        if len(verifications) != len(decision.actions):
            raise RecordingError(f"{len(decision.actions)} actions have {len(verifications)} verifications")
        self._ticks, self._verifications = self._ticks + 1, tuple(verifications)
        while self._queued_bytes - self._stored_bytes > _MOST_WAITING_BYTES and self._thread.is_alive():
            time.sleep(_POLL_S)
        self._report()
        if self.full:
            return
        tick = Tick(
            turn.tick,
            turn.time_s,
            (),
            turn.observation,
            tuple(turn.calls),
            decision.step,
            decision.actions,
            decision.done,
            self._verifications,
            None if received is None else tuple(received),
            game,
            truth,
        )
        size = sum(frame.pixels.nbytes for frame in turn.frames)
        self._waiting.append(_PendingTick(to_json(tick), turn.frames, size))
        self._queued_bytes += size

    def close(self, why: str = "closed") -> None:
        """End the recording with the reason ``why``, and wait until every tick is on disk."""
        if self._closing.is_set():
            return
        time_s = round(time.perf_counter() - self._began_s, 3)
        self._closing.set()
        atexit.unregister(self.close)
        self._thread.join()
        with self._stream:
            if not (self.full or self._fault):
                self._stream.write(to_json(End(why, time_s)) + b"\n")
        self._report()

    def file_of(self, frame: Frame) -> str | None:
        """Give the name under which a closed recording holds this picture, if it does."""
        return None if self.full else self._names.get(frame.digest)

    def _report(self) -> None:
        if isinstance(self._fault, RecordingError):
            raise self._fault
        if self._fault:
            raise RecordingError(f"cannot write to {self.folder}: {self._fault}") from self._fault
        if self.full and not self._warned:
            self._warned = True
            warnings.warn(f"{self.folder} has reached its quota, and ends here", stacklevel=3)

    def _store_all(self) -> None:
        try:
            while not self.full and (not self._closing.wait(_POLL_S) or self._waiting):
                while self._waiting and not self.full:
                    self._store(pending := self._waiting.popleft())
                    self._stored_bytes += pending.pixel_bytes
        except Exception as fault:
            self._fault = fault
        self._waiting.clear()

    def _store(self, pending: _PendingTick) -> None:
        """Write a tick's new frames and then its line, so that a whole line is a whole tick."""
        _check(pending.line, Tick)
        files = {}
        for frame in pending.frames:
            if frame.digest not in self._names:
                suffix, data = self._encode(frame)
                files[self._names.setdefault(frame.digest, f"frames/{len(self._names):06}{suffix}")] = data
                self._file_digests[frame.digest] = hashlib.sha256(data).hexdigest()
        names = to_json([self._names[frame.digest] for frame in pending.frames])
        sha256 = to_json(self._file_digests[pending.frames[0].digest])
        line = b'%b,"frames":%b,"sha256":%b}\n' % (pending.line[:-1], names, sha256)
        self._room -= len(line) + sum(map(len, files.values()))
        if self._room < 0:
            line, files = to_json(End("quota", from_json(pending.line)["time_s"])) + b"\n", {}
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        if self._stream.write(line) < len(line):
            raise OSError("the disk is full")
        self.full = self._room < 0


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RecordingError(
            f"{folder} is not empty, and a recording is never overwritten; name a new folder"
        )


def _check(line: bytes, kind: type[Start] | type[Tick]) -> None:
    """Refuse a line that would not open, since a struct's constructor checks nothing."""
    try:
        from_json(line, type=kind)
    except ValidationError as error:
        raise RecordingError(f"this cannot be recorded: {error}") from error


def _snapshot(frame: Frame) -> Frame:
    """Give the frame with pixels that cannot change. A view may be of a buffer that is used again."""
    pixels: NDArray[np.uint8] = frame.pixels
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise RecordingError(
            f"a frame is height x width x RGB in uint8, not {pixels.shape} in {pixels.dtype}"
        )
    if not (pixels.flags.owndata or isinstance(pixels.base, bytes)):
        frame = Frame(pixels := pixels.copy())
    pixels.flags.writeable = False
    return frame
