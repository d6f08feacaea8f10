"""Sessions to step through, within a size that opens quickly."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
import numpy as np
from markupsafe import Markup

from screengauge.reports.page.originals import Original
from screengauge.reports.page.pictures import pictures
from screengauge.reports.page.templates import script_data
from screengauge.reports.plain import with_spaces
from screengauge.reports.sections import Widget
from screengauge.reports.wording import count
from screengauge.sessions.reading import describe_actions, frame_file
from screengauge.sessions.schema import Tick
from screengauge.turns import Action

PLAYER_SCRIPTS = ("drawing.js", "player.js")
_TICK_BYTES, _PICTURE_BYTES = 6_000_000, 12_000_000
_LONGEST_TEXT, _LONGEST_CAPTION = 20_000, 1500

Stage = tuple[str, str, str]
"""A title, its text, and how to show it."""


class PlayerData(NamedTuple):
    data: Markup
    legend: dict[str, str]
    noun: str
    notes: list[str]


class TickView(NamedTuple):
    """What is drawn on a tick's frame, the captions under it, and the stages beside it."""

    marks: list[tuple[float, ...]]
    boxes: list[Sequence[float]]
    points: list[tuple[str, float, float]]
    stages: list[Stage]
    captions: list[Stage]
    drags: Sequence[tuple[Sequence[float], Sequence[float]]] = ()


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


def recorded_tick(tick: Tick) -> TickView:
    """Show a tick as it was recorded, with its actions as the first caption."""
    points = [*drawn_points("earlier", tick.received or ()), *drawn_points("answer", tick.actions)]
    drags = [(action.point, to) for action in tick.actions if action.point and (to := _end_of_drag(action))]
    stages = list(tick_stages(tick, "What came of it"))
    return TickView(drawn_marks(tick), [], points, stages, [action_caption("Action", tick)], drags)


def action_caption(title: str, tick: Tick) -> Stage:
    return title, with_spaces(describe_actions(tick)), ""


def _end_of_drag(action: Action) -> tuple[float, float] | None:
    match action.details.get("to"):
        case [int() | float() as x, int() | float() as y]:
            return x, y
    return None


def tick_stages(tick: Tick, fate_title: str) -> Iterator[Stage]:
    if seen := tick.observation:
        title = f"Observation: {count(len(seen.marks), 'mark')}, {count(len(seen.texts), 'line')} of text"
        yield title, "\n".join(line.text for line in seen.texts), ""
    if tick.step:
        yield "Step", tick.step, ""
    for call in tick.calls:
        sampling = f" {msgspec.json.encode(call.sampling).decode()}" if call.sampling else ""
        yield f"Prompt to {call.purpose}{sampling}", call.prompt, ""
        yield "Compaction" if call.purpose == "compact" else "Reply", call.reply, ""
    fate = [", ".join(tick.verifications)] if tick.verifications else []
    fate += [f"arrived: {'; '.join(map(str, tick.received))}"] if tick.received else []
    if tick.game not in (None, "running"):
        fate.append(f"the game {tick.game}")
    if fate:
        yield fate_title, with_spaces("\n".join(fate)), ""


def drawn_marks(tick: Tick) -> list[tuple[float, ...]]:
    return (
        [(mark.number, *map(round, mark.box)) for mark in tick.observation.marks] if tick.observation else []
    )


def drawn_points(name: str, actions: Sequence[Action]) -> list[tuple[str, float, float]]:
    return [(name, *action.point) for action in actions if action.point]


def player_link(session: str) -> str:
    """Give the address, within a page, of the player at a session's first notable tick."""
    return f"#sessions?{urlencode({'session': session})}"


def player_widget(data: PlayerData, links: Mapping[str, tuple[int, int]] | None = None) -> Widget:
    return Widget("sessions.html", data, PLAYER_SCRIPTS, links or {})


def player_data(
    sessions: list[SessionView], legend: dict[str, str], noun: str, limit: datetime | None = None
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
        captions = [(title, _cut(text, _LONGEST_CAPTION), tone) for title, text, tone in shown.captions]
        frame = f"{session.name}/{tick.frames[0]}"
        if file:
            originals[frame] = Original(file, tick.sha256, written_by=limit)
        fields = shown._replace(stages=stages, captions=captions)._asdict() | {"frame": frame}
        ticks[place][number] = msgspec.Raw(script_data(fields))
        if (room := room - len(ticks[place][number])) < 0:
            break
    images, _, lacking = pictures(originals, _PICTURE_BYTES)
    data = {
        "pictures": images,
        "sessions": [
            {
                "name": session.name,
                "fate": session.fate,
                "goal": _cut(session.goal, _LONGEST_TEXT),
                "count": len(session.ticks),
                "notable": bool(session.notable),
                "first": min(session.notable, default=0),
                "deeds": [
                    (at, sign, _cut(with_spaces(text), 300)) for at, sign, text in session.deeds if at in own
                ],
                "ticks": own,
            }
            for session, own in zip(sessions, ticks, strict=True)
        ],
    }
    notes = []
    if (held := sum(map(len, ticks))) < len(ranked):
        notes.append(f"The page holds {held:,} of {len(ranked):,} ticks, those nearest to a failure first.")
    return PlayerData(Markup(script_data(data).decode()), legend, noun, notes + lacking)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}\u2026"
