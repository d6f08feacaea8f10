"""The marks path on games that it was not tuned on, beside RapidOCR with the nearest embedding."""

from dataclasses import replace
from statistics import fmean

from peer import Peer, reference_part
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.execution.backend import LocalBackend
from screengauge.protocol import Choice, Declaration, Frame, Mark, Perception
from screengauge.runs.writer import open_run
from screengauge.suites.frames import Options, measure
from screengauge.suites.grounding.measure import GroundingSuite
from screengauge.suites.grounding.summary import Summary, summarise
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
    """Returns the hit rate and the share proposed, for an even mix of kinds."""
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


def main() -> None:
    corpus = corpus_argument(__doc__)
    if corpus.folder.samefile(STARTER_CORPUS):
        corpus = replace(corpus, frames=[f for f in corpus.frames if f.labels.game == VALIDATION_GAME])
    ours = reference_part()
    for name, part in {
        "peer": NearestEmbedding(ours.chosen, ours.perception, ours.embedding),
        "ours": ours,
    }.items():
        with open_run(None, "grounding") as runner:
            run = measure(
                GroundingSuite(corpus, ("marks",)),
                LocalBackend(AgentSpec(part), None, print),
                runner,
                Options(),
            )
        summary = summarise(run.rows)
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
