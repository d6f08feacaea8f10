"""Score how well each thing on a screen fits the words of a description."""

import math
from dataclasses import dataclass
from itertools import combinations

from screengauge.geometry import FrameBox
from screengauge.matching.description import Description, Term
from screengauge.matching.grammar import FILLER
from screengauge.matching.screen import FIELDS, TEXT, TOGGLES, Screen, Thing, gap, is_level, is_stacked
from screengauge.matching.words import PART, SYNONYM, Similarity, Words, is_action, likeness, words

_AS_NAME = {"subject": 1, "qualifier": 0.6, "holder": 0, "aside": 0.25, "anchor": 0}
"""How much a word counts as a control's name, by its part in the description."""
_AS_OWN_WORD = {"subject": 1, "qualifier": 0.9, "holder": 1, "aside": 0.3, "anchor": 0.3}
_PRESSED = {"button", "link", "tab", "menuitem", "treeitem", "option", "generic", "object", "columnheader"}
_ROLES: dict[str, tuple[set[str], set[str]]] = {
    "button": ({"button"}, _PRESSED | TOGGLES),
    "link": ({"link"}, _PRESSED),
    "tab": ({"tab"}, _PRESSED),
    "option": ({"option", "radio", "menuitem"}, _PRESSED | TOGGLES | {"combobox"}),
    "menu": ({"menuitem", "combobox"}, _PRESSED | {"listbox"}),
    "field": ({"textbox", "searchbox", "spinbutton"}, FIELDS),
    "box": (FIELDS | TOGGLES, {"generic"}),
    "toggle": (TOGGLES, {"generic", "button"}),
    "dropdown": ({"combobox", "listbox"}, {"generic", "button", "textbox"}),
    "slider": ({"slider"}, {"generic"}),
    "text": ({TEXT}, _PRESSED | FIELDS | TOGGLES),
}
"""For each noun, the roles that it names, and those that may be drawn so."""
_NAMED_ROLE, _LIKELY_ROLE, _WRONG_ROLE = 0.5, 0.3, -0.5
_UNRELATED, _SURELY_RELATED = 0.3, 0.7
"""The cosines between which an embedding goes from saying nothing to saying what a synonym does."""


@dataclass(frozen=True, eq=False)
class Fit:
    """How a thing fits a description.

    Attributes:
        own: For each term, how like it is to a word of the thing's names.
        explained: For each term, how well the thing or its surroundings account for it.
        coverage: The sum of those, by the terms' weights.
        named: How fully the description gives one of its names, from 0 to 1.
        guessed: The same, by embeddings, for words that are like none on the screen.
        distance: How far it is from what the description says that it is beside.
    """

    thing: Thing
    own: tuple[float, ...]
    explained: tuple[float, ...]
    coverage: float
    named: float
    guessed: float
    role: float
    distance: float | None
    score: float


def fits(description: Description, screen: Screen, similarity: Similarity) -> list[Fit]:
    """Score everything on a screen, best first."""
    scorer = _Scorer(description, screen, similarity)
    return sorted(map(scorer.fit, screen.things), key=lambda fit: -fit.score)


def strange_terms(description: Description, screen: Screen) -> list[Term]:
    """List the telling words of a description that are like none on the screen."""
    return [
        term
        for term in description.terms
        if term.weight == 1 and term.part != "aside"
        if not any(likeness(term.word, word) for word in screen.words)
    ]


