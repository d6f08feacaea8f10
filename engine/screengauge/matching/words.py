"""Split text into words, and say how alike two words are."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple

from rapidfuzz.distance import OSA

Words = tuple[str, ...]
Similarity = Callable[[str, str], float]
"""The cosine of two texts' embeddings."""

SAME_STEM, SYNONYM, MISSPELT, PART = 0.9, 0.8, 0.6, 0.55
"""How alike two words are, where equal words are 1."""

_LONGEST_PHRASE = 3
_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPH}]|\d+(?:st|nd|rd|th)\b|\d+(?:\.\d+)?|[^\W\d_{_IDEOGRAPH}]+")
_UNDECOMPOSED = str.maketrans({"\xf8": "o", "\u0142": "l", "\u0111": "d", "\xe6": "ae", "\u0153": "oe"})
_SYMBOLS = {
    "x": "\xd7\u2715\u2716\u2717\u274c",
    "plus": "+\u2795",
    "minus": "-\u2212\u2796",
    "back": "<\u2190\u2039\xab\u25c0",
    "next": ">\u2192\u203a\xbb\u25b6",
    "menu": "\u2630\u2261",
    "more": "\u22ee\u22ef",
    "help": "?",
}


class _Thesaurus(NamedTuple):
    groups: dict[str, set[int]]
    """By stem, the groups that it is in."""
    actions: set[str]
    phrases: set[str]


def no_similarity(one: str, other: str) -> float:
    return 0.0


@lru_cache(maxsize=65536)
def words(text: str) -> Words:
    """Split a text into lower-case words with no accents. A set phrase, such as "log in", is one word."""
    single = plain_words(" ".join(map(_spelt_out, re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).split())))
    found, start = [], 0
    while start < len(single):
        runs = (" ".join(single[start : start + length]) for length in range(_LONGEST_PHRASE, 1, -1))
        found.append(next((run for run in runs if run in _thesaurus().phrases), single[start]))
        start += found[-1].count(" ") + 1
    return tuple(found)


def plain_words(text: str) -> Words:
    """Split a text into lower-case words with no accents, punctuation or separators of thousands."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_UNDECOMPOSED)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return tuple(_WORD.findall(re.sub(r"['\u2019]s\b|(?<=\d),(?=\d{3}\b)", "", bare)))


@lru_cache(maxsize=262144)
def likeness(one: str, other: str) -> float:
    """Score two words from 0, for unrelated, to 1. A number is like no other number."""
    if one.replace(" ", "") == other.replace(" ", ""):
        return 1.0
    if _stem(one) == _stem(other):
        return SAME_STEM
    groups = _thesaurus().groups
    if groups.get(_stem(one), set()) & groups.get(_stem(other), set()):
        return SYNONYM
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or not short.isalpha():
        return 0.0
    if len(short) > 5 and OSA.distance(short, long) == 1:
        return MISSPELT
    return PART if short in long.split() or long.startswith(short) else 0.0


def is_action(word: str) -> bool:
    """Tell whether a word says what a control does, as "save" does."""
    return _stem(word) in _thesaurus().actions


def _spelt_out(token: str) -> str:
    """Name a symbol that stands alone, such as the picture on a button."""
    if len(symbol := token.strip("\ufe0f")) != 1 or symbol.isalnum():
        return token
    if name := next((name for name, symbols in _SYMBOLS.items() if symbol in symbols), None):
        return name
    return unicodedata.name(symbol, "") if unicodedata.category(symbol) == "So" else token


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    word = word.replace(" ", "")
    if not word.isalpha():
        return word
    bare = re.sub(r"(?<=...)(?:ies|ied|y)$", "i", word)
    bare = re.sub(r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$|(?<=....[ts])ions?$|(?<=....[vs])al$", "", bare)
    return re.sub(r"(?<=..)(.)\1$", r"\1", bare)


@cache
def _thesaurus() -> _Thesaurus:
    table = tomllib.loads((resources.files(__package__) / "synonyms.toml").read_text("utf-8"))
    groups, phrases = defaultdict(set), set(table["phrases"])
    for number, group in enumerate([*table["actions"], *table["things"]]):
        for word in group.split("|"):
            groups[_stem(word)].add(number)
            if " " in word:
                phrases.add(word)
    actions = {_stem(word) for group in table["actions"] for word in group.split("|")}
    return _Thesaurus(dict(groups), actions, phrases)
