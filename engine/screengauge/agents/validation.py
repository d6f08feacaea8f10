"""Check what a user's agent returns, and put it in the engine's own types."""

import math
import numbers
import reprlib
from typing import TypeVar

import msgspec
import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from screengauge.agents.conventions.catalogue import Convention
from screengauge.errors import AgentError, CallError
from screengauge.geometry import FramePoint
from screengauge.json_lines import MAX_LINE_BYTES
from screengauge.phases import HARNESS, phase
from screengauge.protocol import Answer, Choice, Frame, Perception, Usage
from screengauge.turns import Decision

MAX_MARKS = 10_000
MAX_CHARACTERS = 1_000_000

T = TypeVar("T")


def as_answer(value: object, frame: Frame, convention: Convention | None) -> Answer:
    if isinstance(value, str):
        return answer_from_text(value, frame, convention, Usage())
    try:
        if isinstance(value, Answer):
            return checked(value, Answer)
        return Answer(None if value is None else checked(value, FramePoint))
    except ValueError as error:
        return Answer(None, f"not a point: {reprlib.repr(value)} ({error})", unreadable=True)


def answer_from_text(reply: str, frame: Frame, convention: Convention | None, usage: Usage) -> Answer:
    if convention is None:
        raise AgentError(
            f"the agent answered with text ({reprlib.repr(reply)}), and a convention is never guessed; "
            'set one in the agent file, such as convention = "pixels"'
        )
    from screengauge.agents.conventions.reading import read_answer

    return read_answer(_storable(reply), convention, frame.size, frame.size, usage)


def as_choice(value: object) -> Choice:
    if isinstance(value, str):
        from screengauge.agents.conventions.reading import read_choice

        return read_choice(_storable(value), Usage())
    if value is None or (isinstance(value, numbers.Integral) and not isinstance(value, bool)):
        value = Choice(None) if value is None else Choice(int(value), str(value))
    try:
        return checked(value, Choice)
    except ValueError as error:
        return Choice(None, f"not a mark's number: {reprlib.repr(value)} ({error})", unreadable=True)


def as_perception(value: object) -> Perception:
    try:
        perception = checked(value, Perception)
    except ValueError as error:
        raise CallError(f"perceive did not return a Perception: {error}") from error
    if len(perception.marks) > MAX_MARKS:
        raise CallError(f"perceive returned {len(perception.marks):,} marks; the limit is {MAX_MARKS:,}")
    if len({mark.number for mark in perception.marks}) < len(perception.marks):
        raise CallError("perceive gave two marks the same number")
    for mark in perception.marks:
        if mark.box.empty or not all(map(math.isfinite, (*mark.box, *mark.click))):
            raise CallError(
                f"mark {mark.number} has the box {list(mark.box)} and the click point {list(mark.click)}; "
                "a box is [x1, y1, x2, y2] with some area, and all numbers are finite"
            )
    if len(perception.texts) > MAX_MARKS or sum(len(line.text) for line in perception.texts) > MAX_CHARACTERS:
        raise CallError(
            f"perceive returned over {MAX_MARKS:,} lines of text, or {MAX_CHARACTERS:,} characters"
        )
    return perception


def as_decision(value: object) -> Decision:
    try:
        decision = checked(value, Decision)
        # As a recording has it, where a tuple in an action's details is a list.
        return msgspec.json.decode(msgspec.json.encode(decision), type=Decision)
    except (ValueError, TypeError) as error:
        raise CallError(f"act did not return a Decision: {error}") from error


def as_events(value: object, count: int) -> NDArray[np.float64]:
    """Check a transform's answer for ``count`` points. ``None`` in place of a pair is no click."""
    try:
        rows = (
            [(np.nan, np.nan) if row is None else row for row in value] if isinstance(value, list) else value
        )
        events = np.array(rows, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise CallError(f"transform did not return pairs of numbers: {error}") from error
    if events.shape != (count, 2):
        raise CallError(f"transform was given {count} points, and returned the shape {list(events.shape)}")
    return events


def checked(value: object, kind: type[T]) -> T:
    """Convert a value, or raise ``ValueError``. Even a struct needs it: its constructor checks nothing."""
    try:
        with phase(HARNESS):
            return msgspec.convert(_plain(value), kind)
    except msgspec.ValidationError as error:
        raise ValueError(error) from error


def _plain(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        value = structs.asdict(value)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return _storable(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    """Refuse a text that is too long, and escape half a surrogate pair, which Parquet cannot hold."""
    if len(text) > MAX_LINE_BYTES:
        raise CallError(
            f"the agent returned a text of {len(text):,} characters; the limit is {MAX_LINE_BYTES:,}"
        )
    return text.encode(errors="backslashreplace").decode()
