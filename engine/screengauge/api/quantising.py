"""``quantise``: an int8 agent, and a corpus on which it can fairly be scored."""

import os
from collections.abc import Iterator
from pathlib import Path

from screengauge.agents.agent_file import read_agent
from screengauge.corpus.editing import encoded, new_folder, read_lines
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.errors import UsageError
from screengauge.images import StoredFrame
from screengauge.options import AgentSource, Notify, Progress, no_progress, quietly
from screengauge.suites.inputs import checked_corpus


def quantise(
    corpus: str | Path,
    on: str,
    out: Path,
    agent: AgentSource = None,
    *,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> tuple[int, int]:
    """Write an int8 copy of an agent, and a corpus of the frames that it was not calibrated on.

    ``on`` names the games or sessions of ``corpus`` to calibrate on, with commas between. ``out`` is a new
    folder. Return how many frames it calibrated on, and how many are left.
    """
    builder = read_agent(agent).perception(say).grounder
    checked = checked_corpus(corpus, say, progress)
    seen, unseen = _split(checked, on)
    with new_folder(out) as folder, progress("Calibrating") as advance:

        def frames() -> Iterator[StoredFrame]:
            for done, frame in enumerate(seen):
                advance(done, len(seen))
                yield StoredFrame(frame.image)

        builder.quantise(frames(), folder)
    fields = {line.labels.id: line.fields for line in read_lines(checked.labels.file)}
    lines = (
        fields[frame.labels.id] | {"image": os.path.relpath(frame.image, out.resolve())} for frame in unseen
    )
    (out / "frames.jsonl").write_bytes(b"".join(map(encoded, lines)))
    return len(seen), len(unseen)


def _split(corpus: Corpus, on: str) -> tuple[list[CorpusFrame], list[CorpusFrame]]:
    named = {name.strip() for name in on.split(",")}
    groups = [{frame.labels.game, frame.labels.session} for frame in corpus.frames]
    if unknown := named.difference(*groups):
        games = ", ".join(sorted({frame.labels.game for frame in corpus.frames})[:30])
        raise UsageError(f"--on: the corpus has no game or session {min(unknown)!r}; its games are {games}")
    seen = [frame for frame, group in zip(corpus.frames, groups, strict=True) if group & named]
    originals = corpus.near_duplicate_groups()
    known = {originals[frame.labels.id] for frame in seen}
    if not (unseen := [f for f in corpus.frames if originals[f.labels.id] not in known]):
        raise UsageError("--on names every frame, which leaves none to score; name fewer games or sessions")
    return seen, unseen
