"""Words, and the agent's tables of general knowledge about them."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib import resources
from typing import Any

Words = tuple[str, ...]


def words(text: str) -> Words:
    """Split a text into lower-case words, with no accents or punctuation."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)  # A reader often loses the space in "New Game".
    text = re.sub("[$\xa3\xa5\u20ac]", " money ", text)
    text = re.sub(r"\d+:\d\d\b", r"time \g<0>", text)
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"['\u2019]s\b", "", bare)))


def phrases(terms: Words) -> list[str]:
    """List each word, and each run of two or three."""
    return [" ".join(terms[i : i + n]) for n in (3, 2, 1) for i in range(len(terms) - n + 1)]


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files("screengauge_reference") / f"{name}.toml").read_text("utf-8"))


@cache
def lookup(name: str) -> dict[str, list[str]]:
    """Load a table whose keys list alternatives, with an entry for each alternative."""
    return {key: values for keys, values in table(name).items() for key in keys.split("|")}
