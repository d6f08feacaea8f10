"""Describe a snapshot's controls so that exactly one thing fits each description."""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from screengauge.apps.snapshot import Container, Control, Snapshot
from screengauge.geometry import FrameBox

_NOUNS = {
    "checkbox": "checkbox",
    "radio": "radio button",
    "switch": "switch",
    "textbox": "field",
    "searchbox": "search field",
    "spinbutton": "field",
    "combobox": "drop-down",
    "listbox": "list",
    "slider": "slider",
    "button": "button",
    "link": "link",
    "tab": "tab",
    "menuitem": "menu item",
    "menuitemcheckbox": "menu item",
    "menuitemradio": "menu item",
    "option": "option",
    "columnheader": "column heading",
}
_FIELDS = {"textbox", "searchbox", "spinbutton", "combobox", "listbox"}
_TOGGLES = {"checkbox", "radio", "switch"}
_ROWS = {"row", "listitem", "treeitem"}
_PLACES = {
    "dialog": "dialog",
    "alertdialog": "dialog",
    "menu": "menu",
    "menubar": "menu bar",
    "toolbar": "toolbar",
    "tablist": "tab bar",
    "navigation": "navigation",
    "banner": "page header",
    "contentinfo": "page footer",
    "complementary": "sidebar",
    "rowgroup": "table's header",
}
"""Containers that can be recognised without a name."""
_NAMED_PLACES = {"article": "card", "form": "form", "table": "table", "window": "window", "tabpanel": "panel"}
_LONGEST_WORDS, _LEAST_SIDE_PX = 80, 4
_WIDEST_ICON, _MOST_LINES_BELOW = 5, 5
_ADDRESS = re.compile(r"(\w+:)?[/\\]\S*$")
_TITLE_HEIGHT = 1.2
"""How much taller than a control's text the same words must be, to pass for a title."""
_SHORTCUT = re.compile(r"\s*[(\[](?:ctrl|alt|shift|cmd|\u2318|\u21e7|f\d)[^)\]]*[)\]]\s*$", re.IGNORECASE)
_NOT_THERE = (
    "Export invoice", "Renew membership", "Book a table", "Track parcel", "Redeem voucher",
    "Request refund", "Approve timesheet", "Compare plans", "Schedule pickup", "Transfer ownership",
    "Claim reward", "Reserve seat",
)  # fmt: skip
"""Words for absent targets. None has a customary icon, which could be on the screen with no name."""

_Lines = Sequence[tuple[str, FrameBox]]


class Description(NamedTuple):
    """What an agent is told, and the control that it means. An absent target has none."""

    text: str
    kind: str
    control: Control | None


def describe(snapshot: Snapshot, seed: str = "") -> list[Description]:
    """Describe each control that can be told from all others, and some things that are not there.

    ``seed`` chooses the absent ones.
    """
    screen = _Screen(snapshot)
    found = [each for control in snapshot.controls if (each := screen.description_of(control))]
    counts = Counter(folded(each.text) for each in found)
    found = [each for each in found if counts[folded(each.text)] == 1]
    if found and snapshot.exhaustive:
        found += screen.absent(found, random.Random(seed))
    return found


def words_of(control: Control) -> str:
    """Give the words by which a person would know a control, or nothing."""
    # What is drawn in a field is its value or a hint, so its label says more.
    drawn = (control.label, control.text) if control.role in _FIELDS else (control.text, control.label)
    name = _SHORTCUT.sub("", control.name.strip().partition("\n")[0]).rstrip(".")
    if control.role == "object":
        name = _spelt_out(name)
    for words in (*drawn, name):
        if any(map(str.isalnum, words)):
            return " ".join(words.split()).strip(" :*")
    return " ".join(control.text.split())


