"""Judge whether an action landed on what the agent's words describe.

Each thing on the screen scores the sum of its clues' weights. A lead of 1 makes it e times as likely.
"""

import math
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from screengauge.matching.description import Description, Term, parse
from screengauge.matching.fit import Clues, WordFit, strange_terms
from screengauge.matching.positions import PlaceFit
from screengauge.matching.screen import Screen, Thing
from screengauge.matching.words import Similarity, no_similarity, words

WEIGHTS = {
    "word of its name": 1.9,
    "synonym of its name": 2.2,
    "its name as a detail": 2.9,
    "share of its name": 3.2,
    "proper word around it": 7.6,
    "word around it": 3.7,
    "the anchor's word around it": 1.7,
    "denied": -0.8,
    "all of it means its name": 4.2,
    "strange words mean its name": 10.2,
    "a word means its row": 2.6,
    "its role": 2.4,
    "another role": -4.5,
    "is an icon, as said": 1.3,
    "is a field, after a verb": -2.0,
    "is its row's link": 0.5,
    "only its row is named": -0.8,
    "has twins": -2.0,
    "is only text": -6.3,
    "counted so somehow": 0.9,
    "counted so": 2.8,
    "at that end": 2.8,
    "lies so": 1.4,
    "nearest that lies so": 3.5,
    "is the anchor": -0.7,
    "is not here": 2.3,
    "strange word": 0.2,
    "strange proper word": 3.5,
}
"""``bench/blame_wordings.py --fit`` gives these."""

SURE, UNLIKELY = 0.6, 0.04
"""The chances from which words mean a thing, and under which they do not."""
_BEHIND, _FAR_BEHIND = 0.08, 0.02
"""A click missed if what it hit has under this share of the best chance: the second, if a word is strange."""

_NEXT_PART = re.compile(r"(?i)\b(?:and|then)\b|[.;!]\s|,\s(?=[^.;]*\band\b)")
"""Where one part of a goal ends, as in "star Ann's, Bob's and Eva's, then archive the invoice"."""
_SPARING = re.compile(r"(?i)\s*(?:leave|keep|never|do not|don['\u2019]t)\b")

Chances = Mapping[Thing | None, float]
"""How likely words are to mean each thing, best first. ``None`` is something that is not on the screen."""


class Aim(NamedTuple):
    """What an action's words describe, beside what it hit.

    Attributes:
        verdict: ``hit`` and ``missed`` are sure. ``absent`` is words for something that is not on the screen,
            ``ambiguous`` is words that fit what was hit and other things too, and ``unclear`` is words that
            fit nothing well.
        meant: What the words may describe, best first.
    """

    verdict: Literal["hit", "missed", "absent", "ambiguous", "unclear"]
    meant: tuple[Thing, ...] = ()
    chances: Chances = MappingProxyType({})


def clues_of(description: Description, screen: Screen, similarity: Similarity) -> dict[Thing | None, Clues]:
    """Give each thing's clues, and under ``None`` those that what is meant is not on the screen."""
    by_words = WordFit(description, screen, similarity)
    clues = {thing: by_words.clues(thing) for thing in screen.things}
    by_place = PlaceFit(description, screen, {thing: _score(own) for thing, own in clues.items()})
    strange = strange_terms(description, screen)
    proper = sum(term.proper for term in strange)
    elsewhere = {
        "is not here": 1.0,
        "strange word": min(len(strange), 3),
        "strange proper word": min(proper, 2),
    }
    return {None: elsewhere} | {thing: own | by_place.clues(thing) for thing, own in clues.items()}


def chances_of(target: str, screen: Screen, similarity: Similarity, role: str = "") -> Chances:
    """Say how likely ``target`` is to mean each thing. ``role`` stands in for a role noun."""
    description = parse(target, screen.names)
    description.role = description.role or role
    scores = {thing: _score(own) for thing, own in clues_of(description, screen, similarity).items()}
    best = max(scores.values())
    odds = {thing: math.exp(score - best) for thing, score in scores.items()}
    total = sum(odds.values())
    return {thing: odds[thing] / total for thing in sorted(odds, key=lambda thing: -odds[thing])}


