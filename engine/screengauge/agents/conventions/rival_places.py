"""Numbers that compete with a reply's place: the same in other units, or an answer in an unknown form."""

import re
from collections.abc import Sequence

from screengauge.agents.conventions.candidates import Candidate
from screengauge.agents.conventions.place import Place, numbers_in

_UNIT = r"\b(?:(?P<pixels>pixels?|absolute)|normali[sz]\w++|relative(?! to)|fractions?|percent\w*+)\b"
_UNIT_BEFORE = re.compile(
    rf"{_UNIT}(?:[ a-z]|0(?:-| to )10*+){{0,40}}+[ =(*`]*+(?::[\s*`]*+(?:json\n)?)?\Z", re.IGNORECASE
)
_UNIT_AFTER = re.compile(rf"[ (*`]*+(?:in |as an? )?{_UNIT}(?: \w++)?\)?(?:[.,;\n]| or\b|\Z)", re.IGNORECASE)
_CONTEXT = 80

_NO_ANSWER = re.compile(
    r"(?<![\d.])(?:[\d.]++(?: ?px| pixels)? ?(?:(?:[x\xd7]|by) ?[\d.]++|wide|tall|high|% (?:sure|confident))"
    r"|0(?:[-\u2013]| to )10*+\b)"
    r"|\b(?:width|height|size|confidence)(?:\W{1,4}| of | is )[\d.]++"
    r"|\(\d++, ?\d++, ?\d++\)|\(0, ?0\)[^.\n]*+",
    re.IGNORECASE,
)
"""Matches sizes, scales, colours and descriptions of the axes."""
_NUMBER = r"(?<![\w.])\d++(?:\.\d++)?(?!st|nd|rd|th)"
_PAIR = re.compile(rf"({_NUMBER})(?=\D{{1,60}}+({_NUMBER}))")
_ASSIGNED = re.compile(r"\b(\w++) ?= ?\Z")
_UNREAD_CALL_OR_CUT_OFF = re.compile(
    r"(?:click|tap)\w{0,9}+\((?!\)|(?:x=)?x, ?(?:y=)?y[,)])|(?:[(\[]|\b[xy] ?[=:])[ \d.]*+\Z"
    r"|\b(?:at|about|around|approximately)\Z",
    re.IGNORECASE,
)


def in_declared_units(text: str, found: list[Candidate[Place]], span: int | None) -> list[Candidate[Place]]:
    """Leave out places that are said to be in other units than the convention's, if a peer is not."""
    if len(found) < 2:
        return found
    kept = [candidate for candidate in found if not _in_other_units(text, candidate, span)]
    structured = any(candidate.structured for candidate in found)
    has_peer = any(isinstance(each.value, Place) and each.structured == structured for each in kept)
    return kept if has_peer else found


def _in_other_units(text: str, candidate: Candidate[Place], span: int | None) -> bool:
    before = _UNIT_BEFORE.search(text, max(candidate.start - _CONTEXT, 0), candidate.start)
    unit = _UNIT_AFTER.match(text, candidate.end) or before
    if unit is None or not isinstance(candidate.value, Place):
        return False
    if unit["pixels"]:
        return span is not None
    return span is None or (max(candidate.value.corners) <= 1) != (span == 1)


def unread_answer_follows(text: str, found: Sequence[Candidate[Place]], chosen: Candidate[Place]) -> bool:
    """Tell whether two numbers, a call or an unfinished place follow ``chosen``, outside all ``found``."""
    later = [candidate for candidate in found if candidate.start >= chosen.start]
    own = numbers_in(text[chosen.start : chosen.end])
    for candidate, end in zip(later, [*(each.start for each in later[1:]), None], strict=True):
        unread = _NO_ANSWER.sub("", text[candidate.end : end])
        # Single digits count things, as in "row 2 of 5".
        if any(len(each) > 1 and float(each) not in own for pair in _PAIR.findall(unread) for each in pair):
            return True
    rest = text[later[-1].end :]
    if variable := _ASSIGNED.search(text, max(chosen.start - _CONTEXT, 0), chosen.start):
        rest = rest.replace("*", "").replace(f"({variable[1]})", "()")
    return _UNREAD_CALL_OR_CUT_OFF.search(rest) is not None
