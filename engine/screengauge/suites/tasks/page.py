"""The page of a run of tasks, which lists its episodes and lets a reader step through them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screengauge.episodes import EPISODES, Outcome, episode_name, read_outcome
from screengauge.gating.judgement import Judgement
from screengauge.reports.page.sessions import (
    SessionView,
    TickView,
    drawn_marks,
    drawn_points,
    player_data,
    tick_stages,
)
from screengauge.reports.page.templates import render
from screengauge.reports.sections import Row, Section, Table, Widget
from screengauge.reports.wording import agent_lines
from screengauge.sessions.reading import describe_actions, read_recording
from screengauge.sessions.schema import Tick

if TYPE_CHECKING:
    from screengauge.suites.tasks.result import TasksResult

_MOST_EPISODES = 300
_RANKS = {"miss": 1, "error": 2, "hit": 3}
_VERDICTS = {"miss": "failure", "error": "error", "hit": "success"}


def tasks_page(result: "TasksResult", folder: Path | None, judgement: Judgement | None) -> str:
    """Lay out a run. With no ``folder``, it has no pictures."""
    flips = judgement.comparison.lost if judgement and judgement.comparison else []
    lost = {flip.target for flip in flips}
    rows = sorted(
        result.rows.iter_rows(named=True),
        key=lambda row: (row["target"] not in lost, _RANKS[row["outcome"]], row["trial"]),
    )
    sessions: list[SessionView] = []
    listed: list[dict[str, Any]] = []
    for row in rows[:_MOST_EPISODES]:
        session = folder and _session(folder / EPISODES / episode_name(row["target"], row["trial"]))
        listed.append(
            row | {"verdict": _VERDICTS[row["outcome"]], "place": len(sessions) if session else None}
        )
        sessions += [session] if session else []
    sections: list[Section] = list(result.figures(_MOST_EPISODES))
    if flips:
        changed = [
            Row(flip.target, [f"{flip.before:.0%}", f"{flip.after:.0%}"]) for flip in flips[:_MOST_EPISODES]
        ]
        sections.insert(0, Table("Tasks that got worse", ["before", "after"], changed))
    sections.append(Widget("tasks/episodes.html", {"listed": listed, "of": len(rows)}))
    if sessions:
        legend = {"answer": "chosen", "earlier": "arrived", "marks": "marks"}
        sections.append(Widget("sessions.html", player_data(sessions, legend)))
    return render(
        "tasks/page.html",
        "sessions.js" if sessions else None,
        header=result.header,
        judgement=judgement,
        title=result.title(),
        lines=list(agent_lines(result.header)),
        sections=sections,
        history=result.history,
    )


def _session(folder: Path) -> SessionView | None:
    """Give an episode with one more tick, for the screen as it was left."""
    if (outcome := read_outcome(folder)) is None:
        return None
    recording = read_recording(folder)
    ticks = list(recording.ticks)
    deeds = [(tick.tick, " ", describe_actions(tick)) for tick in ticks]
    if outcome.last_frame:
        deeds.append((len(ticks), "+" if outcome.verdict == "success" else "!", outcome.verdict))
        ticks.append(Tick(len(ticks), recording.duration_s, (outcome.last_frame,)))
    if not ticks:
        return None
    notable = [] if outcome.verdict == "success" else [0]
    shown = partial(_shown, outcome, len(recording.ticks), len(ticks) - 1)
    return SessionView(
        folder.name, recording.start.goal, folder, ticks, deeds, notable, shown, f" ({outcome.verdict})"
    )


def _shown(outcome: Outcome, played: int, last: int, tick: Tick) -> TickView:
    stages = list(tick_stages(tick, "Actions", "What came of them")) if tick.tick < played else []
    if tick.tick == last:
        text = f"It ended by: {outcome.ended}. {outcome.detail}".strip()
        stages.insert(0, (outcome.verdict.capitalize(), text, "" if outcome.verdict == "success" else "bad"))
    points = [*drawn_points("earlier", tick.received or ()), *drawn_points("answer", tick.actions)]
    return TickView(drawn_marks(tick), [], points, stages)