@lru_cache(10_000)
def folded(text: str) -> str:
    """Return what is left of words when case, spacing and outer punctuation are ignored."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^\W+|[^\w+#]+$", "", plain) or plain


class _Screen:
    """A snapshot, indexed for finding what else would fit a description."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._controls, self._pixels = snapshot.controls, snapshot.pixels
        self._alike: dict[tuple[str, str], list[Control]] = defaultdict(list)
        for control in snapshot.controls:
            spellings = (
                {words_of(control), control.text} if control.text else {words_of(control), control.name}
            )
            for words in {"", *map(folded, spellings)}:
                self._alike[_look(control), words].append(control)
        self._drawn_alike: dict[bytes, list[Control]] = defaultdict(list)
        for control in (each for each in snapshot.controls if not each.text):
            self._drawn_alike[self._picture(control)].append(control)
        self._lines = [(line.text, FrameBox(*line.box)) for line in snapshot.lines]
        self._places: dict[str, list[FrameBox]] = defaultdict(list)
        for text, box in self._lines:
            self._places[folded(text)].append(box)
        self._landmarks = [
            (text, box)
            for text, box in self._lines
            if len(self._places[folded(text)]) == 1 and 2 < len(text) <= _LONGEST_WORDS / 2
        ]
        self._obscured = set(map(folded, snapshot.obscured))
        self._drawn = _tokens(" ".join(text for text, _ in self._lines))
        named = (f"{each.text} {each.label} {each.name}" for each in snapshot.controls)
        self._said = self._drawn | _tokens(" ".join([*named, *snapshot.obscured]))

    def description_of(self, control: Control) -> Description | None:
        box, words = FrameBox(*control.box), words_of(control)
        if min(box.width, box.height) < _LEAST_SIDE_PX or len(words) > _LONGEST_WORDS:
            return None
        if not words and _look(control) in ("button", "object"):
            return None
        subject, kind = _subject(control, words)
        if subject.endswith("icon") and (box.width > _WIDEST_ICON * box.height or _ADDRESS.match(words)):
            return None
        if kind == "icon" and _look(control) != "button":
            # Its name is not drawn, so its place says more.
            others = [each for each in self._alike[_look(control), ""] if each is not control]
            if relation := next(self._relations(control, others, ()), None):
                return Description(f"{_subject(control, '')[0]} {relation}", "relational", control)
        rivals = [each for each in self._alike[_look(control), folded(words)] if each is not control]
        if kind == "icon":
            rivals += [each for each in self._drawn_alike[self._picture(control)] if each is not control]
        twins = self._twins(control, words) if kind == "text" and _look(control) == "button" else []
        if not rivals and not twins and folded(words) not in self._obscured:
            return Description(subject, kind, control)
        if relation := next(self._relations(control, rivals, twins), None):
            return Description(f"{subject} {relation}", "relational", control)
        if not rivals and twins and all(self._is_title(twin, control) for twin in twins):
            return Description(subject, kind, control)
        return None

    def absent(self, found: Sequence[Description], chance: random.Random) -> Iterator[Description]:
        """Describe a button that the screen lacks, and a control of a row that it lacks."""
        choices = chance.sample(_NOT_THERE, len(_NOT_THERE))
        if words := next((each for each in choices if not (_tokens(each) - {"a"}) & self._said), None):
            yield Description(f'the "{words}" button', "text", None)
        for each in found:
            if numbered := re.fullmatch(r"(.* in the row of \D*)([1-9]\d{2,8})(\D*)", each.text):
                if (other := str(int(numbered[2]) + chance.randrange(300, 900))) not in self._said:
                    yield Description(f"{numbered[1]}{other}{numbered[3]}", "relational", None)
                return

    def _picture(self, control: Control) -> bytes:
        """Give a control's pixels. Two icons that are drawn alike cannot be told apart by their names."""
        x1, y1, x2, y2 = (max(round(edge), 0) for edge in control.box)
        patch = self._pixels[y1:y2, x1:x2]
        return patch.tobytes() if patch.size and (patch != patch[0, 0]).any() else control.key.encode()

    def _twins(self, control: Control, words: str) -> list[FrameBox]:
        """Find the same words where they belong to no control: a title, or a button that is disabled."""
        same = self._places.get(folded(words), ())
        owners = (
            [each for each in self._controls if folded(words) in map(folded, (each.text, each.label))]
            if same
            else []
        )
        if any(folded(each.label) == folded(words) for each in owners):
            return []
        parts = [FrameBox(*part) for each in [control, *owners] for part in (each.box, *each.boxes)]
        return [box for box in same if not any(part.holds(box.centre) for part in parts)]

    def _is_title(self, twin: FrameBox, control: Control) -> bool:
        own = [box.height for _, box in self._lines if FrameBox(*control.box).holds(box.centre)]
        return bool(own) and twin.height >= _TITLE_HEIGHT * max(own)

    def _relations(
        self, control: Control, rivals: Sequence[Control], twins: Sequence[FrameBox]
    ) -> Iterator[str]:
        """Yield phrases that are true of the control, and of none of its rivals."""
        box, words = FrameBox(*control.box), folded(words_of(control))
        others = [*twins, *(FrameBox(*rival.box) for rival in rivals)]
        taken = {self._phrase(container, words) for rival in rivals for container in rival.containers}
        for container in control.containers:
            phrase = self._phrase(container, words)
            if phrase and phrase not in taken and not any(_may_hold(container, box, twin) for twin in twins):
                yield phrase
        if words in self._obscured:
            return
        landmarks = [each for each in self._landmarks if folded(each[0]) != words]
        yield from self._beside(control, others, landmarks)
        yield from self._below(box, others, landmarks)

    def _beside(self, control: Control, others: Sequence[FrameBox], landmarks: _Lines) -> Iterator[str]:
        """Yield where a control is from the words on its line, if no other is there too."""
        box = FrameBox(*control.box)

        def nearness(line: FrameBox) -> float:
            is_caption = control.role in _TOGGLES and line.x1 > box.x1 and _gap(box, line) < line.height
            return -1 if is_caption else _gap(box, line)

        def fits_too(other: FrameBox, line: FrameBox) -> bool:
            if not _level(other, line) or _gap(other, line) > 3 * (_gap(box, line) + line.height):
                return False
            if nearness(line) >= 0:
                return True
            # In a line of radio buttons, each has its own caption.
            return other.x1 < line.x1 and not any(
                _level(other, between) and other.x1 < between.x1 < box.x1 for _, between in self._lines
            )

        level = [(text, line) for text, line in landmarks if _level(box, line)]
        for text, line in sorted(level, key=lambda each: nearness(each[1])):
            if box.holds(line.centre) or line.holds(box.centre) or _gap(box, line) > 8 * line.height:
                continue
            if not any(fits_too(other, line) for other in others):
                yield f'to the {"right" if line.x1 < box.x1 else "left"} of "{text.strip(" :")}"'

    def _below(self, box: FrameBox, others: Sequence[FrameBox], landmarks: _Lines) -> Iterator[str]:
        """Yield the nearest words above a control, if they are not as near above another."""
        above = [(text, line) for text, line in landmarks if _is_under(box, line)]
        if not above:
            return
        text, line = max(above, key=lambda each: each[1].y2)
        drop = max(box.y1 - line.y2, 0)
        is_on_a_control = any(
            FrameBox(*each.box).holds(line.centre) for each in self._controls if each.role != "link"
        )
        if drop > _MOST_LINES_BELOW * line.height or is_on_a_control:
            return

        def fits_too(other: FrameBox) -> bool:
            if _is_under(other, line):
                return other.y1 - line.y2 <= 2 * drop + line.height
            # Words over the first of a row are over all of it, unless the others have words of their own.
            captions = (each for _, each in self._lines if each.y2 > line.y1)
            return _level(other, box) and not any(_is_under(other, each) for each in captions)

        if not any(map(fits_too, others)):
            yield f'{"just below" if drop < line.height else "below"} "{text.strip(" :*")}"'

    def _phrase(self, container: Container, words: str) -> str | None:
        """Name a container. Its own name is used only if it is drawn, since an agent has only the pixels."""
        name = " ".join(container.name.split())
        is_drawn = bool(_tokens(name)) and _tokens(name) <= self._drawn and len(name) <= _LONGEST_WORDS
        if container.role in _ROWS:
            return f"in the row of {name}" if is_drawn and folded(name) != words else None
        if is_drawn and folded(name) != words:
            return f'in the "{name}" {(_PLACES | _NAMED_PLACES).get(container.role, "section")}'
        if container.role in _PLACES:
            return f"in the {_PLACES[container.role]}"
        return None


