"""Sentence embeddings, from MiniLM."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from screengauge.errors import AgentError
from screengauge_reference.inference import Model, Runtime
from screengauge_reference.weights import EmbeddingWeights


def load_tokenizer(path: Path) -> Callable[[str], list[int]]:
    """Load a function from a text to its token ids, unpadded, under any version of tokenizers."""
    try:
        tokenizer: Any = Tokenizer.from_file(str(path))
        if hasattr(tokenizer, "compile"):  # From version 1.0.
            tokenizer.padding = None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
    except Exception as error:  # Before version 1.0 it raises no narrower type.
        raise AgentError(f"{path} is not a tokenizer ({error}); replace it") from error
    return lambda text: tokenizer.encode(text).ids


class Encoder:
    def __init__(self, weights: EmbeddingWeights, runtime: Runtime) -> None:
        self.model = Model("sentence encoder", weights.encoder, runtime)
        self._token_ids = load_tokenizer(weights.tokenizer.path)
        self._embed = lru_cache(maxsize=8192)(self._run)

    def similarity(self, text: str, others: Iterable[str]) -> float:
        """Compute the cosine of ``text`` with the nearest of ``others``."""
        return max((float(self._embed(text) @ self._embed(other)) for other in others), default=0.0)

    def _run(self, text: str) -> NDArray[np.float32]:
        # One text a call: the model quantises by the range of its whole input, so in a batch a text's
        # embedding would depend on the others, and a row on which worker happened to get its frame.
        ids = np.array([self._token_ids(text)], np.int64)
        pooled = self.model.run(ids, np.ones_like(ids), np.zeros_like(ids))[0][0].mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled))
