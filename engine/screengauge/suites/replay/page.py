"""A replay, tick by tick, for its page."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from screengauge.reports.page.originals import written_by
from screengauge.reports.page.sessions import (
    PlayerData,
    SessionView,
    Stage,
    TickView,
    action_caption,
    drawn_marks,
    drawn_points,
    player_data,
    tick_stages,
)
from screengauge.runs.header import Header
from screengauge.sessions.reading import describe_actions
from screengauge.sessions.schema import Tick
from screengauge.suites.replay.replays import Difference, Replayed


def replay_steps(replays: Sequence[Replayed], header: Header, named: Path | None) -> PlayerData:
    """Lay out a replay. ``named`` is where its recordings are, if they have moved."""
    root, tolerance_px = named or Path(header.corpus_path), header.operation.get("tolerance_px") or 0
    sessions = []
    for each in replays:
        fate, notable = "", []
        if each.divergence:
            fate, notable = " (diverged)", [each.divergence.got.tick]
        elif each.error:
            fate, notable = " (stopped)", [min(each.reached, len(each.expected) - 1)]
        differences = {difference.got.tick: difference for difference in each.differences}
        sessions.append(
            SessionView(
                each.name,
                f"{each.goal} (seed {each.seed})",
                root / each.name,
                each.expected,
                each.action_diff(),
                notable,
                partial(_replayed, each, differences, tolerance_px),
                fate,
            )
        )
    legend = {"earlier": "expected", "answer": "replayed", "marks": "the agent's marks"}
    steps = player_data(sessions, legend, "session", written_by(header, named))
    signs = "Where the actions differ, - marks what was expected and + what the agent did."
    return steps._replace(notes=[signs, *steps.notes])


def _replayed(
    replay: Replayed, differences: Mapping[int, Difference], tolerance_px: float, expected: Tick
) -> TickView:
    """Show what was expected, and what the replay did as far as that is known."""
    points = drawn_points("earlier", expected.actions)
    stages = list(tick_stages(expected, "What followed in the recording"))
    captions = [action_caption("Expected actions", expected)]
    if expected.tick >= replay.reached:
        ended = (
            f"The replay ended after tick {replay.reached - 1}."
            if replay.reached
            else "No tick was replayed."
        )
        text = "\n".join(filter(None, (ended, replay.error, "All that follows is what was expected.")))
        return TickView([], [], points, [("Not reached", text, "bad"), *stages], captions)
    if difference := differences.get(expected.tick):
        got = difference.got
        return TickView(
            drawn_marks(got),
            [],
            points + drawn_points("answer", got.actions),
            [_difference(expected, difference), *stages],
            captions,
        )
    if tolerance_px and points:
        text = f"The replay's points were within {tolerance_px:g} px of the expected ones, and were not kept."
        return TickView(
            drawn_marks(expected), [], points, [("Within the tolerance", text, ""), *stages], captions
        )
    return TickView(
        drawn_marks(expected), [], points + drawn_points("answer", expected.actions), stages, captions
    )


def _difference(expected: Tick, difference: Difference) -> Stage:
    title = f"{'Diverged' if difference.diverged else 'The same actions'}: the {difference.stage} differs"
    lines = list(difference.details)
    got = "(its call has no recorded reply)" if difference.unanswered else describe_actions(difference.got)
    if got != describe_actions(expected):
        lines += [f"- {describe_actions(expected)}", f"+ {got}"]
    return title, "\n".join(lines), "diff"
