"""Parse a description of a control: what it names, what only locates that, and its position."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from screengauge.matching.grammar import (
    AXES,
    COUNTS,
    DETERMINERS,
    DIRECTIONS,
    FILLER,
    HOLDERS,
    ICON_NOUNS,
    MARKERS,
    RANKS,
    ROLE_NOUNS,
    TYPING_VERBS,
    VERBS_TOO,
    WEAK_WORDS,
)
from screengauge.matching.words import Words, is_action, words

Part = Literal["subject", "qualifier", "holder", "anchor", "aside", "denied"]
"""In "Delete for Ann, in the Leeds row, left of Edit, so that she goes, not Archive", one after another."""

_WEAK = 0.35
"""The weight of a word that is seldom a control's name, such as "open" or "button"."""
_QUOTED = re.compile(
    r"\"([^\"]+)\"|\u201c([^\u201d]+)\u201d|\xab([^\xbb]+)\xbb|`([^`]+)`|(?<!\w)['\u2018](.+?)['\u2019](?!\w)"
)
_PAUSE = re.compile(r"[;()\[\]]|[,:.!](?!\w)|(?<!the)\s(?:[->\u2013\u2014\u2192|/]|->)\s")
_COUNTED = re.compile(
    r"(?i)\bof the (?:two |three |four |five |six |\d )?"
    r"(?:(checkbox|box)es|(button|icon|link|tab|field|input|option)s)\b"
)
"""As in "the first of the three icons"."""
_LONGEST = 1000
MIDDLE = 0
"""The rank of the middle one."""


class Term(NamedTuple):
    word: str
    weight: float
    part: Part
    proper: bool = False
    """Whether it is given as it is on the screen: quoted, capitalised, or a number."""


class Rank(NamedTuple):
    number: int
    """From 1 for the first, from -1 for the last, or ``MIDDLE``."""
    axis: str
    """What is counted: "row", "column", or "" for the controls themselves."""


@dataclass
class Description:
    text: str
    terms: list[Term] = field(default_factory=list)
    role: str = ""
    """A value of ``ROLE_NOUNS``."""
    relation: str = ""
    """How it lies to what the anchor's terms name."""
    ranks: list[Rank] = field(default_factory=list)
    sides: list[str] = field(default_factory=list)
    is_icon: bool = False
    is_order: bool = False
    """Whether it is a verb and its object, as in "redeem the voucher", and no verb of typing."""
    quotes: list[str] = field(default_factory=list)


class _Token(NamedTuple):
    word: str
    verbatim: bool
    """Whether it is quoted or spells out a name, so that it is no grammar."""
    proper: bool


@dataclass
class _Clause:
    marker: str
    """A value of ``MARKERS``, "object" after a verb, or nothing."""
    tokens: list[_Token]
    opener: str = ""

    @property
    def content(self) -> list[_Token]:
        return [token for token in self.tokens if _weight(token) == 1]

    @property
    def role(self) -> str:
        nouns = [each.word for each in self.tokens if each.word in ROLE_NOUNS and not each.verbatim]
        # "Switch to Orders" and "check the total" ask for no toggle.
        if nouns and nouns[-1] in VERBS_TOO and len(self.tokens) == 1:
            return ""
        return ROLE_NOUNS[nouns[-1]] if nouns else ""


