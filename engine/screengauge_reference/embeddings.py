"""Sentence embeddings, from MiniLM."""

from collections.abc import Iterable

from screengauge.agents.embeddings import embedder
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.weights import EmbeddingWeights


class Encoder:
    def __init__(self, weights: EmbeddingWeights, runtime: Runtime) -> None:
        self.model = Model("sentence encoder", weights.encoder, runtime)
        self._embed = embedder(self.model.run, weights.tokenizer.path)

    def similarity(self, text: str, others: Iterable[str]) -> float:
        """Compute the cosine of ``text`` with the nearest of ``others``."""
        return max((float(self._embed(text) @ self._embed(other)) for other in others), default=0.0)
