"""Make an int8 reference agent, and a corpus on which it can fairly be scored."""

import os
from collections.abc import Iterator
from pathlib import Path

import tomli_w

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.base import Notify
from screengauge.corpus.editing import encoded, new_folder, read_lines
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.errors import UsageError
from screengauge.images import StoredFrame
from screengauge.options import Progress, no_progress, quietly
from screengauge.suites.inputs import checked_corpus
from screengauge_reference.quantisation import quantised_recogniser
from screengauge_reference.settings import ReferenceBuilder, ReferenceSettings


def quantise(
    corpus: str | Path,
    on: str,
    out: Path,
    agent: AgentSource = None,
    *,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> tuple[int, int]:
    """Returns how many frames it calibrated on, and how many are left."""
    part = read_agent(agent).perception(say).grounder
    if not isinstance(part, ReferenceBuilder):
        raise UsageError('only an agent of kind = "reference" can be quantised here')
    checked = checked_corpus(corpus, say, progress)
    seen, unseen = _split(checked, on)
    with new_folder(out) as folder, progress("Calibrating") as advance:

        def frames() -> Iterator[StoredFrame]:
            for done, frame in enumerate(seen):
                advance(done, len(seen))
                yield StoredFrame(frame.image)

        (folder / "recogniser.onnx").write_bytes(quantised_recogniser(part, frames()))
    usual, own = ReferenceSettings().recorded(grounds=True), part.chosen.recorded(grounds=True)
    fp32 = {"kind": "reference"} | {
        name: _stated(value) for name, value in own.items() if value != usual[name]
    }
    fp32["precision"] = "fp32"
    int8 = fp32 | {"text_recogniser": "recogniser.onnx"}
    del int8["precision"]
    if characters := part.sight.characters:
        (out / characters.path.name).write_bytes(characters.path.read_bytes())
        int8["characters"] = characters.path.name
    for name, settings in (("fp32", fp32), ("int8", int8)):
        (out / f"{name}.toml").write_text(tomli_w.dumps(settings), "utf-8")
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


def _stated(value: object) -> object:
    """TOML has no null."""
    return {k: _stated(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value
