"""What an agent's perception got wrong of a screen, by the app's own tree."""

from collections.abc import Iterator
from functools import cached_property

from screengauge.geometry import FrameBox
from screengauge.matching.grammar import FILLER, ROLE_NOUNS, WEAK_WORDS
from screengauge.matching.screen import FIELDS, TEXT, Line, Screen, Thing, is_level, is_stacked
from screengauge.matching.words import likeness, plain_words, words
from screengauge.protocol import Mark, Perception, TextLine

_MOST_LINES = 0.6
"""The share of such lines that perception must read, for one that it leaves out to be its fault."""


class Sight:
    """One tick's perception beside its tree. It is not blamed for marks or text that it never gives."""

    def __init__(self, observation: Perception | None, screen: Screen, by_marks: bool) -> None:
        self._seen, self._screen, self._by_marks = observation or Perception(()), screen, by_marks
        self._captions = [TextLine(mark.text, mark.box) for mark in self._seen.marks if mark.text]

    def fault(self, thing: Thing, sought: str) -> str | None:
        """Say why an agent that ``sought`` these words could not find the thing, if it could not."""
        if thing.control in self._screen.tree.disabled:
            return None
        if self._by_marks and thing.role != TEXT and not self._marks_on(thing):
            return f"perception put no mark on {thing}"
        wanted = _telling(sought)
        for line in thing.lines:
            is_own = line.owner is thing and (
                thing.role not in FIELDS or not thing.box.holds(line.box.centre)
            )
            is_needed = (
                is_own or words(line.text) in thing.names or not wanted.isdisjoint(plain_words(line.text))
            )
            if is_needed and (read := self.misreading(line)) is not None:
                return _misread(line.text, read)
        return self._miscaptioned(thing)

    def mistaken_for(self, thing: Thing, sought: str) -> str | None:
        """Say how a thing was read as the words that were ``sought``, if it was."""
        lacking = _telling(sought) - _true_words(thing)
        for line in thing.lines:
            if (read := self.misreading(line)) and not lacking.isdisjoint(plain_words(read)):
                return _misread(line.text, read)
        if not self._miscaptioned(thing):  # A right name may still come with another row's.
            lacking &= {word for twin in thing.twins for word in _true_words(twin)}
        for mark in self._marks_on(thing):
            if not lacking.isdisjoint(plain_words(mark.text)):
                return f"perception read {thing} as {mark.text!r}"
        return None

    def misreading(self, line: Line) -> str | None:
        """Give what a line was read as, if that is wrong. Empty text is for one that was left out."""
        if not plain_words(line.text):
            return None
        if read := self._reading(line):
            is_caption = line.owner is not None and not self._seen.texts  # That is judged by its control.
            return None if is_caption or says(read, line.text) else read
        is_drawn_on = line.owner is not None and line.owner.box.holds(line.box.centre)
        if line.owner and any(mark.text for mark in self._marks_on(line.owner)):
            return None
        return "" if self._share_read[is_drawn_on] >= _MOST_LINES else None

    def misreadings(self) -> Iterator[tuple[Line, str]]:
        """Give each line that was read as other words, with those."""
        return ((line, read) for line in self._screen.lines if (read := self.misreading(line)))

    def _miscaptioned(self, thing: Thing) -> str | None:
        control = thing.control
        captions = [mark.text for mark in self._marks_on(thing) if mark.text]
        if not captions or (thing.is_entry and not plain_words(control.text + control.label)):
            return None
        if _is_icon(thing):  # An icon has no text, so only perception that names all the others can be wrong.
            misnamed = [each for each in self._screen.controls if _is_icon(each) and self._is_misnamed(each)]
            return f"perception read {thing} as {captions[0]!r}" if misnamed == [thing] else None
        names = [control.text, control.label, control.name]
        names += [line.text for line in thing.lines if line.owner is thing]
        true = _true_words(thing)
        foreign = {word for twin in thing.twins for word in _true_words(twin)} - true
        for caption in captions:
            said = set(plain_words(caption))
            is_named = said <= true or any(says(caption, name) for name in names if plain_words(name))
            if is_named and not any(
                word in foreign or (word[0].isdigit() and word not in true) for word in said
            ):
                return None
        return f"perception read {thing} as {captions[0]!r}"

    def _is_misnamed(self, icon: Thing) -> bool:
        said = [word for mark in self._marks_on(icon) for word in words(mark.text) if len(word) > 1]
        named = [word for name in icon.names for word in name]
        return bool(said and icon.control.name) and not any(likeness(a, b) for a in said for b in named)

    def _marks_on(self, thing: Thing) -> list[Mark]:
        return [mark for mark in self._seen.marks if thing.holds(mark.click)]

    def _reading(self, line: Line) -> str:
        on_it = (each for each in self._seen.texts or self._captions if _overlap(each.box, line.box))
        return " ".join(each.text for each in sorted(on_it, key=lambda each: each.box.x1)).strip()

    @cached_property
    def _share_read(self) -> dict[bool, float]:
        """The share of lines that were read at all, of those drawn on controls and of the others."""
        read: dict[bool, list[bool]] = {True: [], False: []}
        for line in self._screen.lines:
            is_drawn_on = line.owner is not None and line.owner.box.holds(line.box.centre)
            read[is_drawn_on].append(bool(self._reading(line)))
        return {sort: sum(each) / max(len(each) - 1, 1) for sort, each in read.items()}


def says(text: str, wanted: str) -> bool:
    """Tell whether some run of a text's words spells ``wanted``, whatever the case, accents and spacing."""
    letters, said = "".join(plain_words(wanted)), plain_words(text)
    for start in range(len(said)):
        run = ""
        for word in said[start:]:
            run += word
            if run == letters:
                return True
            if not letters.startswith(run):
                break
    return False


def _is_icon(thing: Thing) -> bool:
    return not plain_words(thing.control.text + thing.control.label) and not thing.is_entry


def _misread(text: str, read: str) -> str:
    return f"the screen shows {text!r}, and perception read {repr(read) if read else 'nothing there'}"


def _telling(text: str) -> set[str]:
    return set(plain_words(text)) - FILLER - WEAK_WORDS - ROLE_NOUNS.keys()


def _true_words(thing: Thing) -> set[str]:
    control = thing.control
    texts = [control.text, control.label, control.name, control.role, *thing.context]
    return set(plain_words(" ".join([*texts, *(line.text for line in thing.lines)])))


def _overlap(one: FrameBox, other: FrameBox) -> bool:
    return is_level(one, other) and is_stacked(one, other)
