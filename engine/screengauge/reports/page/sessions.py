"""Sessions to step through, for a replay's page and for the blame page, within a size that opens quickly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from markupsafe import Markup

from screengauge.apps.snapshot import Control
from screengauge.geometry import FrameBox
from screengauge.reports.blame import blame_lines
from screengauge.reports.page.originals import Original
from screengauge.reports.page.pictures import pictures
from screengauge.reports.page.templates import render, script_data
from screengauge.sessions.reading import Recording, describe_actions, frame_file
from screengauge.sessions.schema import Tick, Truth
from screengauge.stats.blame import Blame
from screengauge.stats.blame_rules import Failure
from screengauge.turns import Action

_TICK_BYTES, _PICTURE_BYTES = 6_000_000, 13_000_000
_LONGEST_TEXT, _MOST_FAILURES = 20_000, 300

Stage = tuple[str, str, str]
"""A title, its text, and how to show it."""


class PlayerData(NamedTuple):
    data: Markup
    legend: dict[str, str]
    notes: list[str]


class TickView(NamedTuple):
    marks: list[tuple[float, ...]]
    boxes: list[Sequence[float]]
    points: list[tuple[str, float, float]]
    stages: list[Stage]


class SessionView(NamedTuple):
    name: str
    goal: str
    folder: Path
    ticks: Sequence[Tick]
    deeds: list[tuple[int, str, str]]
    notable: list[int]
    """The ticks that the reader comes for."""
    shown: Callable[[Tick], TickView]
    fate: str = ""


def blame_page(blame: Blame, recordings: Mapping[str, Recording]) -> str:
    if blame.episodes and blame.failures:  # The room is better spent on those that failed.
        recordings = {failure.session: recordings[failure.session] for failure in blame.failures}
    failed: dict[str, dict[int, Failure]] = {name: {} for name in recordings}
    for failure in blame.failures:
        failed[failure.session] |= dict.fromkeys(range(failure.tick, failure.last_tick + 1), failure)
    sessions = [
        SessionView(
            name,
            each.start.goal,
            each.folder,
            each.ticks,
            [
                (tick.tick, "!" if tick.tick in failed[name] else " ", describe_actions(tick))
                for tick in each.ticks
            ],
            sorted({failure.tick for failure in failed[name].values()}),
            partial(_blamed, failed[name], each.truths()),
        )
        for name, each in recordings.items()
    ]
    return render(
        "blame.html",
        "sessions.js",
        blame=blame,
        lines=list(blame_lines(blame)),
        causes=sorted(blame.causes.items(), key=lambda item: -item[1].count),
        places={name: i for i, name in enumerate(recordings)},
        most=_MOST_FAILURES,
        steps=player_data(
            sessions, {"truth": "right", "answer": "chosen", "earlier": "arrived", "marks": "marks"}
        ),
    )


def _blamed(failures: Mapping[int, Failure], truths: Mapping[int, Truth], tick: Tick) -> TickView:
    stages = list(tick_stages(tick, "Recorded actions", "What came of them"))
    truth = truths.get(tick.tick, Truth())
    if failure := failures.get(tick.tick):
        since = "" if failure.tick == tick.tick else f", since tick {failure.tick}"
        stages.insert(0, (f"Blamed on {failure.cause}{since}", failure.evidence, "bad"))
    if tick.tick in truths:
        stages.append(
            ("What was right", msgspec.json.format(msgspec.json.encode(truth), indent=0).decode(), "")
        )
    boxes = [each.box for each in truth.actions or ()] + [each.box for each in truth.texts]
    if failure and (failure.meant or failure.hit):
        boxes += [FrameBox(*box) for control in failure.meant for box in (control.box, *control.boxes)]
        named = [("Right", control) for control in failure.meant] + [("Hit", failure.hit)]
        lines = [f"{title}: {_described(control)}" for title, control in named if control]
        stages.insert(1, ("The app's own tree", "\n".join(lines), ""))
    points = [*drawn_points("earlier", tick.received or ()), *drawn_points("answer", tick.actions)]
    return TickView(drawn_marks(tick), [box for box in boxes if box], points, stages)


def _described(control: Control) -> str:
    names = dict.fromkeys(repr(name) for name in (control.text, control.label, control.name) if name)
    holders = (f"in the {each.role} {each.name!r}" for each in control.containers if each.name)
    return " ".join([control.role, *names, *holders, f"at {list(map(round, control.box))}"])


def tick_stages(tick: Tick, actions_title: str, fate_title: str) -> Iterator[Stage]:
    if seen := tick.observation:
        title = f"Observation: {len(seen.marks):,} marks, {len(seen.texts):,} lines of text"
        yield title, "\n".join(line.text for line in seen.texts), ""
    if tick.step:
        yield "Step", tick.step, ""
    for call in tick.calls:
        sampling = f" {msgspec.json.encode(call.sampling).decode()}" if call.sampling else ""
        yield f"Prompt to {call.purpose}{sampling}", call.prompt, ""
        yield "Compaction" if call.purpose == "compact" else "Reply", call.reply, ""
    yield actions_title, describe_actions(tick), ""
    fate = [", ".join(tick.verifications)] if tick.verifications else []
    fate += [f"arrived: {'; '.join(map(str, tick.received))}"] if tick.received else []
    if tick.game not in (None, "running"):
        fate.append(f"the game {tick.game}")
    if fate:
        yield fate_title, "\n".join(fate), ""


def drawn_marks(tick: Tick) -> list[tuple[float, ...]]:
    return (
        [(mark.number, *map(round, mark.box)) for mark in tick.observation.marks] if tick.observation else []
    )


def drawn_points(name: str, actions: Sequence[Action]) -> list[tuple[str, float, float]]:
    return [(name, *action.point) for action in actions if action.point]


def player_data(
    sessions: list[SessionView], legend: dict[str, str], limit: datetime | None = None
) -> PlayerData:
    """Gather what the player shows. The ticks nearest to a notable one are the first to be given room."""
    ranked = sorted(
        (int(np.abs(np.array(session.notable or [-3]) - tick.tick).min()), place, tick.tick)
        for place, session in enumerate(sessions)
        for tick in session.ticks
    )
    ticks: list[dict[int, msgspec.Raw]] = [{} for _ in sessions]
    originals: dict[str, Original] = {}
    room = _TICK_BYTES
    for _, place, number in ranked:
        session, tick = sessions[place], sessions[place].ticks[number]
        shown, file = session.shown(tick), frame_file(session.folder, tick.frames[0])
        stages = [(title[:300], _cut(text, _LONGEST_TEXT), tone) for title, text, tone in shown.stages]
        frame = f"{session.name}/{tick.frames[0]}"
        if file:
            originals[frame] = Original(file, tick.sha256, written_by=limit)
        ticks[place][number] = msgspec.Raw(script_data(shown._asdict() | {"stages": stages, "frame": frame}))
        if (room := room - len(ticks[place][number])) < 0:
            break
    images, lacking = pictures(originals, _PICTURE_BYTES)
    data = {
        "pictures": images,
        "sessions": [
            {
                "name": session.name + session.fate,
                "goal": _cut(session.goal, _LONGEST_TEXT),
                "count": len(session.ticks),
                "notable": bool(session.notable),
                "first": min(session.notable, default=0),
                "deeds": [(at, sign, _cut(text, 300)) for at, sign, text in session.deeds if at in own],
                "ticks": own,
            }
            for session, own in zip(sessions, ticks, strict=True)
        ],
    }
    notes = []
    if (count := sum(map(len, ticks))) < len(ranked):
        notes.append(f"The page holds {count:,} of {len(ranked):,} ticks, those nearest to a failure first.")
    return PlayerData(Markup(script_data(data).decode()), legend, notes + lacking)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\u2026"
