"""The distribution of failures' causes over sessions. Its fields are the keys of ``blame --json``."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from screengauge.episodes import Verdict, read_episode, read_outcome
from screengauge.matching.words import Similarity, no_similarity
from screengauge.sessions.reading import Recording
from screengauge.sessions.schema import Truth
from screengauge.stats.blame_rules import CAUSES, Cause, Failure, failures
from screengauge.stats.episode_blame.cause import episode_failure, unchecked_failures
from screengauge.stats.episode_blame.precedents import Run
from screengauge.stats.intervals import rate_interval
from screengauge.stats.rates import Share


class Blame(Struct, frozen=True):
    sessions: int
    ticks: int
    labelled_ticks: int
    """The ticks at which a label, or the game's own state, says what was right."""
    causes: dict[Cause, Share]
    """Each cause's share of the failures. It is empty where nothing failed."""
    failures: list[Failure]
    episodes: dict[Verdict, int] = {}  # A struct copies an empty default.
    """How many of the sessions are episodes of tasks, by their verdict."""
    add_failures: str | None = None
    """The command that turns its grounding failures into targets, where any can be."""


def blame_of(recordings: Mapping[str, Recording], similarity: Similarity = no_similarity) -> Blame:
    outcomes = {name: outcome for name, each in recordings.items() if (outcome := read_outcome(each.folder))}
    run = Run((recordings[name] for name in outcomes), similarity)
    found, labelled = [], 0
    for name, recording in recordings.items():
        truths = recording.truths()
        labelled += sum(truth.actions is not None for truth in truths.values())
        if name not in outcomes or outcomes[name].verdict != "success":
            found += _failures_of(name, recording, truths, run, similarity)
    sizes, counts = Counter(f.session for f in found), Counter((f.session, f.cause) for f in found)
    causes = {}
    for cause in CAUSES if found else ():
        own = np.array([counts[session, cause] for session in sizes])
        causes[cause] = Share(int(own.sum()), *rate_interval(own, np.array(list(sizes.values()))))
    ticks = sum(len(each.ticks) for each in recordings.values())
    verdicts = Counter(outcome.verdict for outcome in outcomes.values())
    return Blame(len(recordings), ticks, labelled, causes, found, dict(verdicts))


def _failures_of(
    name: str, recording: Recording, truths: dict[int, Truth], run: Run, similarity: Similarity
) -> list[Failure]:
    """Find a session's failures: by its labels where it has some, and else by the app's tree."""
    episode = read_episode(recording.folder)
    if episode is None:
        return failures(name, recording.ticks, truths, similarity)
    if episode.outcome.verdict == "error":
        last = max(len(recording.ticks) - 1, 0)
        is_the_apps = episode.outcome.ended == "app error"
        return [Failure(name, last, last, "game", episode.outcome.detail)] if is_the_apps else []
    if episode.outcome.verdict == "unchecked":
        by_tree = [] if truths else unchecked_failures(name, recording, episode, run, similarity)
        by_labels = failures(name, recording.ticks, truths, similarity)
        # Of a tick that the tree covers, "nothing changed, and nothing says why" is no failure.
        covered = {number for number, tree in episode.trees.items() if tree.controls and not truths}
        by_labels = [each for each in by_labels if each.cause != "unknown" or each.tick not in covered]
        return sorted(
            {each.tick: each for each in (*by_labels, *by_tree)}.values(), key=lambda each: each.tick
        )
    by_labels = failures(name, recording.ticks, truths, similarity) if truths else []
    sure = [each for each in by_labels if each.tick in truths and each.cause not in ("unknown", "game")]
    return sure or [episode_failure(name, recording, episode, run, similarity)]
