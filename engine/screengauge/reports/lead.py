"""The words with which a page explains itself. Each suite supplies its own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_WEAK_GROUPS = 4


class WeakGroup(NamedTuple):
    """A group whose rate is below the whole run's. ``link`` leads to its failures in the page."""

    name: str
    rate: float
    overall: float
    words: str
    link: str | None


class Lead(NamedTuple):
    """What a page begins with.

    Attributes:
        headline: The main figure. A verdict takes its place.
        sentences: Two plain ones: what was measured, and how good it is.
        footnote: What the reader of the checks needs to know.
    """

    headline: str
    sentences: Sequence[str]
    weakest: Sequence[WeakGroup] = ()
    warnings: Sequence[str] = ()
    footnote: str = ""


class Term(NamedTuple):
    name: str
    meaning: str


class Guide(NamedTuple):
    """How to read the rows of a suite that has rates.

    Attributes:
        noun: What a row is of.
        rate: What the share of hits is called.
        overview: An introduction to the paths.
        paths: Each path's meaning, in a sentence.
        outcomes: The outcomes that the suite has.
        silence: What stands for an empty reply.
        n_counts_trials: Whether the ``n`` of its summary counts a target once for each trial.
    """

    noun: str = "target"
    rate: str = "hit rate"
    overview: str = ""
    paths: Mapping[str, str] = {}
    outcomes: Mapping[str, Term] = {
        "hit": Term("hit", "It was right."),
        "miss": Term("miss", "It was wrong."),
        "abstained": Term("abstained", "It gave no answer."),
        "error": Term("error", "The call failed. That counts as a miss."),
    }
    silence: str = "(no reply)"
    n_counts_trials: bool = True
