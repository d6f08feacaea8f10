"""Rules that pick the answer among the places or marks that a text names.

Structure outranks prose, and among equals the last is the conclusion. What stays in doubt is unreadable.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import pairwise
from typing import Generic, TypeVar

T = TypeVar("T")


class NoValue(Enum):
    ABSENT = "says that the thing is not there"
    UNREADABLE = "stands where an answer should, and is none"
    OTHER_ACTION = "does something that needs no place, such as waiting"


@dataclass(frozen=True, slots=True)
class Candidate(Generic[T]):
    start: int
    end: int
    value: T | NoValue
    structured: bool
    """Whether it is JSON, a call or a tag, as opposed to prose."""


class _Rank(IntEnum):
    MENTIONED = 1
    IMPLIED = 2
    STATED = 3


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_CONTEXT = 160
"""How many characters beside a candidate are read for what they say of it."""
_WORD = re.compile(r"[^\W\d_]")
_MARKUP = re.compile(r"```\w*+|<action>\w++|<[^<>]*+>|\b\w++>|\bimport \w++|\bawait\b")
_LIST_SEPARATOR = re.compile(r"(?:[\s,;*-]|\d++[.)]|<[^<>]*+>|\w++>|await|[\w.]++\(.*+|(?:#|//) .*+)*+")
_COMMENT = re.compile(r"(?<!\S)(?:#|//) .*+\Z")
_SENTENCE_END = re.compile(r"[.!?。](?:\s|\Z)|\n")

# What comes just before a candidate, in its sentence.
_REJECTED = _pattern(
    r"(?:\bnot|n't|\bnever|\brather than|\binstead of|\bignor\w+|\bavoid\w*|\bunlike)"
    r"(?: (?:be|(?:to )?(?:click|hit|press|tap)|use|choose|pick|on|at|to be confused with))*+"
    r"(?: (?:the|that)(?: [\w-]+){1,3}?)?(?: at)?[ (*`]*+\Z"
)
_OF_THE_AXES = _pattern(
    r"\b(?:(?:origin|size|resolution|dimensions|(?:the|this) (?:screen|screenshot|image|display) is)"
    r"(?: (?:is|are|of|at|about|around|roughly|approximately))*+[ :=*`]*+[(\[][\d, ]++[)\]]"
    r"|(?:range|scale)(?: (?:is|of))?[ :]++[(\[]0,[ \d]++[)\]])\Z"
)
"""Unlike the others here, it matches the candidate itself too."""
_LABEL = _pattern(r"\b(?:slot|cell|row|tab|page|item|step|tile|level) \Z")
_REMARK = _pattern(
    r"(?:\A\W*+(?:alternatively|otherwise|after(?:wards?| that))|\bfallback|\bfor reference"
    r"|\bif (?:that|this|it) (?:fails|does(?: not|n't) work)"
    r"|\b(?:this|that|which|it) (?:should|will|would) (?:then )?(?:open|show|display|reveal|expand))\b"
    r"[^.]*+\Z"
)
"""Matches the start of a second choice, or of what follows the click."""
_RELATION = (
    r"(?:(?:left|right|north|south|east|west) of|(?:next|close|adjacent|relative|compared) to|away from"
    r"|beside|above|below|under|underneath|beneath|near|opposite|before|after|inside|within)"
)
_THING = r"(?: (?!(?:is|are|has|holds|contains|it|its|so)\b)[\w'\"-]++){0,5}?[ (*`]*+\Z"
_LANDMARK = _pattern(
    r"[ ,;(*`\u2013\u2014-]*+(?:(?:which is|just|directly|right(?! of)|immediately|slightly|to the"
    r"|\d+ ?\w+) )*+"
    rf"(?:{_RELATION}|in|on|to (?:open|close|select|reach)){_THING}"
)
_MAYBE_A_LANDMARK = _pattern(
    rf"\b{_RELATION} the{_THING}|\b(?:while|whereas|(?:continue|extend)s to)\b[^,]*+\Z"
)
_ANSWER_IS = _pattern(
    r"\b(?:answer|final \w+|final)(?: (?:is|would be|will be))?[\s:=*`\"']*+\Z|答案\w?[\s:]*+\Z"
)
_ANNOUNCED = _pattern(
    r"\A\W*+(?:coordinates?|point|position|location|cent(?:er|re)|click|result|output|target)[ *]*+:\W*+\Z"
    r"|\b(?:click|tap|choose|pick|select|go with)(?: at| on)?[ :*`]*+\Z|\*\*\Z"
    r"|(?:\A\W*+|\bI(?:'ll| will) )(?:click|tap) [\w '\"-]+ at[ *`]*+\Z"
)
_CONCLUDING = _pattern(r"\b(?:so|therefore|thus|hence|correct|best|giving|gives)\b|所以|因此")
_GUESSING = _pattern(r"\b(?:first|initial\w*|might|maybe|perhaps|could|guess|draft|example|e\.g|like)\b")
_REASONING_LINE = _pattern(r"[#* \t]*+(?:thoughts?|thinking|reason(?:ing)?|analysis|rationale|plan)[* ]*+:")

# What comes after one.
_DENIED = _pattern(
    r"[ *`]*+(?:is|was|would be)(?: wrong| incorrect| unrelated| irrelevant"
    r"|(?: not|n't) (?:it|the|an?|what|right|correct))\b"
    r"|[ *`]*+(?:is|being|as) the (?:origin|(?:top|upper|bottom|lower)[- ](?:left|right)"
    r"(?: corner)?(?! [a-z]+ ?[.,]))"
)
_END_OF_OTHER_TAG = _pattern(
    r"[^<]*+</(?![xy]>|\w*(?:point|box|coord|pos|loc|click|mark|action|call|param|arg|result|output|response))"
)
"""A tag that no answer is known to come in may be one more name for reasoning."""
_RETRACTED = _pattern(
    r"\b(?:wait|but|oh|hmm|actually)\W{1,3}no[,.!]|\A\W{1,4}no[,.!](?! ?\d)|\bscratch that\b"
    r"|\b(?:that|this|which)(?: is|'s| was) (?:the )?(?:wrong|incorrect|not (?:it|right|correct)\b)"
)
_REVISED = _pattern(
    r"\b(?:wait[,.!]|actually\b|correction\b|instead[,:]|sorry\b|on second thought|I meant?\b)"
)
_EITHER = _pattern(r"[\s,(*`]*+(?:or\b[^.\n]*+|(?:and(?: at)?|/)[ *`]*+)\Z")
_CLICK = _pattern(r"click|tap|down\(")
_PRESS_IN_PLACE = _pattern(r"(?:click|down)\((?:\)|button|['\"])|drag_?(?:to|rel)\(")

REFUSAL = (
    r"(?:not|n't|unable to|fail\w* to)(?: \w+ly| able to| seem to)?"
    r" (?:see|find|locate|spot|identify|detect)\b"
    r"|(?:not|n't)(?: \w+ly| be)? (?:found|seen|present|visible|shown|displayed|exist|appear|contain|match)"
    r"|(?:not|n't) (?:t?here|among|part of|available|be clicked|what you"
    r"|(?:on|in) (?:the |this )?(?:screen|image|view))"
    r"|\b(?:is|are|'s|see|has|shows|but) no\b|(?:^|[.\n] ?)no \w|\b(?:none of|neither)\b"
    r"|\bis (?:missing|absent|nowhere)\b|\bunfortunately\b|\bneed to (?:first )?(?:scroll|open)\b"
)
"""Matches words that may say that the thing is not there. The fast path's engine reads it too."""
_REFUSAL = _pattern(rf"(?:{REFUSAL})(?![\w -]{{0,20}}\b(?:other|label|text|tooltip|caption)s?\b)")
_NO_REFUSAL = _pattern(r"\"[^\"\n]{1,80}+\"|\bits (?:label|text|tooltip|caption) [^.,]*+")
"""Matches words quoted from the screen, and remarks on a part of the thing."""