def parse(text: str, names: Collection[Words] = ()) -> Description:
    """Parse a description. ``names`` are the texts on the screen, in which "last" or "to" is no grammar."""
    text = re.sub(r"(?i)\b(search|address|url) bar\b", r"\1 field", text[:_LONGEST])
    text = re.sub(r"(?i)\b(?:me|us|it|them) (?=(?:in|out|up|on|off)\b)", "", text)  # As in "sign me out".
    text = _COUNTED.sub(r"\1\2", text)
    found = Description(text, quotes=[match[match.lastindex or 0] for match in _QUOTED.finditer(text)])
    clauses = list(_clauses(_tokens(text, names)))
    is_typing = any(token.word in TYPING_VERBS for token in clauses[0].tokens)
    found.is_order = not is_typing and any(clause.marker == "object" for clause in clauses[1:2])
    for clause, part in zip(clauses, _parts(clauses), strict=True):
        if part == "subject":
            found.is_icon |= any(each.word in ICON_NOUNS for each in clause.tokens)
            found.role = clause.role or found.role
        if part == "anchor":
            found.relation = found.relation or clause.marker
        elif part not in ("aside", "denied"):
            _read_position(clause, found)
        found.terms += [Term(each.word, _weight(each), part, each.proper) for each in clause.tokens]
    if not any(term.weight == 1 for term in found.terms):  # "Open" or "no" is then the name.
        found.terms = [
            term._replace(weight=1) if _is_the_name(term.word, names) else term for term in found.terms
        ]
    said = {term.word for term in found.terms if term.part != "denied"}
    found.terms = [
        term for term in found.terms if term.weight and not (term.part == "denied" and term.word in said)
    ]
    return found


def _is_the_name(word: str, names: Collection[Words]) -> bool:
    return word in ("no", "like") or (word in WEAK_WORDS and ((word,) in names or " " in word))


def _weight(token: _Token) -> float:
    word = token.word
    if token.verbatim:
        return 0.5 if word in FILLER and not token.proper else 1
    if word in FILLER or word in MARKERS:
        return 0
    is_grammar = word in WEAK_WORDS or word in ROLE_NOUNS or word in DIRECTIONS or _rank(word)
    return _WEAK if is_grammar else 1


def _rank(word: str) -> int:
    numbered = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)", word)
    return int(numbered[1]) if numbered else RANKS.get(word, 0)


def _count(word: str) -> int:
    """Read the number of a row. One of three digits is rather its name."""
    return int(word) if word.isdecimal() and len(word) < 3 else COUNTS.get(word, 0)


def _tokens(text: str, names: Collection[Words]) -> list[_Token | None]:
    """List the words, with ``None`` for each pause."""
    capitalised = re.findall(r"(?<=[^\s.!?:])\s+(\w+)", text) if text != text.upper() else ()
    capitals = {word for each in capitalised if each[0].isupper() and each != "I" for word in words(each)}
    tokens: list[_Token | None] = []
    start = 0
    for match in [*_QUOTED.finditer(text), None]:
        for number, piece in enumerate(_PAUSE.split(text[start : match.start() if match else None])):
            if number:
                tokens.append(None)
            tokens += _unquoted(words(piece), capitals, names)
        if match:
            tokens += [_Token(word, True, True) for word in words(match[match.lastindex or 0])]
            start = match.end()
    return tokens


def _unquoted(said: Words, capitals: set[str], names: Collection[Words]) -> Iterator[_Token]:
    spelt: set[int] = set()
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1):
            is_name = end - start > 1 or said[start] in capitals or _is_called(said, start)
            if is_name and said[start:end] in names:
                spelt.update(range(start, end))
    for place, word in enumerate(said):
        is_letter = len(word) == 1 and word in capitals
        yield _Token(word, place in spelt or is_letter, word in capitals or word[0].isdigit())


def _is_called(said: Words, place: int) -> bool:
    """Tell whether a word stands where only a name can, as "to" does in "the to field"."""
    before, after = said[place - 1 : place], said[place + 1 : place + 2]
    is_position = said[place] in DIRECTIONS or _rank(said[place]) != 0
    return before == ("the",) and not is_position and any(word in ROLE_NOUNS for word in after)


def _clauses(tokens: list[_Token | None]) -> Iterator[_Clause]:
    clause = _Clause("", [])
    for token in tokens:
        if token is None:
            yield clause
            clause = _Clause("", [])
        elif token.verbatim:
            if not clause.marker and _starts_object(clause, token) and not clause.tokens[-1].verbatim:
                yield clause
                clause = _Clause("object", [])
            clause.tokens.append(token)
        elif marker := MARKERS.get(token.word):
            is_open = clause.marker in ("aside", "denied") or token.word in ("to", "of", "that", "which")
            if marker == "qualifier" and is_open and clause.marker not in ("", "object", "qualifier"):
                continue  # It goes on with the anchor or the aside.
            if clause.tokens and clause.tokens[-1].word == "right" and marker != "qualifier":
                clause.tokens.pop()  # As in "right below".
            yield clause
            clause = _Clause(marker, [], token.word)
        elif token.word in DETERMINERS and clause.marker == "" and clause.tokens:
            yield clause
            clause = _Clause("object", [])
        elif not clause.marker and _starts_object(clause, token):
            yield clause
            clause = _Clause("object", [token])
        else:
            clause.tokens.append(token)
    yield clause


