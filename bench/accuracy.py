"""The marks path on games that it was not tuned on, beside RapidOCR with the nearest embedding."""

import json
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from peer import Peer, reference_part, run_builder
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.protocol import Choice, Declaration, Frame, Mark, Perception
from screengauge.suites.grounding.summary import Summary
from screengauge_reference.embeddings import Encoder
from screengauge_reference.inference import Runtime
from screengauge_reference.settings import ReferenceBuilder, ReferenceSettings
from targets import STARTER_CORPUS, VALIDATION_GAME, conclude, corpus_argument


class NearestEmbedding(ReferenceBuilder):
    """Borrows the reference agent's sentence encoder, and nothing else."""

    def build(self, workspace: Workspace) -> LoadedAgent:
        assert self.embedding is not None
        peer, encoder = Peer(), Encoder(self.embedding, Runtime(ReferenceSettings()))

        def perceive(frame: Frame) -> Perception:
            lines = enumerate(peer.read(frame), 1)
            return Perception(
                tuple(Mark(n, line.box, line.box.centre, "text", line.text) for n, line in lines)
            )

        def marks(frame: Frame, perception: Perception, description: str) -> Choice:
            fits = {mark.number: encoder.similarity(description, [mark.text]) for mark in perception.marks}
            return Choice(max(fits, key=fits.__getitem__, default=None))

        return LoadedAgent(Declaration(), perceive, marks=marks)


def report(name: str, summary: Summary) -> tuple[float, float]:
    """Print the rates. Return the hit rate and the share proposed, for an even mix of kinds."""
    print(f"{name}: median of {summary.median_marks:g} marks a frame")
    rates = {kind: paths["marks"] for kind, paths in summary.by_kind.items()}
    proposed = {}
    for kind, rate in (rates | {"all": summary.paths["marks"]}).items():
        assert rate.proposed is not None
        proposed[kind] = rate.proposed.rate
        print(
            f"  {kind:12}{rate.hits:4}/{rate.n:<4}{rate.rate:7.1%} ({rate.low:.0%} to {rate.high:.0%})"
            f"  proposed {rate.proposed.rate:.1%}"
        )
    return fmean(rate.rate for rate in rates.values()), fmean(proposed[kind] for kind in rates)


def validation_part(folder: Path) -> Path:
    """Write the labels of the starter corpus's validation game to ``folder``."""
    frames = map(json.loads, (STARTER_CORPUS / "frames.jsonl").read_bytes().splitlines())
    chosen = (f | {"image": str(STARTER_CORPUS / f["image"])} for f in frames if f["game"] == VALIDATION_GAME)
    (folder / "frames.jsonl").write_text("\n".join(map(json.dumps, chosen)), "utf-8")
    return folder


def main() -> None:
    corpus, ours = corpus_argument(__doc__).folder, reference_part()
    builders = {"peer": NearestEmbedding(ours.chosen, ours.perception, ours.embedding), "ours": ours}
    with TemporaryDirectory() as scratch:
        if corpus.samefile(STARTER_CORPUS):
            corpus = validation_part(Path(scratch))
        for name, builder in builders.items():
            summary = run_builder(builder, corpus, paths="marks", cache=False).summary
            hit, proposed = report(name, summary)
    conclude(
        {
            "hits at least 50%": hit >= 0.5,
            "proposes at least 85%": proposed >= 0.85,
            "a median of at most 120 marks": summary.median_marks is not None and summary.median_marks <= 120,
        }
    )


if __name__ == "__main__":
    import accuracy  # By name, so that workers can import the peer.

    accuracy.main()