def pick_answer(
    text: str,
    found: Sequence[Candidate[T]],
    agree: Callable[[T | NoValue, T | NoValue], bool],
    *,
    last_mention_wins: bool,
    unread_answer_follows: Callable[[Candidate[T]], bool] = lambda _: False,
) -> T | NoValue:
    """Return the value that ``text`` settles on.

    Args:
        text: A reply without its reasoning.
        found: Its candidates, in order.
        agree: Compares two values.
        last_mention_wins: Whether prose that concludes with nothing means the last thing that it names.
        unread_answer_follows: Tells whether the text after a candidate may answer in an unknown form.
    """
    found = [candidate for candidate in found if not _in_comment(text, candidate)]
    ranked = _ranked(text, _with_lists_joined(text, found))
    if not ranked:
        return NoValue.UNREADABLE
    top = max(rank for rank, _ in ranked)
    at = max(i for i, (rank, _) in enumerate(ranked) if rank == top)
    winner = ranked[at][1]
    in_passing = top is not _Rank.STATED and not winner.structured and not isinstance(winner.value, NoValue)
    if in_passing and (_refuses(text, winner, top) or unread_answer_follows(winner)):
        return NoValue.UNREADABLE
    if len(ranked) == 1:
        return winner.value

    peers = [candidate for rank, candidate in ranked if rank == top]
    rivals = list(_alternatives(text, [candidate for _, candidate in ranked], winner))
    if winner.structured:
        peers = [peer for peer in peers if peer.structured]
    elif top is _Rank.IMPLIED:
        rivals += [peer for peer in peers if peer.structured]
    if len(peers) > 1 and not _has_words(text[peers[-2].end : winner.start]):
        rivals.append(peers[-2])
    if top is _Rank.MENTIONED:
        unsure = winner.value is NoValue.ABSENT or _MAYBE_A_LANDMARK.search(_sentence_before(text, winner))
        if unsure or not last_mention_wins:
            rivals += peers
    rivals += [later for rank, later in ranked[at + 1 :] if _contests(text, later, rank, winner, top)]
    return winner.value if all(agree(winner.value, rival.value) for rival in rivals) else NoValue.UNREADABLE