class _Scorer:
    def __init__(self, description: Description, screen: Screen, similarity: Similarity) -> None:
        self._description, self._terms, self._similarity = description, description.terms, similarity
        self._alike = [
            {
                word: score
                for word in screen.words
                if (score := likeness(term.word, word)) >= (PART if term.weight == 1 else SYNONYM)
            }
            for term in self._terms
        ]
        self._strange = [
            term
            for term in strange_terms(description, screen)
            if term.part != "anchor" and not term.word[0].isdigit()
        ]
        self._anchors = self._find_anchors(screen)

    def fit(self, thing: Thing) -> Fit:
        said = {word for name in thing.names for word in name}
        own = tuple(max((alike.get(word, 0) for word in said), default=0) for alike in self._alike)
        closeness, distance = self._beside_anchor(thing)
        explained = []
        for term, alike, own_score in zip(self._terms, self._alike, own, strict=True):
            around = max((score * thing.context.get(word, 0) for word, score in alike.items()), default=0)
            if term.part == "anchor":
                # "Under Billing" may be in that section, but "under Ann" is not in her row.
                is_level_with = any(is_level(thing.box, anchor) for anchor in self._anchors)
                around = max(closeness if alike else 0, 0 if is_level_with else 0.8 * around)
            elif term.part == "aside":
                around *= 0.6
            explained.append(max(own_score * _AS_OWN_WORD[term.part], around))
        coverage = sum(term.weight * each for term, each in zip(self._terms, explained, strict=True))
        named, guessed = max(map(self._named, thing.names), default=0), self._guessed(thing)
        role = self._role(thing)
        score = coverage + guessed + max(named, guessed)
        if thing.control.text in self._description.quotes:
            score += 0.2
        if role == _WRONG_ROLE or (thing.role == TEXT and role != _NAMED_ROLE):
            score *= 0.6
        return Fit(
            thing, own, tuple(explained), coverage, named, guessed, role, distance, score + max(role, 0)
        )

    def _named(self, name: Words) -> float:
        telling = [word for word in name if word not in FILLER] or name
        pairs = list(zip(self._terms, self._alike, strict=True))
        strength = max(
            (
                alike.get(word, 0) * term.weight * _AS_NAME[term.part]
                for word in telling
                for term, alike in pairs
            ),
            default=0,
        )
        given = sum(any(word in alike for term, alike in pairs if term.part != "anchor") for word in telling)
        return strength * (0.5 + 0.5 * given / len(telling)) if telling else 0

    def _guessed(self, thing: Thing) -> float:
        """Score by embeddings how near the strange words are to a control's name."""
        if not self._strange or thing.role == TEXT:
            return 0
        subject = [term for term in self._strange if term.part == "subject"]
        terms = subject or self._strange
        if any(each.role.endswith("dialog") for each in thing.control.containers) and thing.is_called("ok"):
            verbs = [term.word for term in subject if is_action(term.word)]
            if verbs and not any(
                likeness(verb, refusal) for verb in verbs for refusal in ("no", "keep", "back")
            ):
                return SYNONYM  # A dialog's OK does whatever it asks about.
        phrases = {" ".join(term.word for term in terms), *(term.word for term in terms[:4])}
        cosines = (self._similarity(phrase, " ".join(name)) for phrase in phrases for name in thing.names)
        share = (max(cosines, default=0) - _UNRELATED) / (_SURELY_RELATED - _UNRELATED)
        return SYNONYM * min(max(share, 0), 1) * (1 if subject else 0.5)

    def _role(self, thing: Thing) -> float:
        if not self._description.role:
            return 0
        named, likely = _ROLES[self._description.role]
        return _NAMED_ROLE if thing.role in named else _LIKELY_ROLE if thing.role in likely else _WRONG_ROLE

    def _find_anchors(self, screen: Screen) -> list[FrameBox]:
        """Find what the description says that its subject is beside."""
        pairs = [pair for pair in zip(self._terms, self._alike, strict=True) if pair[0].part == "anchor"]
        if not pairs:
            return []
        named = [(words(line.text), line.box) for line in screen.lines]
        named += [(name, thing.box) for thing in screen.controls for name in thing.names]
        scores = []
        for name, _ in named:
            score = sum(
                term.weight * max((alike.get(word, 0) for word in name), default=0) for term, alike in pairs
            )
            scores.append(score * (1 + 0.2 / len(name)) if score else 0)
        # Where "order" is on the screen and "1042" is not, another order is no anchor.
        if any(term.word[0].isdigit() and not alike for term, alike in pairs):
            return []
        best = max(scores, default=0) * (0.45 if self._description.relation == "between" else 1)
        return [box for (_, box), score in zip(named, scores, strict=True) if score and score > best - 0.05]

    def _beside_anchor(self, thing: Thing) -> tuple[float, float | None]:
        """Give how well a thing lies as the description says, and its distance from the anchor."""
        if self._description.relation == "between":
            centres = [anchor.centre for anchor in self._anchors if not thing.box.holds(anchor.centre)]
            detours = (
                math.dist(one, thing.box.centre) + math.dist(thing.box.centre, other) - math.dist(one, other)
                for one, other in combinations(centres, 2)
                if math.dist(one, other) > thing.box.height
            )
            return float(min(detours, default=math.inf) < thing.box.height / 2), None
        found = [
            (closeness, -gap(thing.box, anchor))
            for anchor in self._anchors
            if not thing.box.holds(anchor.centre)
            if (closeness := _lies(self._description.relation, thing.box, anchor))
        ]
        return (max(found)[0], -max(found)[1]) if found else (0, None)


def _lies(relation: str, box: FrameBox, anchor: FrameBox) -> float:
    """Score from 0 to 1 how well ``box`` lies in a relation to ``anchor``."""
    is_left, is_above = box.centre.x < anchor.centre.x, box.centre.y < anchor.centre.y
    if is_level(box, anchor):
        return float(
            relation == "beside" or relation in (("left", "before") if is_left else ("right", "after"))
        )
    if relation in (("above", "before") if is_above else ("below", "after")):
        return 1 if is_stacked(box, anchor) and relation in ("above", "below") else 0.7
    is_adjacent = gap(box, anchor) < 1.5 * max(box.height, anchor.height)
    return 0.5 if relation == "beside" and is_adjacent else 0
