"""The things on a screen, each with the words by which someone might know it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from screengauge.apps.snapshot import Control
from screengauge.episodes import Tree
from screengauge.geometry import FrameBox
from screengauge.matching.words import SYNONYM, Words, is_action, likeness, words

FIELDS = {"textbox", "searchbox", "spinbutton", "combobox", "listbox", "slider"}
TOGGLES = {"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}
TEXT = "text"
"""The role of a line that is part of no control."""

_ROWS = {"row", "listitem", "treeitem"}
_FLOATING = ("option", "menuitem")
"""How the roles start of controls that may open over a row."""
_NEARBY = 0.7
"""How surely words belong to a control when only their place says so."""


@dataclass(eq=False)
class Thing:
    """A control, or a line of text.

    Attributes:
        names: What it is called.
        context: The words of what holds it and of what lies beside it, each with how surely it belongs.
        lines: The lines of text that say which it is: its own, its label and its row's.
        twins: The other controls that are called the same, such as each row's Delete.
        row: The box of the row that it is in.
    """

    control: Control
    box: FrameBox
    names: list[Words]
    context: dict[str, float] = field(default_factory=dict)
    lines: list["Line"] = field(default_factory=list)
    twins: list["Thing"] = field(default_factory=list)
    row: FrameBox | None = None

    @property
    def role(self) -> str:
        return self.control.role

    @property
    def is_entry(self) -> bool:
        """Whether it holds a part of a form."""
        return self.role in FIELDS | TOGGLES

    @property
    def is_in_dialog(self) -> bool:
        return any(each.role.endswith("dialog") for each in self.control.containers)

    @property
    def only_leads(self) -> bool:
        """Whether it only leads to another part of the app."""
        in_menu = any(each.role in ("navigation", "tablist", "menubar") for each in self.control.containers)
        return in_menu or self.role == "tab" or (self.role == "link" and not self.twins)

    def holds(self, point: tuple[float, float]) -> bool:
        return self.box.holds(point) or any(FrameBox(*box).holds(point) for box in self.control.boxes)

    def may_hide_an_icon(self, point: tuple[float, float]) -> bool:
        """Tell whether it is a row that takes clicks, and a point in it is well clear of its words."""
        x, y = point
        own = [line.box for line in self.lines if line.owner is self]
        is_clear = bool(own) and all(gap(box, FrameBox(x, y, x, y)) > 2 * box.height for box in own)
        return is_clear and self.role in _ROWS | {"generic", "link"}

    def does_as(self, other: "Thing") -> bool:
        """Tell whether it is the other, or a link to the same page."""
        return self is other or bool(self.control.link and self.control.link == other.control.link)

    def is_called(self, *names: str) -> bool:
        """Tell whether one of its names starts with one of these words, or with a synonym."""
        return any(likeness(own[0], name) >= SYNONYM for own in self.names if own for name in names)

    def __str__(self) -> str:
        control = self.control
        drawn = (control.label, control.text) if control.role in FIELDS else (control.text, control.label)
        name = next((each for each in (*drawn, control.name) if any(map(str.isalnum, each))), control.text)
        name = name or next((" ".join(each) for each in self.names), "")
        role = "control" if control.role == "generic" else control.role
        subject = f"the {role} {name!r}" if name else f"the {role} at {list(map(round, self.box))}"
        holder = next((each for each in control.containers if each.name), None)
        if not self.twins:
            return subject
        if holder:
            return f"{subject} in the {holder.role} {holder.name!r}"
        level = [line for line in self.lines if line.owner is None and is_level(line.box, self.box)]
        return f"{subject} beside {level[0].text!r}" if level else subject


@dataclass(eq=False)
class Line:
    text: str
    box: FrameBox
    owner: Thing | None


class Screen:
    """A tree, indexed for matching."""

    def __init__(self, tree: Tree) -> None:
        self.tree, blocked = tree, (*tree.covered, *tree.disabled)
        # The edge that a cover leaves of a control is no other control.
        usable = (
            each
            for each in tree.controls
            if not any(each.role == whole.role and _is_within(each, whole) for whole in tree.covered)
        )
        self.controls = [
            Thing(each, FrameBox(*each.box), list(filter(None, map(words, (each.text, each.label)))))
            for each in (*usable, *blocked)
        ]
        boxes = [FrameBox(*line.box) for line in tree.lines]
        self.lines = [
            Line(line.text, box, self._owner(line.text, box))
            for line, box in zip(tree.lines, boxes, strict=True)
        ]
        texts = [
            Thing(Control(line.text, TEXT, line.box, line.text), line.box, [words(line.text)], lines=[line])
            for line in self.lines
            if line.owner is None and words(line.text)
        ]
        self.things = self.controls + texts
        self._find_rows()
        self._find_twins()
        for thing in self.controls:
            self._find_context(thing)
        self.names = {name for thing in self.things for name in thing.names}
        self.names |= {words(line.text) for line in self.lines}
        self.words = {word for name in self.names for word in name}
        self.words |= {word for thing in self.controls for word in thing.context}

    @staticmethod
    def control_at(tree: Tree, point: tuple[float, float]) -> Thing | None:
        """Find the control at a point, without the cost of indexing its tree."""
        things = (Thing(each, FrameBox(*each.box), []) for each in tree.controls)
        return _smallest([each for each in things if each.holds(point)])

    def at(self, point: tuple[float, float]) -> Thing | None:
        """Find what a click lands on: the innermost control, or else a line of text."""
        if control := _smallest([each for each in self.controls if each.holds(point)]):
            return control
        if line := next((each for each in self.lines if each.box.holds(point)), None):
            return line.owner or next((each for each in self.things if each.box is line.box), None)
        return None

    def _owner(self, text: str, box: FrameBox) -> Thing | None:
        """Find the control that a line is drawn on, or that it is the label of."""
        if drawn_on := _smallest([each for each in self.controls if each.holds(box.centre)]):
            return drawn_on
        labelled = [each for each in self.controls if each.control.label == text]
        nearest = min(labelled, key=lambda each: gap(each.box, box), default=None)
        return nearest if nearest and gap(nearest.box, box) < 15 * box.height else None

    def _find_rows(self) -> None:
        """Give each control its row. A tree may list a row for only some of the controls in it."""
        rows = {}  # With what holds each.
        for thing in self.controls:
            containers = thing.control.containers
            for depth, container in enumerate(containers):
                if container.role in _ROWS and container.box:
                    thing.row = FrameBox(*container.box)
                    rows[thing.row] = containers[depth + 1 :]
                    break
        for thing in self.controls:
            if not (thing.row or thing.role.startswith(_FLOATING)):
                beside = (row for row, holders in rows.items() if holders == thing.control.containers)
                x1, y1, x2, y2 = thing.box
                around = (
                    row for row in beside if row.x1 <= x1 and row.y1 <= y1 and x2 <= row.x2 and y2 <= row.y2
                )
                thing.row = min(around, key=lambda row: row.height, default=None)

    def _find_twins(self) -> None:
        alike = defaultdict(list)
        for thing in self.controls:
            if hidden := self._hidden_name(thing):
                thing.names.append(hidden)
            name = words(thing.control.label or thing.control.text) or hidden
            if not name and thing.role in FIELDS | TOGGLES and (label := self._label_by_place(thing)):
                thing.names.append(words(label.text))
                thing.lines.append(label)
                name = () if thing.row else words(label.text)
            # Icons with no name are the same control only where they are one above another.
            is_icon = not thing.names and thing.role not in FIELDS | TOGGLES
            alike[thing.role, name, is_icon and (thing.box.x1, thing.box.x2)].append(thing)
        for group in alike.values():
            for thing in group:
                thing.twins = [each for each in group if each is not thing]

    def _hidden_name(self, thing: Thing) -> Words:
        """Give a name that is not drawn, but for what repeats its row's, as in "Delete Ann Lee"."""
        name = words(thing.control.name)
        if not name or name in thing.names:
            return ()
        beside = {word for line in self._in_row(thing) if thing.row for word in words(line.text)}
        beside |= {word for each in thing.control.containers for word in words(each.name)}
        return (
            tuple(
                word
                for place, word in enumerate(name)
                if word not in beside or (place == 0 and is_action(word))
            )
            or name
        )

    def _label_by_place(self, thing: Thing) -> Line | None:
        """Find the label of a field or a toggle that the app does not tie to it."""
        box, free = thing.box, [line for line in self.lines if line.owner is None]
        left = [line for line in free if is_level(line.box, box) and line.box.x1 < box.x1]
        right = [line for line in free if is_level(line.box, box) and line.box.x1 > box.x1]
        above = [
            line for line in free if is_stacked(line.box, box) and -2 <= box.y1 - line.box.y2 < box.height
        ]
        near_right = [line for line in right if gap(line.box, box) < 2 * box.height]
        found = (near_right or left or right) if thing.role in TOGGLES else (left or above)
        return min(found, key=lambda line: gap(line.box, box), default=None)

    def _in_row(self, thing: Thing) -> list[Line]:
        row = thing.row
        return [
            line
            for line in self.lines
            if line.owner is not thing
            and (row.holds(line.box.centre) if row else is_level(line.box, thing.box))
        ]

    def _find_context(self, thing: Thing) -> None:
        def add(text: str, strength: float) -> None:
            for word in words(text):
                thing.context[word] = max(thing.context.get(word, 0), strength)

        thing.lines += [line for line in self.lines if line.owner is thing]
        for depth, container in enumerate(thing.control.containers):
            add(container.name, 1 if depth == 0 else 0.9)
            add(container.role, 1)
        if thing.role in FIELDS and not thing.names:  # A search box is often known only by its button.
            beside = (
                each for each in self.controls if each.role == "button" and is_level(each.box, thing.box)
            )
            for button in beside:
                if gap(button.box, thing.box) < thing.box.height:
                    add(button.control.text or button.control.name, 1)
        if thing.is_in_dialog and thing.is_called("ok"):  # It does whatever its dialog asks about.
            asked = (word for line in self.lines if line.owner is None for word in words(line.text)[:6])
            thing.names += [(word,) for word in asked if is_action(word)][:1]
        # A link is in the row that its own words name, as the buttons beside it are.
        if thing.row and thing.role in ("link", "generic") and not thing.twins:
            for text in (thing.control.text, *(line.text for line in thing.lines)):
                add(text, 1)
        for line, strength in self._surroundings(thing):
            # The button beside it says nothing of which this is, but a link with a customer's name does.
            if line.owner is None or (not line.owner.twins and line.owner.role in ("link", "generic")):
                add(line.text, strength)
                thing.lines.append(line)

    def _surroundings(self, thing: Thing) -> Iterator[tuple[Line, float]]:
        if thing.row:
            yield from ((line, 1) for line in self._in_row(thing))
        elif thing.twins:
            rivals = [each for each in thing.twins if is_level(each.box, thing.box)]
            for line in self.lines:
                reach = _reach(line.box, thing.box)
                if is_level(line.box, thing.box) and not rivals:
                    yield line, 0.9
                elif _shares_card(thing, line) or all(
                    reach < _reach(line.box, each.box) for each in thing.twins
                ):
                    yield line, _NEARBY
        else:  # As "Priority" stands before its choices.
            before = (line for line in self.lines if line.owner is None and line.box.x2 <= thing.box.x1)
            level = [line for line in before if is_level(line.box, thing.box) and line not in thing.lines]
            yield from ((line, _NEARBY) for line in level[-1:] if thing.role in TOGGLES | {"button"})