def _starts_object(clause: _Clause, token: _Token) -> bool:
    """Tell whether a word follows a verb, as in "save email"."""
    content = clause.content
    is_verb = len(content) == 1 and content[0] is clause.tokens[-1] and is_action(content[0].word)
    return is_verb and _weight(token) == 1 and not is_action(token.word)


def _parts(clauses: list[_Clause]) -> list[Part]:
    parts: list[Part] = []
    for clause in clauses:
        if clause.marker == "" or (clause.marker == "object" and clause.role):
            parts.append("subject")
        elif clause.marker in ("aside", "denied"):
            parts.append("aside" if clause.marker == "aside" else "denied")
        elif clause.marker in ("qualifier", "object"):
            has_holder = any(each.word in HOLDERS and not each.verbatim for each in clause.tokens)
            is_held = clause.opener in ("in", "on", "within", "inside") and has_holder
            # In "the row of Ann", Ann is the row's name.
            goes_on = parts[-1:] == ["holder"] and clause.opener in ("of", "for", "with", "whose")
            parts.append("holder" if (is_held and not clause.role) or goes_on else "qualifier")
        else:  # "On the left of the screen" has nothing to lie beside.
            is_anchor = any(_weight(token) and token.word not in DIRECTIONS for token in clause.tokens)
            parts.append("anchor" if is_anchor else "qualifier")
    if any(token.word in TYPING_VERBS and not token.verbatim for token in clauses[0].tokens[:1]):
        for place, clause in enumerate(clauses):  # In "type Ann into the name field", Ann is no name.
            if clause.opener in ("in", "into") and clause.role in ("field", "box"):
                asides: list[Part] = ["aside"] * place
                return [*asides, "subject", *parts[place + 1 :]]
    # In "the button to save it" and "click on Save", the name comes later.
    for place, clause in enumerate(clauses):
        subjects = [each for each, part in zip(clauses, parts, strict=True) if part == "subject"]
        if any(each.content for each in subjects):
            break
        has_role = any(each.role for each in subjects)
        if parts[place] == "qualifier" and (clause.content or (clause.role and not has_role)):
            parts[place] = "subject"
            if has_role and clause.role:  # In "the button in the Orders tab", it is a button.
                parts[place] = "qualifier"
    return parts


def _read_position(clause: _Clause, found: Description) -> None:
    """Note the ordinals and directions of a clause. A row's number is taken out of its words."""
    said = [token.word if not token.verbatim else "" for token in clause.tokens]
    sides = [DIRECTIONS[word] for word in (clause.opener, *said) if word in DIRECTIONS]
    if clause.opener == "from" and found.ranks and sides:  # As in "the second from the bottom".
        if sides[0] in ("bottom", "right"):
            found.ranks[-1] = found.ranks[-1]._replace(number=-abs(found.ranks[-1].number))
        return
    for place, word in enumerate(said):
        later = said[place + 1 :]
        axis = next((AXES[each] for each in later if each in AXES), "")
        if DIRECTIONS.get(word) == "middle":
            found.ranks.append(Rank(MIDDLE, axis))
        elif number := _rank(word):
            if said[place - 1 : place] and _rank(said[place - 1]):  # As in "second last".
                found.ranks[-1] = found.ranks[-1]._replace(number=-abs(found.ranks[-1].number))
            else:
                found.ranks.append(Rank(number, axis))
        elif word in ("row", "column") and later and (number := _count(later[0])):
            found.ranks.append(Rank(number, word))
            clause.tokens[place + 1] = _Token("the", False, False)
    found.sides += [side for side in sides if side != "middle" and side not in found.sides]
