"""JSON, Python literals and calls, parsed as loosely as models write them. Nothing is evaluated."""

import re
from dataclasses import dataclass, field

NUMBER = r"[-+]?(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"

OBJECT_START = r"""(?:\[\s*+)?\{\s*+(?://[^\n]*+\s*+)?\\*+["']?[\w -]{1,60}+\\*+["']?\s*+[:=]"""
CALL_START = (
    r"(?<![\w.])(?:[a-z_][\w.]{0,60}+\((?=\s*+(?:[a-z_]\w{0,40}+\s*+=|[){]))|(?:[a-z_]\w{0,30}+\.){0,3}+"
    r"(?:[a-z_]{0,12}(?:click|tap|press|touch|hover|drag|swipe)(?:_?(?:at|on|to|element|mark))?"
    r"|(?:mouse_?)?move(?:_?(?:to|mouse))?|mouse_?down|select|choose)\()"
)
"""Matches a call's start. One with arguments by position looks like prose, and is known by its name."""

ASIDE_KEY = re.compile(
    r"thought|think|reason|analy|rationale|explan|observ|reflect|plan\b|note|comment|descri|summary|conclusion"
    r"|memory|candidate|alternat|reject|previous|history|initial|guess|draft|size|resolution|dimension|range"
    r"|colou?r|offset|delta|scroll|^(?:to|end\w*|why|label|text|title|alt|screen|image|window|viewport|coordinate2)$"
)
"""Matches a key whose value is never the answer."""

_IDLE_CALLS = ("wait", "finished", "done", "fail", "terminate", "calluser", "type", "hotkey", "screenshot")
_DEEPEST = 20
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?P<stop>```|</\w|\Z)
    | (?P<comment>(?://|\#\ )[^\n]*+|/\*[^*]*+\*/)
    | (?P<open>(?:[a-zA-Z_][\w.]*+\(|[(\[{{]))
    | (?P<close>[)\]}}])
    | (?P<comma>[,;])
    | (?P<colon>[:=])
    | (?P<string>"(?:[^"\\]++|\\.)*+"|(?<!\w)'(?:[^'\\]++|\\.|'(?=[a-z]))*+'|\\"[^"\\]*+\\")
    | (?P<number>{NUMBER})(?:\ ?px|\.)?(?![^\s,;:=)\]}}<`])
    | (?P<word>(?:<[^<>\s]{{1,40}}+>|[^\s,;:=()\[\]{{}}"`])++|.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_NOT_A_LETTER = re.compile(r"[\W_]+")


@dataclass
class Group:
    """An object, an array or a call."""

    name: str = ""
    """A call's name. Names and keys are in lower case, with only their letters and digits."""
    items: list["Value"] = field(default_factory=list)
    """The values that have no key."""
    fields: dict[str, "Value"] = field(default_factory=dict)
    closed: bool = False


Value = Group | float | str
"""A parsed value. ``null``, ``true`` and any other bare word are strings."""


def parse_group(text: str, start: int) -> tuple[Group, int]:
    """Parse from an opening bracket, or a call's name, to its end. Return the group and where it ends."""
    opening = _TOKEN.match(text, start)
    assert opening is not None
    return _rest_of_group(text, opening, 1)


def is_action(group: Group) -> bool:
    """Tell whether the group is a step that an agent takes, whether or not it needs a place."""
    return group.name in _IDLE_CALLS or "action" in group.fields


def normalised_key(name: str) -> str:
    """Keep only the letters and digits, in lower case."""
    return _NOT_A_LETTER.sub("", name).lower()


def _rest_of_group(text: str, opening: re.Match[str], depth: int) -> tuple[Group, int]:
    group = Group(normalised_key(opening[0].rpartition(".")[2]))
    position, key = opening.end(), None
    values: list[Value] = []
    while depth <= _DEEPEST:
        token = _TOKEN.match(text, position)
        assert token is not None
        kind = token.lastgroup
        if kind == "stop":
            break
        position = token.end()
        if kind == "open":
            inner, position = _rest_of_group(text, token, depth + 1)
            values.append(inner)
        elif kind == "number":
            values.append(float(token[kind]))
        elif kind == "word":
            values.append(token[kind])
        elif kind == "string":
            values.append(_unquoted(token[kind]))
        elif kind == "colon" and values and isinstance(name := values[-1], str):
            _add(group, key, values[:-1])  # The comma before this key may be missing.
            key, values = normalised_key(name), []
        elif kind in ("comma", "close"):
            _add(group, key, values)
            if kind == "close":
                group.closed = True
                return group, position
            key, values = None, []
    # The text may have ended in the middle of a number.
    _add(group, key, ["..."] if values and isinstance(values[-1], float) else values)
    return group, position


def _add(group: Group, key: str | None, values: list[Value]) -> None:
    if key is None:
        group.items += values
    elif len(values) == 1:
        group.fields[key] = values[0]
    else:
        group.fields[key] = Group(items=values or ["..."], closed=True)


def _unquoted(token: str) -> str:
    inside = token[2:-2] if token[0] == "\\" else token[1:-1]
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else escape[1], inside)
