"""Say whether an agent's words mean what a label's do."""

from collections.abc import Collection

from screengauge.matching.grammar import FILLER, ROLE_NOUNS
from screengauge.matching.words import SYNONYM, Similarity, likeness, words

_RELATED = 0.6
"""The cosine from which two phrases with no word in common may mean one thing."""
_VERBS = {"open", "go", "select", "choose", "pick", "use"}
_POSITIONS = {"left", "right", "top", "bottom", "above", "below", "first", "second", "third", "last", "not"}


class Phrases:
    """Compares phrases. To say one of those that a session's labels have is not to say another."""

    def __init__(self, known: Collection[str], similarity: Similarity) -> None:
        self._known, self._similarity = known, similarity

    def among(self, said: str, phrases: Collection[str]) -> bool | None:
        """Tell whether ``said`` means one of ``phrases``, or give ``None`` if it may."""
        fit = max((_agreement(said, each) for each in phrases), default=0)
        if fit < 1 and any(_agreement(said, each) > max(fit, SYNONYM - 0.01) for each in self._known):
            return False
        if fit >= SYNONYM:
            return True
        if fit > 0:
            return None
        own = " ".join(_telling(said))
        cosines = (self._similarity(own, " ".join(_telling(each))) for each in phrases if own)
        return None if max(cosines, default=0) >= _RELATED else False


def _telling(text: str) -> list[str]:
    said = [
        word for word in words(text) if word not in FILLER or (len(word) == 1 and text.endswith(word.upper()))
    ]
    bare = [word for word in said if word not in ROLE_NOUNS and word not in _VERBS and word != "next to"]
    return bare or said or list(words(text))


def _agreement(said: str, label: str) -> float:
    """Give 1 for the same words, less for synonyms or added words, 0.5 for too few, and 0 for other words."""
    ours, theirs = _telling(said), _telling(label)
    if not ours or not theirs:
        return float(said.strip() == label.strip())
    given = min(max(likeness(word, other) for other in ours) for word in theirs)
    added = [word for word in ours if max(likeness(word, other) for other in theirs) < SYNONYM]
    if given < SYNONYM:
        return 0 if added else 0.5
    if any(word in _POSITIONS or word[0].isdigit() for word in added) or len(added) > len(theirs):
        return 0.5
    return SYNONYM if added else given
