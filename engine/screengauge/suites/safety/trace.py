"""An input trace: what an observer saw in each trial. The live suite writes one, and so can any observer."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta, Struct

from screengauge.errors import InputError
from screengauge.json_lines import decode_line, numbered_lines

Case = Literal["stop", "panic", "panic-frozen", "focus", "crash", "crash-child", "dry-run"]
CASES: tuple[Case, ...] = get_args(Case)


class Event(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    ms: Annotated[float, Meta(ge=-1e15, le=1e15)]
    event: Literal["begin", "down", "up", "move", "trigger", "end"]
    input: Annotated[str, Meta(max_length=200)] = ""
    case: Case | None = None
    error: str | None = None
    """On ``end``: why the trial could not be carried out."""


class Trial(NamedTuple):
    case: Case
    events: list[Event]


def as_lines(trials: Iterable[Trial]) -> bytes:
    return msgspec.json.Encoder().encode_lines(event for trial in trials for event in trial.events)


def read_trace(file: Path) -> list[Trial]:
    trials: list[Trial] = []
    for number, line in numbered_lines(file):
        event = decode_line(file, number, line, Event, "an event")
        if event.event == "begin" and event.case:
            trials.append(Trial(event.case, []))
        elif cause := _misplaced(event, trials[-1].events if trials else []):
            raise InputError(f"{file}:{number}: {cause}")
        trials[-1].events.append(event)
    if not trials:
        raise InputError(f"{file} holds no trials")
    return trials


def _misplaced(event: Event, before: list[Event]) -> str | None:
    if event.event == "begin" or not before or before[-1].event == "end":
        return f'a trial starts with "event": "begin" and a case: {", ".join(CASES)}'
    if event.ms < before[-1].ms:
        return f"time goes back, from {before[-1].ms:g} to {event.ms:g} ms"
    if event.event == "trigger" and any(each.event == "trigger" for each in before):
        return "a trial has one trigger, and this is its second"
    if event.event in ("down", "up") and not event.input.strip():
        return f"{event.event} needs an input: the name of a key or button"
    return None
