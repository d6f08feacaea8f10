"""Take an English description apart: what is wanted, and how it lies to other things."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from screengauge_reference.vocabulary import Words, phrases, words

Direction = Literal["left", "right", "above", "below"]
Relation = Direction | Literal["before", "after", "beside", "row", "column", "between"]
Form = Literal[
    "button", "entry", "checkbox", "slider", "field", "dropdown", "number", "label", "icon", "slot", "bar"
]

# "at the top left of the panel" is a place in the panel, not beside it.
_SIDE = r"(?:(?:to|on|at) the )?(?<!top[ -])(?<!bottom[ -])(?<!upper[ -])(?<!lower[ -])"
_RELATIONS: dict[Relation, str] = {
    "between": r"(?:in )?between",
    "left": rf"{_SIDE}left (?:of|from)|in front of|west of",
    "right": rf"{_SIDE}right (?:of|from)|east of",
    "above": r"(?:right )?(?:above|over)|on top of|atop|north of",
    "below": r"(?:right )?(?:below|under|beneath|underneath)|south of",
    "before": r"(?:right )?before|preceding",
    "after": r"(?:right )?after|following",
    "beside": r"(?:right )?(?:next to|beside)|adjacent to|alongside"
    r"|closest to|nearest(?: to)?|near|by(?= the)",
    "row": r"across from|opposite|level with|in line with|(?:in|on) the same (?:row|line) as"
    r"|(?:in|on) the (?:row|line) (?:of|for|with)"
    r"|(?:in|on|of) the(?= .+ (?:row|line)(?:$|,))",
    "column": r"in the same column as|(?:in|of) the(?= .+ column(?:$|,))",
}
_CONTAINER = re.compile(
    r"(?<=\S) (?:in|on|of|from|inside) (?:the|this|my) (?:\S+ ){0,3}"
    r"(?:list|panel|window|menu|dialog|bar|palette|toolbar|sidebar|section|screen|corner)\b",
    re.I,
)
_SPLIT = re.compile("|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in _RELATIONS.items()), re.I)
_QUOTED = re.compile(r"\"([^\"]+)\"|\u201c([^\u201d]+)\u201d|(?<!\w)['\u2018](.+?)['\u2019](?!\w)")
_WHOLE_SCREEN = {"screen", "frame", "image", "picture", "view", "scene", "window", "map"}

_FORMS: dict[Form, str] = {
    "checkbox": "checkbox|check box|tick box|tickbox|box|radio|toggle button|toggle switch",
    "slider": "slider|handle|knob|thumb|scrollbar",
    "field": "field|input box|text box|textbox|edit box|search box",
    "dropdown": "dropdown|drop down|selector|combo|spinner",
    "number": "number|numbers|value|amount|count|counter|digit|digits|score|price|cost|readout|total",
    "icon": "icon|symbol|picture|image|portrait|arrow|arrows|thumbnail|logo|marker|tool|emblem|badge|swatch",
    "slot": "slot|tile|cell|square",
    "bar": "bar|meter|gauge",
    "label": "label|text|word|heading|header|title|caption|name",
    "entry": "entry|option|item|row|line|tab|link|choice|menu|setting",
    "button": "button|control",
}
_FORM_OF = {phrase: form for form, listed in _FORMS.items() for phrase in listed.split("|")}
_LABELLED_FORMS = ("checkbox", "slider", "field", "dropdown", "number")
_ORDINALS = {
    "first": 1,
    "second": 2,
    "third": 3,
    "fourth": 4,
    "fifth": 5,
    "sixth": 6,
    "seventh": 7,
    "eighth": 8,
}
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5}
_PLACES: dict[Direction, str] = {
    "left": "left leftmost west western",
    "right": "right rightmost east eastern",
    "above": "top upper topmost uppermost north northern highest",
    "below": "bottom lower bottommost lowest south southern foreground",
}
_FILLER = frozenset(
    words(
        "a an the this that these those it its one ones i me my we our you your is are am be was of to in "
        "on at for from with and or so as by into just directly immediately please which where what that "
        "says say reads labelled labeled called named marked written click press tap hit choose pick "
        "select go open switch toggle "
    )
)


@dataclass(frozen=True)
class Phrase:
    text: str

    @cached_property
    def subject(self) -> str:
        """The words without "in the Towns list", whose title would be taken for the thing wanted."""
        return self.text if _QUOTED.search(self.text) else _CONTAINER.sub("", self.text)

    @cached_property
    def words(self) -> Words:
        return words(self.subject)

    @cached_property
    def content(self) -> Words:
        """The words that could tell one caption from another."""
        return tuple(word for word in self.words if word not in {*_FILLER, *_FORM_OF, *_ORDINALS})

    @cached_property
    def literal(self) -> Words:
        """Words given as they appear on screen: in quotes, or else capitalised in mid-sentence."""
        if quoted := _QUOTED.search(self.text):
            return words(quoted[quoted.lastindex or 0])
        tokens = self.subject.split()
        if tokens and (set(words(tokens[0])) <= _FILLER or tokens[1:2] in (["the"], ["a"], ["my"])):
            tokens[0] = ""
        marked = [token for token in tokens if token[:1].isupper() or any(map(str.isdigit, token))]
        if len(tokens) > 1 and marked == tokens[:1]:
            return ()
        return tuple(word for word in words(" ".join(marked)) if word != "i")

    @cached_property
    def form(self) -> Form | None:
        """The sort of control named: the last such noun before any clause that qualifies it."""
        if self.words and (closing := _FORM_OF.get(self.words[-1])) in _LABELLED_FORMS[:4] and self.literal:
            return closing  # As in: Connect to the Internet checkbox.
        unquoted = " ".join(words(_QUOTED.sub("", self.text)))
        head = re.split(r"(?<=\w) (?:in|on|of|for|with|that|which|at|to|from|showing) ", unquoted)[0]
        named = [
            phrase
            for phrase in phrases(tuple(head.split()))
            if phrase in _FORM_OF and phrase not in self.literal
        ]
        last = max(named, key=lambda phrase: (head.rfind(phrase) + len(phrase), len(phrase)), default=None)
        return _FORM_OF[last] if last else None

    @cached_property
    def places(self) -> list[Direction]:
        named = set(words(self.text)) - set(self.literal)
        return [place for place, listed in _PLACES.items() if named.intersection(listed.split())]

    @cached_property
    def ordinal(self) -> int | None:
        """The position named: from 1 for the first, or from -1 for the last."""
        said = " ".join(word for word in self.words if word not in self.literal)
        if not (found := re.search(rf"\b({'|'.join(_ORDINALS)}|last|\w+most)\b", said)):
            return None
        backwards = re.search(r"\b(last|rightmost|bottommost|from the (right|bottom|end))\b", said)
        return _ORDINALS.get(found[1], 1) * (-1 if backwards else 1)

    @property
    def names_a_thing(self) -> bool:
        """Whether it names a thing, as "click on the old mill" does and "mill the grain" does not."""
        return bool(re.match(r"((click|tap)( on)? )?(the|a|an|my) ", " ".join(self.words)))


@dataclass(frozen=True)
class Related:
    """A parsed relation: the box (``head``) next to (``relation``) Fullscreen (``anchors``)."""

    head: Phrase
    relation: Relation
    anchors: tuple[Phrase, ...]

    @property
    def steps(self) -> int:
        """How many steps away: 2 for "the second button below" and for "two rows below"."""
        counted = (_COUNTS[word] for word in self.head.words[-2:] if word in _COUNTS)
        return next(counted, self.head.ordinal or 1)


def parse_relation(description: str) -> Related | None:
    # Words inside quotes are a caption's, whatever they look like.
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), description).rstrip(". ")
    for match in _SPLIT.finditer(masked):
        relation = next(name for name in _RELATIONS if match[name])
        head, rest = description[: match.start()].strip(), description[match.end() :].strip(" .")
        if not head and "," in rest:
            rest, head = rest.split(",", 1)
        if relation in ("row", "column"):
            rest = re.sub(r" (row|line|column)$", "", rest, flags=re.I)
        anchors = tuple(
            map(Phrase, re.split(r" and ", rest, maxsplit=1) if relation == "between" else [rest])
        )
        named = set(anchors[0].words) - _FILLER - _WHOLE_SCREEN
        if relation in ("row", "column") and not anchors[0].literal:
            named -= {*_ORDINALS, "last", "middle", *" ".join(_PLACES.values()).split()}
        if named and (relation != "between" or len(anchors) == 2):
            return Related(Phrase(head), relation, anchors)
    return None


def parse_label(description: str) -> Related | None:
    """Parse a control named by its label, as in: the Music slider, or: the tick box for Sound."""
    whole = Phrase(description)
    if whole.form not in _LABELLED_FORMS and not (whole.form == "icon" and whole.literal):
        return None
    head, *label = re.split(r" (?:for|of) ", description, maxsplit=1)
    if not label:
        head, label = f"the {whole.form}", [" ".join(whole.literal).upper() or " ".join(whole.content)]
    return Related(Phrase(head), "row", (Phrase(label[0]),)) if label[0] else None