def is_level(one: FrameBox, other: FrameBox) -> bool:
    return one.y1 <= other.centre.y < one.y2 or other.y1 <= one.centre.y < other.y2


def is_stacked(one: FrameBox, other: FrameBox) -> bool:
    return one.x1 < other.x2 and other.x1 < one.x2


def gap(one: FrameBox, other: FrameBox) -> float:
    """Give the distance between two boxes, along the axes."""
    return max(one.x1 - other.x2, other.x1 - one.x2, 0) + max(one.y1 - other.y2, other.y1 - one.y2, 0)


def _is_within(part: Control, whole: Control) -> bool:
    return FrameBox(*whole.box).holds(FrameBox(*part.box).centre)


def _smallest(things: list[Thing]) -> Thing | None:
    return min(things, key=lambda each: each.box.width * each.box.height, default=None)


def _reach(line: FrameBox, control: FrameBox) -> tuple[bool, float]:
    """Rank how likely a line is to title a control. A title comes before what it titles."""
    return line.y1 >= control.y2, gap(line, control)


def _shares_card(thing: Thing, line: Line) -> bool:
    boxes = [FrameBox(*each.box) for each in thing.control.containers if each.box]
    own = (box for box in boxes if not any(box.holds(twin.box.centre) for twin in thing.twins))
    return any(box.holds(line.box.centre) for box in own)
