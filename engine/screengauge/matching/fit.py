"""Measure how well the words of a description fit each thing on a screen."""

from collections import defaultdict

from screengauge.matching.description import Description, Term
from screengauge.matching.grammar import DETERMINERS, FILLER
from screengauge.matching.screen import FIELDS, TEXT, TOGGLES, Screen, Thing
from screengauge.matching.words import PART, SAME_STEM, SYNONYM, Similarity, Words, likeness, words

Clues = dict[str, float]
"""How much of each clue of ``aim.WEIGHTS`` a thing has."""

_PRESSED = {"button", "link", "tab", "menuitem", "treeitem", "option", "generic", "object", "columnheader"}
_ROLES: dict[str, tuple[set[str], set[str]]] = {
    "button": ({"button"}, _PRESSED | TOGGLES),
    "link": ({"link"}, _PRESSED),
    "tab": ({"tab"}, _PRESSED),
    "option": ({"option", "menuitem"} | TOGGLES, _PRESSED | {"combobox"}),
    "menu": ({"menuitem", "combobox"}, _PRESSED | {"listbox"}),
    "field": ({"textbox", "searchbox", "spinbutton"}, FIELDS),
    "box": ({"textbox", "searchbox", "spinbutton", "checkbox"}, FIELDS | TOGGLES | {"generic"}),
    "toggle": (TOGGLES, {"generic", "button"}),
    "radio": ({"radio", "menuitemradio"}, TOGGLES | {"generic"}),
    "dropdown": ({"combobox", "listbox"}, {"generic", "button", "textbox"}),
    "slider": ({"slider"}, {"generic"}),
    "text": ({TEXT}, _PRESSED | FIELDS | TOGGLES),
}
"""For each noun, the roles that it names, and those that may be drawn so."""
_UNRELATED = 0.25
"""The cosine up to which an embedding says nothing."""


def strange_terms(description: Description, screen: Screen, least: float = PART) -> list[Term]:
    """List the telling words of a description that are like none on the screen."""
    return [
        term
        for term in description.terms
        if term.weight == 1 and term.part not in ("aside", "denied")
        if not any(likeness(term.word, word) >= least for word in screen.words)
    ]


def role_fit(description: Description, thing: Thing) -> int:
    """Give 1 if a thing is of the sort that is named, -1 if it cannot be taken for that, and else 0."""
    if not description.role:
        return 0
    named, likely = _ROLES[description.role]
    return 1 if thing.role in named else 0 if thing.role in likely else -1