def _refuses(text: str, winner: Candidate[T], rank: _Rank) -> bool:
    """Tell whether the text may say that the thing is not there. A conclusion overrules what is before it."""
    doubted = text if rank is _Rank.MENTIONED else text[winner.end :]
    return _REFUSAL.search(_NO_REFUSAL.sub("it", doubted)) is not None


def _with_lists_joined(text: str, found: Sequence[Candidate[T]]) -> list[Candidate[T]]:
    """Make one candidate of structures in a row. A list has its best first, and a script its first press."""
    lists: list[list[Candidate[T]]] = []
    for candidate in found:
        if lists and _continues(text, lists[-1], candidate):
            lists[-1].append(candidate)
        else:
            lists.append([candidate])
    joined = []
    for listed in lists:
        usable = [each for each in listed if not isinstance(each.value, NoValue)] or listed
        ends = [each.end for each in usable[1:]] + [len(text)]
        pressed = (each for each, end in zip(usable, ends, strict=True) if _presses(text, each, end))
        best = next(pressed, usable[0])
        joined.append(Candidate(listed[0].start, listed[-1].end, best.value, best.structured))
    return joined


def _presses(text: str, step: Candidate[T], end: int) -> bool:
    """Tell whether a step clicks, or moves the pointer to where a button is pressed before ``end``."""
    if "move" in text[step.start : step.end].lower() and _PRESS_IN_PLACE.search(text, step.end, end):
        return True
    return _CLICK.search(text, step.start, step.end) is not None


def _continues(text: str, listed: Sequence[Candidate[T]], candidate: Candidate[T]) -> bool:
    gap = text[listed[-1].end : candidate.start]
    if not (candidate.structured and listed[-1].structured) or "```" in gap or _REVISED.search(gap):
        return False
    if _in_code_block(text, candidate):
        return True
    if not _LIST_SEPARATOR.fullmatch(gap):
        return False
    return "\n" not in gap or not _has_words(_sentence_before(text, listed[0]))


def _in_code_block(text: str, candidate: Candidate[T]) -> bool:
    return text.count("```", 0, candidate.start) % 2 == 1


def _in_comment(text: str, candidate: Candidate[T]) -> bool:
    start = max(candidate.start - _CONTEXT, 0)
    return _in_code_block(text, candidate) and _COMMENT.search(text, start, candidate.start) is not None