def _subject(control: Control, words: str) -> tuple[str, str]:
    """Give a control's description without regard to any other, and its kind."""
    noun = _NOUNS.get(control.role, "item")
    if control.role == "object":
        return f"the {words}", "world"
    if not words:
        return f"the {noun}", "icon"
    if words in " ".join(f"{control.text} {control.label}".split()):
        return f'the "{words}" {noun}', "text"
    if _look(control) == "button":
        return f'the "{words}" icon', "icon"
    return f'the {noun} for "{words}"', "icon"


def _look(control: Control) -> str:
    """Name the controls that it could be taken for. A link, a tab and a button may all be drawn alike."""
    if control.role in _FIELDS:
        return "field"
    if control.role in _TOGGLES:
        return "toggle"
    return control.role if control.role in ("slider", "object") else "button"


def _may_hold(container: Container, control: FrameBox, twin: FrameBox) -> bool:
    if container.box:
        return FrameBox(*container.box).holds(twin.centre)
    return container.role in _ROWS and _level(control, twin)


def _spelt_out(name: str) -> str:
    """Turn a name such as TreasureChest2 into words. Its number tells nothing that can be seen."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", re.sub(r"[\s_-]*\d+[dD]?$", "", name))
    return " ".join(words.lower().split())


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))


def _level(one: FrameBox, other: FrameBox) -> bool:
    return one.y1 <= other.centre.y < one.y2 or other.y1 <= one.centre.y < other.y2


def _is_under(box: FrameBox, line: FrameBox) -> bool:
    return box.y1 >= line.centre.y and box.x1 < line.x2 and line.x1 < box.x2


def _gap(one: FrameBox, other: FrameBox) -> float:
    return max(one.x1 - other.x2, other.x1 - one.x2, 0)
