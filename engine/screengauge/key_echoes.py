"""Take one known key out of a text, in each of the spellings in which servers and programs repeat it."""

import html
import re
from base64 import b64encode

LONG_KEY = 8
"""The length from which a key is in no text by chance."""
_IDENTIFYING_PREFIX = 16
# Local servers are given keys such as "x" or "none", which are also what replies are made of.
_PLACEHOLDER = re.compile(r"(?i).{0,3}|[\d.]{0,7}|none|null")


def without_key(text: str, key: str, mark: str = "(key)") -> str:
    """Hide the key: as sent, escaped for JSON, HTML or a URL, in base64, cut short, or partly masked."""
    if not key:
        return text
    spellings = [_spellings(character) for character in key]
    whole = "".join(spellings)
    if _PLACEHOLDER.fullmatch(key):
        return re.sub(rf"(?<=Bearer ){whole}(?!\w)", mark, text)
    if len(key) < LONG_KEY:
        return re.sub(rf"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%20)){whole}(?![\w-])", mark, text)
    forms = [
        whole,
        rf"{re.escape(key[:3])}[\w-]{{0,12}}[*.…]{{3,200}}[\w-]{{0,8}}{re.escape(key[-3:])}",
        "".join(spellings[:_IDENTIFYING_PREFIX])
        + "".join(f"{each}?" for each in spellings[_IDENTIFYING_PREFIX:]),
        *(re.escape(b64encode(sent.encode()).decode().rstrip("=")) for sent in (key, f"Bearer {key}")),
    ]
    for form in forms:
        text = re.sub(form, mark, text)
    return text


def _spellings(character: str) -> str:
    code = ord(character)
    escapes = rf"(?i:\\{{1,4}}u{code:04x}|%{code:02x}|&#x{code:x};|&#{code};)"
    if character.isalnum():
        return f"(?:{character}|{escapes})"
    return rf"(?:{escapes}|{re.escape(html.escape(character))}|\\{{0,7}}{re.escape(character)})"
