"""Sentence embeddings from MiniLM, which blame and the reference agent both use."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from screengauge.agents.hub import hub_file
from screengauge.agents.onnx_runtime import import_onnxruntime
from screengauge.errors import AgentError
from screengauge.options import Notify

MEANING_REPO = "Xenova/all-MiniLM-L6-v2"
MEANING_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MEANING_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

Embed = Callable[[str], NDArray[np.float32]]


def load_tokenizer(path: Path) -> Callable[[str], list[int]]:
    """Load a function from a text to its token ids, unpadded, under any version of tokenizers."""
    from tokenizers import Tokenizer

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


def embedder(run: Callable[..., Sequence[Any]], tokenizer: Path) -> Embed:
    """Make a cached function from a text to a unit vector. ``run`` takes the model's three inputs."""
    token_ids = load_tokenizer(tokenizer)

    @lru_cache(maxsize=8192)
    def embed(text: str) -> NDArray[np.float32]:
        # One text a call: the model quantises by the range of its whole input, so in a batch a text's
        # embedding would depend on the others, and a row on which worker happened to get its frame.
        ids = np.array([token_ids(text)], np.int64)
        pooled = run(ids, np.ones_like(ids), np.zeros_like(ids))[0][0].mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled))

    return embed


class TextSimilarity:
    """The cosine of two texts. The model is loaded at the first call, and if it cannot be had all are 0."""

    def __init__(self, say: Notify) -> None:
        self._say = say

    def __call__(self, one: str, other: str) -> float:
        return float(self._embed(one) @ self._embed(other)) if self._embed else 0.0

    @cached_property
    def _embed(self) -> Embed | None:
        remedy = "targets are matched by their words and synonyms alone, so more may be unknown"
        try:
            model, tokenizer = (
                hub_file(MEANING_REPO, name, MEANING_REVISION, self._say, remedy) for name in MEANING_FILES
            )
        except AgentError as error:
            self._say(str(error))
            return None
        library = import_onnxruntime()
        options = library.SessionOptions()
        options.intra_op_num_threads = 1
        session = library.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        names = [each.name for each in session.get_inputs()]
        return embedder(lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True))), tokenizer)
