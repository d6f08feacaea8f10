"""Blame in a page: the page of `screengauge blame`, and what any player says of blame on each frame."""

from collections.abc import Mapping, Sequence
from functools import partial

import msgspec

from screengauge.apps.snapshot import Control
from screengauge.geometry import FrameBox
from screengauge.reports.blame import blame_lines
from screengauge.reports.lead import Lead
from screengauge.reports.page.sessions import (
    PLAYER_SCRIPTS,
    SessionView,
    Stage,
    TickView,
    player_data,
    recorded_tick,
)
from screengauge.reports.page.templates import render
from screengauge.reports.plain import with_spaces
from screengauge.reports.wording import CAUSE_MEANINGS, count, listed
from screengauge.sessions.reading import Recording, describe_actions
from screengauge.sessions.schema import Tick, Truth
from screengauge.stats.blame import Blame
from screengauge.stats.blame_rules import Failure

LEGEND = {
    "answer": "where it aimed",
    "earlier": "where the input arrived",
    "truth": "what was right",
    "marks": "the agent's marks",
}
_MOST_FAILURES = 300


def blame_page(blame: Blame, recordings: Mapping[str, Recording]) -> str:
    """Lay out the causes, each failure, and the sessions to step through."""
    if blame.episodes and blame.failures:  # The room is better spent on those that failed.
        recordings = {failure.session: recordings[failure.session] for failure in blame.failures}
    failed = failures_by_session(blame)
    sessions = [blamed_session(name, each, failed.get(name, [])) for name, each in recordings.items()]
    headline, *notes = blame_lines(blame)
    return render(
        "blame.html",
        "Blame",
        Lead(headline, [*notes, *commonest_cause(blame)]),
        PLAYER_SCRIPTS,
        blame=blame,
        places={name: i for i, name in enumerate(recordings)},
        most=_MOST_FAILURES,
        steps=player_data(sessions, LEGEND, "episode" if blame.episodes else "session"),
    )


def failures_by_session(blame: Blame) -> dict[str, list[Failure]]:
    failed: dict[str, list[Failure]] = {}
    for failure in blame.failures:
        failed.setdefault(failure.session, []).append(failure)
    return failed


def commonest_cause(blame: Blame) -> list[str]:
    """Name the known cause of most failures, in a sentence, if there is one."""
    known = {
        cause: share.count for cause, share in blame.causes.items() if share.count and cause != "unknown"
    }
    if not known:
        return []
    most = max(known.values())
    causes = [cause for cause, n in known.items() if n == most]
    share = f"{most:,} of {count(len(blame.failures), 'failure')}"
    if len(causes) > 1:
        return [f"The commonest causes are {listed(causes)}, each with {share}."]
    return [f"The commonest cause is {causes[0]}, with {share}. {CAUSE_MEANINGS[causes[0]]}"]


def blamed_session(name: str, recording: Recording, failures: Sequence[Failure]) -> SessionView:
    """Show a recording with its failures, and on each frame what is blamed there."""
    blamed = {tick: each for each in failures for tick in range(each.tick, each.last_tick + 1)}
    deeds = [
        (tick.tick, "!" if tick.tick in blamed else " ", describe_actions(tick)) for tick in recording.ticks
    ]
    shown = partial(_blamed_tick, failures, blamed, recording.truths())
    notable = sorted({failure.tick for failure in failures})
    return SessionView(name, recording.start.goal, recording.folder, recording.ticks, deeds, notable, shown)


def _blamed_tick(
    failures: Sequence[Failure], blamed: Mapping[int, Failure], truths: Mapping[int, Truth], tick: Tick
) -> TickView:
    view, truth = recorded_tick(tick), truths.get(tick.tick, Truth())
    if tick.tick in truths:
        view.stages.append(
            ("What was right", msgspec.json.format(msgspec.json.encode(truth), indent=0).decode(), "")
        )
    boxes = [each.box for each in truth.actions or ()] + [each.box for each in truth.texts]
    if (failure := blamed.get(tick.tick)) and (failure.meant or failure.hit):
        boxes += [FrameBox(*box) for control in failure.meant for box in (control.box, *control.boxes)]
        named = [("Right", control) for control in failure.meant] + [("Hit", failure.hit)]
        lines = [f"{title}: {_described(control)}" for title, control in named if control]
        view.stages.insert(0, ("The app's own tree", with_spaces("\n".join(lines)), ""))
    view.captions.append(_caption(failures, failure, tick.tick))
    return view._replace(boxes=[box for box in boxes if box])


def _caption(failures: Sequence[Failure], here: Failure | None, tick: int) -> Stage:
    if here:
        since = "" if here.tick == tick else f", since tick {here.tick}"
        return f"Blamed on {here.cause}{since}", with_spaces(here.evidence), "bad"
    if not failures:
        return "Blame", "none.", ""
    nearest = min(failures, key=lambda each: abs(each.tick - tick))
    when = "later" if nearest.tick > tick else "earlier"
    return "Blame", f"none here. It falls {when}, at tick {nearest.tick}, on {nearest.cause}.", ""


def _described(control: Control) -> str:
    names = dict.fromkeys(repr(name) for name in (control.text, control.label, control.name) if name)
    holders = (f"in the {each.role} {each.name!r}" for each in control.containers if each.name)
    return " ".join([control.role, *names, *holders, f"at {list(map(round, control.box))}"])
