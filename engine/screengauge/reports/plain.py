"""Users' and models' text, made safe for a terminal or a page."""

import re
import unicodedata

_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_ESCAPE = re.compile(r"\\(?:\\|x([0-9a-f]{2})|u([0-9a-f]{4}))")


def printable(text: str) -> str:
    """Spell out escape codes and other control characters."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" or _is_spacing(c) else ascii(c)[1:-1] for c in text)


def with_spaces(sentence: str) -> str:
    """Restore the wide spaces and the joiners that ``repr`` spelled out, in a sentence that quotes text."""

    def restored(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code and _is_spacing(chr(int(code, 16))) else escape[0]

    return _ESCAPE.sub(restored, sentence)


def _is_spacing(character: str) -> bool:
    """Say whether it is a space of any width, or a joiner as in Persian words and emoji."""
    return character in _JOINERS or unicodedata.category(character) == "Zs"
