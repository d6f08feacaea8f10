"""The mark that one reply chooses: in JSON, a call or a tag, or failing those in prose."""

import operator
import re
from collections.abc import Sequence

from screengauge.agents.conventions.absence import is_nothing, reports_absence, with_absence
from screengauge.agents.conventions.candidates import Candidate, NoValue, pick_answer
from screengauge.agents.conventions.literals import (
    ASIDE_KEY,
    CALL_START,
    OBJECT_START,
    Group,
    Value,
    is_action,
    parse_group,
)
from screengauge.agents.conventions.reasoning import answer_part

_QUALIFIER = r"(?:final|chosen|selected|best|target|click)?"
# In order of trust.
_KEYS = (
    re.compile(r"final(?:mark|answer|choice)"),
    re.compile(rf"{_QUALIFIER}mark(?:id|number)?"),
    re.compile(r"answer|choice|result|selection|selected"),
    re.compile(rf"{_QUALIFIER}(?:(?:element|b?box|label)?(?:id|index|idx|number)|element)"),
)
_LARGEST = 10**9

_WHOLE = r"-?[0-9]{1,9}+(?!\w|[.,][0-9]|[ \t]*+[-+*/%][ \t]*+[0-9])"
_SEPARATOR = r"[^\w,\n.-]{0,4}+(?:(?:is|number)\b[^\w,\n.-]{0,4}+)?"
_SCANNER = re.compile(
    rf"""(?P<group>{OBJECT_START}|{CALL_START})
    | <mark>\s*+(?P<tagged>{_WHOLE}|none|null)\s*+</mark>
    | ["']mark\\?["']\s*+:\s*+["']?(?P<keyed>{_WHOLE}|null)
    | (?:\bmark|标记){_SEPARATOR}(?P<named>{_WHOLE})\]?
    | (?:\b(?:number|id|element|box|label(?:l?ed)?)\b{_SEPARATOR}|\#|\[(?=-?\d++\]))(?P<vague>{_WHOLE})\]?
    | \b(?:(?:choose|pick|go\ with)|select(?=\W*+\d++(?!\ \w))|(?:answer|choice)(?:\ is)?)[\s:=*`"']{{1,9}}+
      (?P<chosen>{_WHOLE})
    | (?<![^\n])[ *`\#]{{0,9}}+(?P<listed>[0-9]{{1,9}}+)(?=[ *`]*+(?::\s|\(|-\ ))
    | (?:(?<![^\n])|(?<=[.!?]\ )|(?<=\bso\ )|(?<=\bso:\ )|(?<=\bit\ is\ )|(?<=\bit's\ ))
      [ *`(\["']{{0,9}}+(?P<alone>{_WHOLE})(?=[ *`)\]"'.]*+(?:\n|\Z))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ANOTHER = re.compile(r"(?:,|,? (?:or|and)) #?\d++(?!\w)")


def read_mark(reply: str) -> int | NoValue:
    """Return the number of the mark that a reply gives as its answer."""
    mark = _mark_in(reply)
    return NoValue.UNREADABLE if mark is None else mark


def _mark_in(reply: str) -> int | NoValue | None:
    text = answer_part(reply)
    found = with_absence(text, _candidates(text))
    # Prose about marks goes through them in any order, so the last one named is no conclusion.
    return pick_answer(text, found, operator.eq, last_mention_wins=False) if found else None


def _candidates(text: str) -> list[Candidate[int]]:
    found: list[tuple[str, Candidate[int]]] = []
    position = 0
    while match := _SCANNER.search(text, position):
        kind, position = match.lastgroup, match.end()
        assert kind is not None
        start = match.start(kind) if kind == "chosen" else match.start()  # The words before it give its rank.
        structured = kind in ("group", "tagged", "keyed")
        mark: int | NoValue | None
        if kind == "group":
            group, position = parse_group(text, start)
            mark = _mark_in_group(group)
        elif not structured and (another := _ANOTHER.match(text, position)):
            mark, position = NoValue.UNREADABLE, another.end()
        else:
            mark = NoValue.ABSENT if is_nothing(match[kind]) else int(match[kind])
        if mark is not None:
            found.append((kind, Candidate(start, position, mark, structured)))
    # Before "mark 7", something such as "Box 2" or "#1042" is text on the screen.
    last_named = max((i for i, (kind, _) in enumerate(found) if kind == "named"), default=0)
    return [candidate for i, (kind, candidate) in enumerate(found) if kind != "vague" or i >= last_named]


def _mark_in_group(group: Group) -> int | NoValue | None:
    if reports_absence(group):
        return NoValue.ABSENT
    fields = {key: value for key, value in group.fields.items() if not ASIDE_KEY.search(key)}
    *answer_keys, id_key = _KEYS
    given = [[value for key, value in fields.items() if each.fullmatch(key)] for each in answer_keys]
    if values := next(filter(None, given), None):
        return _one_of([_mark_under_key(value) for value in values])
    inner = [value for value in (*fields.values(), *group.items) if _holds_fields(value)]
    nested = [_mark_in_group(value) if isinstance(value, Group) else _mark_in(str(value)) for value in inner]
    if marks := [mark for mark in nested if mark not in (None, NoValue.OTHER_ACTION)]:
        return _one_of(marks)
    values = [value for key, value in fields.items() if id_key.fullmatch(key)]
    if values := values or (group.items if group.name else []):
        return _one_of([_mark_under_key(value) for value in values])
    return NoValue.OTHER_ACTION if is_action(group) else None


def _holds_fields(value: Value) -> bool:
    """Tell whether a value is an object or a call, parsed or still in a string."""
    if isinstance(value, Group):
        return bool(value.name or value.fields) or any(map(_holds_fields, value.items))
    start = _SCANNER.match(value) if isinstance(value, str) else None
    return start is not None and start.lastgroup == "group"


def _mark_under_key(value: Value) -> int | NoValue | None:
    if is_nothing(value):
        return NoValue.ABSENT
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < _LARGEST else None
    if isinstance(value, str):
        return _mark_in(value)
    if value.name or value.fields:
        return _mark_in_group(value)
    return _one_of([_mark_under_key(item) for item in value.items])


def _one_of(marks: Sequence[int | NoValue | None]) -> int | NoValue:
    return marks[0] if len(set(marks)) == 1 and marks[0] is not None else NoValue.UNREADABLE
