"""Measure how well each thing lies where a description says: by a count, a side or a landmark."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise

from screengauge.geometry import FrameBox
from screengauge.matching.description import MIDDLE, Description, Rank
from screengauge.matching.fit import Clues, role_fit
from screengauge.matching.screen import FIELDS, TEXT, TOGGLES, Screen, Thing, gap, is_level, is_stacked
from screengauge.matching.words import likeness, words

_SAME_PLACE_PX = 8
_AS_GOOD = 1.5
"""The lead in score within which two things are counted together."""

Together = Callable[[FrameBox, FrameBox], bool]


class PlaceFit:
    """A description's places on one screen. ``scores`` are those that its other words give."""

    def __init__(self, description: Description, screen: Screen, scores: Mapping[Thing, float]) -> None:
        self._description, self._screen, self._scores = description, screen, scores

    def clues(self, thing: Thing) -> Clues:
        if thing.role == TEXT:
            return {}
        return self._by_count(thing) | self._by_side(thing) | self._by_anchor(thing)

    def _by_count(self, thing: Thing) -> Clues:
        clues: Clues = {}
        for rank in self._description.ranks:
            fits = [_is_counted(rank, thing, group) for group in self._groups(thing)]
            if rank.axis == "row" and thing.row:  # A row that lacks this control still counts.
                rows = {each.row for each in self._screen.controls if each.row}
                table = sorted(row for row in rows if (row.x1, row.x2) == (thing.row.x1, thing.row.x2))
                fits = [_is_at(rank.number, table.index(thing.row), len(table)), *fits[:1]]
            clues["counted so somehow"] = clues.get("counted so somehow", 0) + any(fits)
            clues["counted so"] = clues.get("counted so", 0) + _mean(fits)
        return clues

    def _by_side(self, thing: Thing) -> Clues:
        sides = self._description.sides
        ends = (_is_at_end(side, thing, group) for side in sides for group in self._groups(thing))
        return {"at that end": _mean([each for each in ends if each is not None])}

    def _by_anchor(self, thing: Thing) -> Clues:
        if not self._anchors:
            return {}
        lying = self._lying[thing]
        rivals = (
            each
            for each in self._screen.controls
            if self._lying[each] >= lying and self._scores[each] > self._scores[thing] - _AS_GOOD
        )
        others = [each for each in rivals if each is not thing]
        is_nearest = any(
            self._distance(thing, anchor) < math.inf
            and all(self._distance(thing, anchor) < self._distance(each, anchor) + 2 for each in others)
            for anchor in self._anchors
        )
        is_anchor = thing.box in self._anchors and not is_nearest
        return {"lies so": lying, "nearest that lies so": is_nearest, "is the anchor": is_anchor}

    def _groups(self, thing: Thing) -> list[frozenset[Thing]]:
        """List the sets among which someone might count a thing. Its other words narrow each."""
        kin = [each for each in self._screen.controls if _family(each) == _family(thing)]
        holder = thing.control.containers[:1]
        groups = [
            [thing, *thing.twins],
            [each for each in kin if each.control.containers[:1] == holder],
            _run(thing, sorted(kin, key=lambda each: each.box.x1), is_level),
            _run(thing, sorted(kin, key=lambda each: each.box.y1), is_stacked),
            [each for each in kin if role_fit(self._description, each) == 1],
        ]
        least = self._scores[thing] - _AS_GOOD
        narrowed = [[each for each in group if self._scores[each] > least] for group in groups]
        for choice in (narrowed, groups):
            if found := [frozenset(group) for group in choice if len(group) > 1 and thing in group]:
                return list(dict.fromkeys(found))
        return []

    @cached_property
    def _anchors(self) -> list[FrameBox]:
        """Find what the description says that its subject is beside."""
        terms = [term for term in self._description.terms if term.part == "anchor"]
        # Where "order" is on the screen and "1042" is not, another order is no anchor.
        if not terms or any(term.word[0].isdigit() and term.word not in self._screen.words for term in terms):
            return []
        named = [(words(line.text), line.box) for line in self._screen.lines]
        named += [(name, thing.box) for thing in self._screen.controls for name in thing.names]
        scored = [
            (sum(term.weight * max(likeness(term.word, word) for word in name) for term in terms), name, box)
            for name, box in named
            if name
        ]
        scores = [(score * (1 + 0.2 / len(name)), box) for score, name, box in scored if score > 0.5]
        best = max(scores, default=(0,))[0] * (0.45 if self._description.relation == "between" else 1)
        return [box for score, box in scores if score > best - 0.05]

    @cached_property
    def _lying(self) -> dict[Thing, float]:
        """How well each control lies to an anchor as the description says, from 0 to 1."""
        relation, lying = self._description.relation, {}
        for thing in self._screen.controls:
            anchors = [anchor for anchor in self._anchors if not thing.box.holds(anchor.centre)]
            if relation == "between":
                lying[thing] = float(any(_is_between(thing.box, *pair) for pair in combinations(anchors, 2)))
            else:
                lying[thing] = max((_lies(relation, thing.box, anchor) for anchor in anchors), default=0)
        return lying

    def _distance(self, thing: Thing, anchor: FrameBox) -> float:
        relation = self._description.relation
        lies = self._lying[thing] if relation == "between" else _lies(relation, thing.box, anchor)
        return gap(thing.box, anchor) if lies and not thing.box.holds(anchor.centre) else math.inf


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)


