"""The page of a run of tasks: why its episodes failed, and each to step through."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screengauge.episodes import EPISODES, Outcome, episode_name, read_outcome
from screengauge.gating.judgement import Judgement
from screengauge.matching.words import no_similarity
from screengauge.reports.lead import MOST_WEAK_GROUPS, Lead, WeakGroup
from screengauge.reports.page.blame import LEGEND, blamed_session, commonest_cause, failures_by_session
from screengauge.reports.page.sessions import SessionView, TickView, player_data, player_link, player_widget
from screengauge.reports.page.templates import run_page
from screengauge.reports.sections import Row, Section, Table, Widget
from screengauge.reports.wording import agent_lines, count
from screengauge.sessions.reading import Recording, read_recording
from screengauge.sessions.schema import Tick
from screengauge.stats.blame import Blame, blame_of
from screengauge.stats.blame_rules import Failure

if TYPE_CHECKING:
    from screengauge.suites.tasks.result import TasksResult

_MOST_EPISODES = 300
_RANKS = {"miss": 1, "error": 2, "hit": 3}
_VERDICTS = {"miss": "failure", "error": "error", "hit": "success"}
_ENDINGS = {
    "done": "The agent said that it was done.",
    "steps": "It ran out of steps.",
    "time": "It ran out of time.",
    "app ended": "The app ended the episode.",
    "quota": "Its recording grew too large.",
    "agent error": "The agent failed.",
    "app error": "The app failed.",
    "check error": "The task's check could not be run.",
}


def tasks_page(result: "TasksResult", folder: Path | None, judgement: Judgement | None) -> str:
    """Lay out a run. With no ``folder``, it has no pictures and no blame."""
    flips = judgement.comparison.lost if judgement and judgement.comparison else []
    lost = {flip.target for flip in flips}
    rows = sorted(
        result.rows.iter_rows(named=True),
        key=lambda row: (row["target"] not in lost, _RANKS[row["outcome"]], row["trial"]),
    )
    names = [episode_name(row["target"], row["trial"]) for row in rows]
    outcomes = {name: read_outcome(folder / EPISODES / name) for name in sorted(names)} if folder else {}
    recordings = {
        name: read_recording(folder / EPISODES / name) for name in outcomes if folder and outcomes[name]
    }
    blame = blame_of(recordings, result.similarity or no_similarity)
    failed = failures_by_session(blame)

    sessions: list[SessionView] = []
    listed: list[dict[str, Any]] = []
    links: dict[str, str] = {}
    for name, row in zip(names, rows[:_MOST_EPISODES], strict=False):
        outcome, failures = outcomes.get(name), failed.get(name, [])
        session = _session(name, recordings[name], outcome, failures) if outcome else None
        entry = {"verdict": _VERDICTS[row["outcome"]], "ending": _ending(row["ended"], row["reply"])}
        if session:
            listed.append(row | entry | {"place": len(sessions), "failures": failures})
            links.setdefault(row["target"], player_link(name))
            sessions.append(session)
        else:
            listed.append(row | entry | {"place": None, "failures": []})

    sections: list[Section] = []
    if flips:
        changed = [
            Row(flip.target, [f"{flip.before:.0%}", f"{flip.after:.0%}"]) for flip in flips[:_MOST_EPISODES]
        ]
        sections.append(Table("Tasks that got worse", ["before", "after"], changed))
    if blame.failures:
        sections.append(Widget("causes.html", blame))
    sections.append(Widget("tasks/episodes.html", {"listed": listed, "of": len(rows)}))
    if sessions:
        sections.append(player_widget(player_data(sessions, LEGEND, "episode")))
    sections += result.figures(_MOST_EPISODES)
    lead, lines = _lead(result, blame, links), list(agent_lines(result.header))
    return run_page(result.header, judgement, result.title(), lead, lines, sections, result.history)


def _lead(result: "TasksResult", blame: Blame, links: dict[str, str]) -> Lead:
    """Say what was played and how it went. ``links`` lead to each task's first episode."""
    success, trials = result.summary.tasks, result.header.trials
    times = f", {trials} times each" if trials > 1 else ""
    played = (
        f"The agent played {count(success.tasks, 'task')}{times}, and each task's own check graded the end."
    )
    warnings = (
        [f"{count(success.errors, 'episode')} ended in an error, and had no grade."] if success.errors else []
    )
    if success.rate is None:
        return Lead("No episode was graded", [played], warnings=warnings)
    how_good = (
        f"It succeeded in {success.successes:,} of {count(success.n, 'episode')}, or {success.rate:.1%}, "
        f"with a 95% interval of {success.low:.0%} to {success.high:.0%}."
    )
    weak = [
        WeakGroup(
            f"task: {name}",
            task.successes / task.n,
            success.rate,
            f"{task.successes:,} of {count(task.n, 'episode')} succeeded",
            links.get(name),
        )
        for name, task in result.summary.by_task.items()
        if task.n and task.successes / task.n < success.rate
    ]
    weakest = sorted(weak, key=lambda group: group.rate)[:MOST_WEAK_GROUPS]
    return Lead(
        f"Success rate {success.rate:.1%}", [played, how_good, *commonest_cause(blame)], weakest, warnings
    )


def _ending(ended: str | None, detail: str | None) -> str:
    return " ".join(filter(None, (_ENDINGS.get(ended or "", ended), detail)))


def _session(
    name: str, recording: Recording, outcome: Outcome, failures: Sequence[Failure]
) -> SessionView | None:
    """Give an episode with one more tick, for the screen as it was left."""
    played = blamed_session(name, recording, failures)
    ticks, deeds = list(played.ticks), list(played.deeds)
    if outcome.last_frame:
        deeds.append((len(ticks), "+" if outcome.verdict == "success" else "!", outcome.verdict))
        ticks.append(Tick(len(ticks), recording.duration_s, (outcome.last_frame,)))
    if not ticks:
        return None
    return played._replace(
        ticks=ticks,
        deeds=deeds,
        notable=played.notable or ([] if outcome.verdict == "success" else [0]),
        shown=partial(_shown, played, outcome, len(ticks) - 1),
        fate=f" ({outcome.verdict})",
    )


def _shown(played: SessionView, outcome: Outcome, last: int, tick: Tick) -> TickView:
    view = played.shown(tick)
    if tick.tick >= len(played.ticks):
        _, *blamed = view.captions
        view = view._replace(
            captions=[("Action", "none. This is the screen as it was left.", ""), *blamed], stages=[]
        )
    if tick.tick == last:
        tone = "good" if outcome.verdict == "success" else "bad"
        view.captions.append((outcome.verdict.capitalize(), _ending(outcome.ended, outcome.detail), tone))
    return view