class WordFit:
    """A description's words beside one screen's."""

    def __init__(self, description: Description, screen: Screen, similarity: Similarity) -> None:
        self._description, self._similarity = description, similarity
        self._alike = {
            term: {
                word: score
                for word in screen.words
                if (score := likeness(term.word, word)) >= (PART if term.weight == 1 else SYNONYM)
            }
            for term in description.terms
        }
        self._rows_of_twins = {each.row for each in screen.controls if each.twins and each.row}
        self._rows_of_links = {each.row for each in screen.controls if self._titles_its_row(each)}
        named = (each for each in screen.controls if each.twins and each.row and self._is_named(each))
        self._rows_of_named = {each.row for each in named}
        self._strange = strange_terms(description, screen)
        # Words that are all on the screen need no model.
        self._unspelt = [
            term
            for term in strange_terms(description, screen, SAME_STEM)
            if term.part != "anchor" and not term.word[0].isdigit()
        ]

    def clues(self, thing: Thing) -> Clues:
        return self._spelling(thing) | self._meaning(thing) | self._sort(thing)

    def _spelling(self, thing: Thing) -> Clues:
        """Credit the words that are like those of a thing's name, or of what is around it."""
        clues: Clues = defaultdict(float)
        name_words = {word for name in thing.names for word in name}
        for term, alike in self._alike.items():
            own = max((alike.get(word, 0) for word in name_words), default=0)
            around = max((score * thing.context.get(word, 0) for word, score in alike.items()), default=0)
            if term.part == "denied":
                clues["denied"] += term.weight * max(own, around)
            elif term.part == "anchor":
                is_in_another_row = thing.row and self._description.relation in ("above", "below")
                clues["the anchor's word around it"] += 0 if is_in_another_row else term.weight * around
            elif term.part != "aside":
                clues["proper word around it" if term.proper else "word around it"] += term.weight * around
            if term.part == "subject":
                clues["word of its name" if own >= SAME_STEM else "synonym of its name"] += term.weight * own
        if self._titles_its_row(thing):  # Its words say which row, as they do for the buttons beside it.
            return {clue: amount for clue, amount in clues.items() if "its name" not in clue}
        is_subject = clues["word of its name"] or clues["synonym of its name"]
        share = max(map(self._share_given, thing.names), default=0)
        return {**clues, "share of its name" if is_subject else "its name as a detail": share}

    def _titles_its_row(self, thing: Thing) -> bool:
        return thing.role in ("link", "generic") and not thing.twins and thing.row in self._rows_of_twins

    def _is_named(self, thing: Thing) -> bool:
        subjects = (alike for term, alike in self._alike.items() if term.part == "subject")
        return any(
            alike.get(word, 0) >= SYNONYM for alike in subjects for name in thing.names for word in name
        )

    def _is_one_of_its_row(self, thing: Thing) -> bool:
        """Tell whether a row's link has no lead over the buttons beside it, since a verb may be for those."""
        if not self._titles_its_row(thing):
            return False
        first, second, *_ = *words(self._description.text), "", ""
        has_object = second in DETERMINERS or any(each.proper for each in self._alike if each.word == second)
        has_strange_verb = has_object and any(each.word == first for each in self._strange)
        return has_strange_verb or thing.row in self._rows_of_named

    def _is_passed_over(self, thing: Thing) -> bool:
        """Tell whether words that are all understood say only which row, so that they are for its link."""
        said = self._description
        says_more = self._strange or said.role or said.sides or said.relation or said.ranks
        has_link = bool(thing.twins) and thing.row in self._rows_of_links
        return has_link and not says_more and not self._is_named(thing)

    def _share_given(self, name: Words) -> float:
        telling = [word for word in name if word not in FILLER] or name
        giving = [alike for term, alike in self._alike.items() if term.part in ("subject", "qualifier")]
        given = (max((alike.get(word, 0) for alike in giving), default=0) for word in telling)
        return sum(given) / max(len(telling), 1)

    def _meaning(self, thing: Thing) -> Clues:
        if not self._unspelt:
            return {}
        names = [" ".join(name) for name in thing.names]
        around = [line.text for line in thing.lines if line.owner is not thing]
        around += [each.name for each in thing.control.containers if each.name]
        strange = [term.word for term in self._unspelt[:6]]
        return {
            "all of it means its name": self._related([self._description.text], names),
            "strange words mean its name": self._related([" ".join(strange)], names),
            "a word means its row": self._related(strange, around[:8] if thing.twins else []),
        }

    def _related(self, said: list[str], shown: list[str]) -> float:
        cosines = (self._similarity(one, other) for one in said if one for other in shown)
        return max(max(cosines, default=0) - _UNRELATED, 0)

    def _sort(self, thing: Thing) -> Clues:
        fit, role = role_fit(self._description, thing), self._description.role
        is_icon = thing.role not in FIELDS | TOGGLES and sum(map(str.isalnum, thing.control.text)) < 2
        return {
            "its role": fit == 1,
            "another role": fit == -1,
            "is an icon, as said": self._description.is_icon and is_icon,
            "is a field, after a verb": self._description.is_order and not role and thing.role in FIELDS,
            "is its row's link": self._titles_its_row(thing),
            "only its row is named": self._is_passed_over(thing),
            "has twins": bool(thing.twins) or self._is_one_of_its_row(thing),
            "is only text": thing.role == TEXT and role != "text",
        }
