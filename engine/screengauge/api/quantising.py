"""Make an int8 reference agent, and a corpus on which it can fairly be scored."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
import tomli_w
from msgspec import structs

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.parts import Say
from screengauge.agents.reference.quantising import quantised_recogniser
from screengauge.agents.reference.settings import ReferencePart, ReferenceSettings
from screengauge.api.running import Progress, checked_corpus, no_progress, quietly
from screengauge.corpus.loading import Corpus, CorpusFrame
from screengauge.errors import UsageError
from screengauge.images import StoredFrame


def quantise(
    corpus: str | Path,
    on: str,
    out: Path,
    agent: AgentSource = None,
    *,
    say: Say = quietly,
    progress: Progress = no_progress,
) -> tuple[int, int]:
    """Returns how many frames it calibrated on, and how many are left."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} is not empty; give a new folder as --out")
    part = read_agent(agent).perception(say).grounder
    if not isinstance(part, ReferencePart):
        raise UsageError('only an agent of kind = "reference" can be quantised here')
    seen, unseen = _split(checked_corpus(corpus, say, progress), on)
    with progress("Calibrating") as advance:

        def frames() -> Iterator[StoredFrame]:
            for done, frame in enumerate(seen):
                advance(done, len(seen))
                yield StoredFrame(frame.image)

        model = quantised_recogniser(part, frames())
    out.mkdir(parents=True, exist_ok=True)
    (out / "recogniser.onnx").write_bytes(model)
    usual, own = ReferenceSettings().recorded(grounds=True), part.chosen.recorded(grounds=True)
    fp32 = {"kind": "reference"} | {
        name: _stated(value) for name, value in own.items() if value != usual[name]
    }
    int8 = {name: value for name, value in fp32.items() if name != "precision"} | {
        "text_recogniser": "recogniser.onnx"
    }
    if characters := part.sight.characters:
        (out / characters.path.name).write_bytes(characters.path.read_bytes())
        int8["characters"] = characters.path.name
    for name, settings in (("fp32", fp32), ("int8", int8)):
        (out / f"{name}.toml").write_text(tomli_w.dumps(settings), "utf-8")
    lines = (
        structs.replace(frame.labels, image=os.path.relpath(frame.image, out.resolve())) for frame in unseen
    )
    (out / "frames.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return len(seen), len(unseen)


def _split(corpus: Corpus, on: str) -> tuple[list[CorpusFrame], list[CorpusFrame]]:
    named = {name.strip() for name in on.split(",")}
    groups = [{frame.labels.game, frame.labels.session} for frame in corpus.frames]
    if unknown := named.difference(*groups):
        games = ", ".join(sorted({frame.labels.game for frame in corpus.frames})[:30])
        raise UsageError(f"--on: the corpus has no game or session {min(unknown)!r}; its games are {games}")
    seen = [frame for frame, group in zip(corpus.frames, groups, strict=True) if group & named]
    images = {frame.image_sha256 for frame in seen}
    if not (unseen := [frame for frame in corpus.frames if frame.image_sha256 not in images]):
        raise UsageError("--on names every frame, which leaves none to score; name fewer games or sessions")
    return seen, unseen


def _stated(value: object) -> object:
    """TOML has no null."""
    return {k: _stated(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value
