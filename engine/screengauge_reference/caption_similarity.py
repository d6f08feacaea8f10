"""How well each caption fits a phrase, by its letters and by its meaning."""

import numpy as np
from rapidfuzz import fuzz

from screengauge_reference.description import Phrase
from screengauge_reference.embeddings import Encoder
from screengauge_reference.scene import Evidence, Scene
from screengauge_reference.vocabulary import Words, lookup, phrases, words

_LONGEST_GLOSSED = 4
_AKIN = 0.4
"""Any two words are about this similar."""


class Captions:
    def __init__(self, scene: Scene, encoder: Encoder) -> None:
        self._encoder = encoder
        self._captions = [words(mark.text) for mark in scene.marks]

    def evidence(self, phrase: Phrase) -> Evidence:
        found = [self._evidence(phrase, caption) if caption else {} for caption in self._captions]
        names = dict.fromkeys(name for entry in found for name in entry)
        return {name: np.array([entry.get(name, 0.0) for entry in found]) for name in names}

    def _evidence(self, phrase: Phrase, caption: Words) -> dict[str, float]:
        evidence = {
            "literal": _spelling_similarity(phrase.literal, caption),
            "whole": _spelling_similarity(phrase.content or phrase.words, caption),
            "wordy": min(max(len(caption) - 3, 0) / 6, 1.0),
        }
        if phrase.content or phrase.literal or not phrase.names_a_thing:
            asked, text = " ".join(phrase.words), " ".join(caption)
            evidence["meaning"] = meaning = self._encoder.similarity(asked, [text])
            evidence["purpose"] = max(self._purpose(asked, caption) - meaning, 0.0)
            akin = (
                self._encoder.similarity(word, _informative(caption)) for word in _informative(phrase.content)
            )
            evidence["akin"] = max(max(akin, default=0.0) - _AKIN, 0.0)
        return evidence

    def _purpose(self, asked: str, caption: Words) -> float:
        """Score how near the description is to what such a caption is usually for."""
        glossary = lookup("captions")
        keys = (
            [key for key in phrases(caption) if key in glossary] if len(caption) <= _LONGEST_GLOSSED else []
        )
        fits = (
            self._encoder.similarity(asked, glossary[key]) - 0.08 * (key != " ".join(caption)) for key in keys
        )
        return max(fits, default=0.0)


def _informative(terms: Words) -> list[str]:
    return [word for word in terms[:8] if len(word) > 2 and word != "game"]


def _spelling_similarity(wanted: Words, caption: Words) -> float:
    """Score 1 for the same letters whatever the spacing, and less when one is only part of the other."""
    a, b = ("".join(terms).replace("l", "i") for terms in (wanted, caption))  # "I" and "l" look alike.
    if not a:
        return 0.0
    whole = fuzz.ratio(a, b) / 100
    part = fuzz.partial_ratio(a, b, score_cutoff=85) / 100 if min(len(a), len(b)) > 3 else 0.0
    return max((whole - 0.5) * 2, part * (0.4 + 0.4 * whole), 0.0)