def _family(thing: Thing) -> str:
    return "field" if thing.role in FIELDS else thing.role if thing.role in TOGGLES else "pressed"


def _run(thing: Thing, ordered: list[Thing], together: Together) -> list[Thing]:
    """Give the unbroken row or column of things of one role that a thing is in."""
    in_line = [each for each in ordered if each.role == thing.role and together(each.box, thing.box)]
    runs = [in_line[:1]]
    for earlier, later in pairwise(in_line):
        if gap(earlier.box, later.box) > 3 * thing.box.height:
            runs.append([])
        runs[-1].append(later)
    return next((run for run in runs if thing in run), [])


def _is_counted(rank: Rank, thing: Thing, group: frozenset[Thing]) -> bool:
    boxes = [each.box for each in group]
    if rank.axis == "column":
        places = list(_lines(sorted(boxes), is_stacked))
    else:
        places = list(_lines(sorted(boxes, key=lambda box: box.centre.y), is_level))
    if not rank.axis:
        places = [[box] for line in places for box in sorted(line)]
    index = next(index for index, place in enumerate(places) if thing.box in place)
    return len(places) > 1 and _is_at(rank.number, index, len(places))


def _is_at(number: int, index: int, count: int) -> bool:
    if number == MIDDLE:
        return count > 2 and abs(index - (count - 1) / 2) < 1
    return index == (number - 1 if number > 0 else count + number)


def _lines(boxes: list[FrameBox], together: Together) -> Iterator[list[FrameBox]]:
    line = boxes[:1]
    for box in boxes[1:]:
        if not together(line[0], box):
            yield line
            line = []
        line.append(box)
    yield line


def _is_at_end(side: str, thing: Thing, group: frozenset[Thing]) -> bool | None:
    """Tell whether a thing is the furthest of a group to a side, or give ``None`` if they are all in line."""
    axis, together = (0, is_stacked) if side in ("left", "right") else (1, is_level)
    if all(together(each.box, thing.box) for each in group):
        return None
    sign = 1 if side in ("right", "bottom") else -1
    own = sign * thing.box.centre[axis]
    return all(sign * each.box.centre[axis] < own + _SAME_PLACE_PX for each in group)


def _is_between(box: FrameBox, one: FrameBox, other: FrameBox) -> bool:
    apart = math.dist(one.centre, other.centre)
    detour = math.dist(one.centre, box.centre) + math.dist(box.centre, other.centre) - apart
    return apart > box.height and detour < box.height / 2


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
