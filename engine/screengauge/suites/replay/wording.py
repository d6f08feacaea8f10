"""A replayed session's row, in words."""

from collections.abc import Collection, Iterator

from screengauge.errors import shortened
from screengauge.sessions.reading import Recording
from screengauge.suites.replay.replays import Replayed

_BEFORE, _MOST_LINES = 2, 12


def reason(result: Replayed, recording: Recording, trials: int) -> str:
    """Say what came of a session, for its row."""
    if result.changed_runtime:
        return f"{result.error}. Re-record them with: screengauge rerecord SESSIONS --agent FILE"
    harmless = [difference for difference in result.differences if not difference.diverged]
    if (divergence := result.divergence) is None:
        return result.error or _passed(result, recording, trials, len(harmless))
    at, trial = divergence.got.tick, f" in trial {result.trial + 1}" if trials > 1 else ""
    lines = [f"tick {at} differs{trial}, first in its {divergence.stage}"]
    lines.append(f"frame: {recording.frame_files(recording.ticks[at])[0]}")
    if harmless and (first := harmless[0]).got.tick < at:
        lines.append(
            f"before that, the {first.stage} of tick {first.got.tick} differed, with the same actions"
        )
    replayed = (line for line in result.action_diff() if at - _BEFORE <= line[0] < result.reached)
    diff = [f"{sign} {tick} {deed}" for tick, sign, deed in replayed]
    if unreached := len(result.expected) - result.reached:
        diff.append(f"? {unreached:,} more not reached")
    lines += ["actions:", *shortened(diff, _MOST_LINES, "  ..."), *divergence.details]
    if result.agent_changes:
        lines.append(_changed(result.agent_changes))
    if result.error:
        lines.append(f"then {result.error}")
    return "\n".join(lines)


def _passed(result: Replayed, recording: Recording, trials: int, harmless: int) -> str:
    notes = [f"the same actions in {result.reached:,} ticks{f', {trials:,} times' if trials > 1 else ''}"]
    if harmless:
        notes.append(f"{harmless:,} had another observation or reply")
    if recording.end is None or recording.end.end == "quota":
        notes.append(f"the recording was cut off{' by its quota' if recording.end else ''}")
    if result.recorded_replies:
        notes.append("no model was asked: its replies were the recorded ones")
    if result.agent_changes:
        notes.append(_changed(result.agent_changes))
    return "; ".join(notes)


def notes_of(results: Collection[Replayed]) -> Iterator[str]:
    """Say once, for the whole run, what a pass does not cover."""
    if changes := list(dict.fromkeys(change for result in results for change in result.agent_changes)):
        yield f"Since the recording, {_changed(changes)}."
    if replies := sum(result.recorded_replies for result in results):
        yield (
            f"No model was asked: {replies:,} replies came from the recordings, so a change of model has not "
            "been tested. --ask-again calls it."
        )


def _changed(changes: list[str]) -> str:
    return f"the agent changed: {'; '.join(changes)}"
