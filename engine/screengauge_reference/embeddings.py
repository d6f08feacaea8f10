"""Sentence embeddings, from MiniLM."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from screengauge.errors import AgentError
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.weights import MeaningWeights


class Encoder:
    def __init__(self, weights: MeaningWeights, runtime: Runtime) -> None:
        self.model = Model("sentence encoder", weights.encoder, runtime)
        try:
            self._tokenizer = Tokenizer.from_file(str(weights.tokenizer.path)).compile()
        except ValueError as error:
            raise AgentError(f"{weights.tokenizer.path} is not a tokenizer ({error}); replace it") from error
        self._embed = lru_cache(maxsize=8192)(self._run)

    def similarity(self, text: str, others: Iterable[str]) -> float:
        """The cosine with the nearest of the others."""
        return max((float(self._embed(text) @ self._embed(other)) for other in others), default=0.0)

    def _run(self, text: str) -> NDArray[np.float32]:
        # One text a call: the model quantises by the range of its whole input, so in a batch a text's
        # embedding would depend on the others, and a row on which worker happened to get its frame.
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], np.int64)
        pooled = self.model.run(ids, np.ones_like(ids), np.zeros_like(ids))[0][0].mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled))