def _ranked(text: str, found: Sequence[Candidate[T]]) -> list[tuple[_Rank, Candidate[T]]]:
    """Rank the candidates that the text does not reject, take back, or name only in passing."""
    acts_otherwise = any(candidate.value is NoValue.OTHER_ACTION for candidate in found)
    ranked: list[tuple[_Rank, Candidate[T]]] = []
    for i, candidate in enumerate(found):
        gap = text[found[i - 1].end if i else 0 : candidate.start]
        after = text[candidate.end : found[i + 1].start if i + 1 < len(found) else None]
        sentence = _sentence_before(text, candidate)
        lead = sentence[-len(gap) :] if gap else ""
        if candidate.value is NoValue.OTHER_ACTION or _REJECTED.search(lead) or _DENIED.match(after):
            continue
        if _OF_THE_AXES.search(text, candidate.start - len(lead), candidate.end):
            continue
        if i + 1 < len(found) and _END_OF_OTHER_TAG.match(after):
            continue
        if ranked and (_LANDMARK.match(gap) or _LABEL.search(lead)):
            continue
        if ranked and _REMARK.search(gap[-_CONTEXT:] if ranked[-1][1].structured else lead):
            continue
        # A call that merely ends the last sentence does not outrank an answer that was stated.
        answered = candidate.structured and bool(ranked) and ranked[-1][0] is _Rank.STATED
        last = i + 1 == len(found) and not (answered and not _REVISED.search(gap))
        rank = _rank(text, candidate, lead, gap if i else "", last=last)
        if _RETRACTED.search(after):
            ranked = [each for each in ranked if each[0] is _Rank.STATED]
            continue
        if candidate.structured:
            passing = candidate.value is NoValue.UNREADABLE  # Such as the prompt's format, quoted.
        else:
            passing = acts_otherwise or (rank is _Rank.MENTIONED and _on_reasoning_line(text, candidate))
        if rank is _Rank.STATED or not passing:
            ranked.append((rank, candidate))
    return ranked


def _rank(text: str, candidate: Candidate[T], lead: str, gap: str, *, last: bool) -> _Rank:
    """Rank a candidate. ``lead`` is its sentence since the one before, and ``gap`` all text since then."""
    begins = not _has_words(_sentence_before(text, candidate))
    ends_text = last and _ends_text(text, candidate)
    if _ANSWER_IS.search(text, max(candidate.start - 40, 0), candidate.start):
        return _Rank.STATED
    if candidate.structured:
        if begins or ends_text:
            return _Rank.STATED
        if _GUESSING.search(lead):
            return _Rank.MENTIONED
        return _Rank.STATED if lead.rstrip(" `*").endswith(":") or _CONCLUDING.search(lead) else _Rank.IMPLIED
    announced = _ANNOUNCED.search(lead)
    if ends_text and (begins or _REVISED.search(gap)):
        return _Rank.STATED
    rest = _SENTENCE_END.split(text[candidate.end : candidate.end + _CONTEXT], maxsplit=1)[0]
    if not _has_words(rest) and (begins or announced) and _starts_text(text, candidate.start - len(lead)):
        return _Rank.STATED
    if announced or (last and (_CONCLUDING.search(lead) or _REVISED.search(gap))):
        return _Rank.IMPLIED
    return _Rank.MENTIONED


def _contests(text: str, later: Candidate[T], rank: _Rank, winner: Candidate[T], top: _Rank) -> bool:
    """Tell whether something of a lower rank, after the winner, may be the real conclusion."""
    if rank < top - 1:
        return False
    if winner.structured and not later.structured:
        return _ends_text(text, later) and not _starts_text(text, winner.start)
    return True


def _alternatives(text: str, found: Sequence[Candidate[T]], winner: Candidate[T]) -> Iterator[Candidate[T]]:
    for pair in pairwise(found):
        if winner in pair and _EITHER.match(text, pair[0].end, pair[1].start):
            yield from pair


def _on_reasoning_line(text: str, candidate: Candidate[T]) -> bool:
    line = text.rfind("\n", 0, candidate.start) + 1
    return _REASONING_LINE.match(text, line, line + _CONTEXT) is not None


def _sentence_before(text: str, candidate: Candidate[T]) -> str:
    return _SENTENCE_END.split(text[max(candidate.start - _CONTEXT, 0) : candidate.start])[-1]


def _starts_text(text: str, position: int) -> bool:
    return position < _CONTEXT and not _has_words(text[:position])


def _ends_text(text: str, candidate: Candidate[T]) -> bool:
    rest = text[candidate.end : candidate.end + _CONTEXT]
    return len(rest) < _CONTEXT and not any(map(str.isalnum, _MARKUP.sub("", rest)))


def _has_words(text: str) -> bool:
    return _WORD.search(_MARKUP.sub("", text)) is not None