def judge_aim(target: str, screen: Screen, hit: Thing | None, similarity: Similarity, role: str = "") -> Aim:
    """Compare ``target`` with the thing that was ``hit``."""
    chances = chances_of(target, screen, similarity, role)
    best, elsewhere = max(chances.values()), chances[None]
    meant = tuple(thing for thing, chance in chances.items() if thing and chance > best / 8)
    own = sum(chance for thing, chance in chances.items() if hit and thing and thing.does_as(hit))
    if hit and hit in meant and _names_a_missing_twin(target, meant, screen):
        return Aim("absent", meant, chances)
    if hit and own >= SURE * (1 - elsewhere) and own > elsewhere / 2:
        return Aim("hit", (hit,), chances)
    if elsewhere > 1 - UNLIKELY:
        return Aim("absent", (), chances)
    # A word that is like none on the screen may be the very one that names what was hit.
    has_strange_words = bool(strange_terms(parse(target, screen.names), screen))
    if own < (_FAR_BEHIND if has_strange_words else _BEHIND) * best and elsewhere < 1 - SURE:
        return Aim("missed", meant, chances)
    return Aim("ambiguous" if hit in meant and elsewhere < best else "unclear", meant, chances)


def is_spelt_out(target: str, thing: Thing, screen: Screen) -> bool:
    """Tell whether a target has a thing's whole name, and no telling word but those of its row or section."""
    said = [term.word for term in parse(target, screen.names).terms if term.weight == 1]
    own = {word for name in thing.names for word in name} | thing.context.keys()
    return any(set(name) <= set(words(target)) for name in thing.names) and own.issuperset(said)


def named_by_goal(goal: str, screen: Screen) -> list[Thing]:
    """List the controls that a goal names, itself or by their row. Each of its parts may name another row."""
    described = parse(goal, screen.names)
    # "The row below Ann's" is not hers, though "the box next to Ann" is.
    is_landmark = described.relation != "beside"
    kept = [
        term._replace(part="subject")
        for term in described.terms
        if term.part != "denied" and not (term.part == "anchor" and term.proper and is_landmark)
    ]
    named = _named_by(goal, kept, screen)
    parts = [part for part in _NEXT_PART.split(goal) if part.strip()]
    for part in parts if len(parts) > 1 else ():
        if not _SPARING.match(part):
            own = [term for term in kept if term.word in words(part)]
            named += [thing for thing in _named_by(part, own, screen) if thing.twins and thing not in named]
    return named


def _named_by(text: str, terms: list[Term], screen: Screen) -> list[Thing]:
    fit = WordFit(Description(text, terms), screen, no_similarity)
    clues = {thing: fit.clues(thing) for thing in screen.controls}
    scores = {thing: _score(own) for thing, own in clues.items()}
    # Of controls that are called the same, the goal must single one out.
    singled = [each for each in scores if all(scores[each] > scores[twin] + 1.5 for twin in each.twins)]
    by_name = [thing for thing in singled if _is_named(clues[thing])]
    covered = {_holder(thing) for thing in by_name if thing.twins}
    by_name = [thing for thing in by_name if thing.twins or not thing.row or _holder(thing) not in covered]
    return by_name + [thing for thing in singled if thing.twins and _holder(thing) not in covered]


def _score(clues: Clues) -> float:
    return sum(WEIGHTS[clue] * amount for clue, amount in clues.items())


def _is_named(clues: Clues) -> bool:
    """Tell whether words give half of a thing's name, or all of it by synonyms."""
    share = clues.get("share of its name", 0)
    is_spelt = clues.get("word of its name", 0) > 0.8 and share >= 0.45
    return is_spelt or (clues.get("synonym of its name", 0) > 0.7 and share > 0.75)


def _holder(thing: Thing) -> object:
    """Give what tells a control's row or section from the others."""
    return thing.row or next(iter(thing.control.containers), None) or round(thing.box.centre.y)


def _names_a_missing_twin(target: str, meant: tuple[Thing, ...], screen: Screen) -> bool:
    """Tell whether words fit each row's control alike, since the row that they name is not there."""
    first, *others = meant
    is_series = bool(first.twins) and set(first.twins) <= set(others)
    return is_series and any(term.proper for term in strange_terms(parse(target, screen.names), screen))
