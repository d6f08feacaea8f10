"""Keep credentials out of what is stored and shown. docs/agents.md lists the forms that are known.

Settings are recorded with each credential as a short digest, so that two agents that differ in one are
still told apart. The process remembers each credential that it has hidden, to take it out of other text.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from screengauge.key_echoes import without_key

HIDDEN = "(hidden)"
_HIDDEN = re.compile(r"\(hidden(?::[0-9a-f]+)?\)")
_SHORTEST_REMEMBERED = 6

# These four are searched for in a name that is spelt in snake case.
_SECRET_NAME = re.compile(
    r"(?:api|access|private|subscription|auth)_?(?:key|token(?!iz))|secret|passw(?:or)?d|passphrase|passcode"
    r"|authorization|credential|(?:keys?|pass|pwd|auth|jwt|dsn|(?:^|_)(?:pw|pat|sig|sas)|tokens?|creds|bearer"
    r"|authentication|cookies?|signature|webhook(?:_url)?)(?:_(?:id|value|string|headers?|list|b64|base64)|_?\d+)?$"
)
_SUSPECT_NAME = re.compile(r"(?:keys?|pass|pwd?|auth|jwt|tokens?|creds|bearer|cookies?|login|^k)\d*(?:_|$)")
"""A name whose value is a credential unless it is plain: compare token_for_judge with token_pooling."""
_ORDINARY_WORDS = re.compile(
    r"(?<![a-z])(?:(?:mon|don|tur|turn|hoc|joc|whis|hot_?|panic_)keys?|(?:by|com|sur|low|high|multi)pass"
    r"|(?:max|eos|bos|pad|unk|sep|stop|special)_tokens?)(?![a-z])"
)
_NAME_ABOUT_A_SECRET = re.compile(r"_(?:env|var|file|path|dir|name|type|mode|model|prompt|(?<!hook_)url)$")
_USER_FLAGS = ("-u", "--user", "--proxy-user")

_NEVER_SECRET = re.compile(
    r"-?\d{0,3}|-?\d+(?:\.\d+)+(?:[a-z+.-][\w.]{0,8})?|[\w/.-]+\.(?:png|jpg|webp)|\W{1,3}"
)
"""A small number, a version, a picture's name or a bracket."""
_OF_MODEL_TOKENS = re.compile(r"\d{1,8}|<[\w|/]{1,30}>|\[[A-Z]{1,8}\]")
_PLAIN = re.compile(r"(?:~|\.{0,2}|[A-Z]:|\w+:/)[/\\].*|(?:[A-Z]?[a-z']*[^\w\s]*\s+(?!\s)){2}.*", re.DOTALL)
"""A path, an address or prose."""

_NAME = r"(?<![\w-])(?P<name>[\w-]{1,80})"
_VALUE = r"""(?P<secret>[^\s"'&;,]{1,4000})"""
_QUOTED = r"""["'](?P<secret>[^"'\n]{1,4000})["']"""
_FORMS = (
    r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]+-----)?)",
    r"://[^\s/:\[]{0,200}:(?!\d{1,5}/)(?P<secret>\S{1,500}?)@(?![^\s/]{0,500}@)",
    r"://(?P<secret>[^\s/@:]{8,500})@",
    r"(?<![\w./-])(?!mailto)[\w.-]{1,80}:(?P<secret>[^\s/]{4,500})@(?!sha256:|(?:main|latest|v[\d.]+)(?![\w.:-]))\w",
    rf"[?&#]code={_VALUE}",
    r"(?i:\bbearer) +(?P<secret>(?=[a-z]*[^a-z\s.,])[\w.~+/=-]{6,})",
    r"\bBasic +(?P<secret>(?=[A-Z]?[a-z]*[A-Z0-9+/=][\w+/=])[A-Za-z0-9+/]{10,}=*)",
    r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|telegram\.org/bot\d+:)(?P<secret>[\w/-]+)",
    # Keys that their issuers mark with a prefix, and JSON web tokens.
    r"(?<![\w-])(?P<secret>(?:[sr]k[-_]|(?:hf|gh[pousr]|github_pat|gsk|r8)_|(?:xai|glpat|nvapi|xox[a-z])-)"
    r"[\w-]{12,}|AIza[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)",
)
_ARGUMENT_FORMS = (rf"""(?=-){_NAME} +["']?(?=(?!-){_VALUE})""", rf"{_NAME}=(?!\[)(?={_VALUE})")
"""A flag and its value, and one item of a query or an environment."""
_FIELD_FORMS = (
    rf"""{_NAME}(?=["']?[ \t]*[:=][ \t]*{_QUOTED})""",
    rf"""(?:^|(?<=["'=\n]))[ \t]*{_NAME}(?::|[ \t]+=)(?=[ \t]*(?P<secret>(?!//)[^\s"'\[{{][^"'\n]*))""",
)
"""A quoted value, and a whole header or line. A prompt may hold these too, as in hotkey(key='ctrl c')."""
_LOOSE_FORMS = (
    rf"""{_NAME}["']?[ \t]*[:=](?=[ \t]*(?i:(?:bearer|basic|token) )?(?!//|[\[{{]){_VALUE})""",
    rf"""{_NAME}(?=["'], ?(?:["']?value["']? ?[:=] ?)?{_QUOTED}(?! ?:))""",
)
"""A field in the middle of a line, and a quoted pair. Prose looks the same, as in "the password: it is"."""
_COLLECTION = rf"""{_NAME}(?=["']?\s*[:=]\s*[\[{{](?P<items>[^\]}}]{{1,4000}}))"""
_ITEM = r"""[^\s"',:\[{]+(?![^\s"',:\[{]|["']?\s*:)"""
_WORD = re.compile(r"[A-Za-z][a-z_ +]{0,15}(?:[0-9][a-z]?)?|[<\[{].*[>\]}]|[\d.]{1,8}")
"""What an answer could hold for reasons of its own."""
_RANDOM_WORD = r"(?<![\w+])(?P<secret>[A-Za-z0-9+]{24,}={0,2})(?![\w+])"

_known: set[str] = set()


def without_secrets(value: Any, *names: str) -> Any:
    """Give JSON values with each credential hidden. ``names`` are those of ``value`` and of what holds it."""
    if isinstance(value, dict):
        labels = [item for item in value.values() if _is_name(item)]  # As in {name = "Cookie", value = ...}.
        return {
            without_secrets(key): without_secrets(
                item, *names, *(set(labels) - {str(item)} if str(key).lower() == "value" else [str(key)])
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return list(_hidden_items(value, names))
    if not isinstance(value, bool | None) and any(_is_secret(name, str(value)) for name in names):
        return _hidden(str(value))
    return _hidden_within(value) if isinstance(value, str) else value


def remember_secrets(settings: Any) -> None:
    """Remember the credentials that an agent could repeat: those of its settings, and of the environment."""
    without_secrets(settings)
    for name, value in os.environ.items():
        if name not in ("PWD", "OLDPWD") and _is_secret(name, value) and not os.path.isabs(value):  # noqa: PTH117
            _remember(value.strip())


def scrubbed(text: str) -> str:
    """Give an error's or a log's text without any credential that this process has seen."""
    for secret in known_secrets():
        text = without_key(text, secret, HIDDEN)
    return text


def scrubbed_bytes(data: bytes) -> bytes:
    """Give a program's output as ``scrubbed`` would, with every other byte as it was."""
    return scrubbed(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def known_secrets(*, words: bool = True) -> list[str]:
    """List the credentials seen so far, longest first. ``words`` includes those that are plain words."""
    secrets = (each for each in _known.copy() if words or not _WORD.fullmatch(each))
    return sorted(secrets, key=len, reverse=True)


def _snake_case(name: str) -> str:
    """Spell a name in lower case with underscores, whatever its own style."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name[-100:])
    return parted.strip("_").lower()


def _is_name(item: object) -> bool:
    return isinstance(item, str) and re.fullmatch(r"[\w-]{1,80}", item) is not None


def _is_plain(value: str) -> bool:
    return bool(_WORD.fullmatch(value) or _PLAIN.fullmatch(value))


def _is_secret(name: str, value: str) -> bool:
    """Say whether a value of this name is a credential."""
    if name in _USER_FLAGS:
        return ":" in value
    words = _ORDINARY_WORDS.sub("", _snake_case(name))
    if _NAME_ABOUT_A_SECRET.search(words) or _NEVER_SECRET.fullmatch(value):
        return False
    if "token" in words and words != "token" and _OF_MODEL_TOKENS.fullmatch(value):
        return False
    return bool(_SECRET_NAME.search(words) or (_SUSPECT_NAME.search(words) and not _is_plain(value)))


def _is_secret_in_prose(name: str, value: str) -> bool:
    """As ``_is_secret``, where a name that is one word may just be followed by another."""
    return _is_secret(name, value) and not (name.isalpha() and _is_plain(value.strip("().!?`*")))


def _hidden_items(items: Sequence[Any], names: tuple[str, ...]) -> Iterator[Any]:
    """Hide a list's items. Each may be named by the one before it, or by a flag that takes several."""
    flag = ""
    for before, item in pairwise(["", *items]):
        if str(item).startswith("--"):
            flag = item if re.fullmatch(r"--[\w-]*(?:key|token|secret)s", item) else ""
            yield without_secrets(item, *names)
        elif _is_name(before) and (len(items) == 2 or _is_secret_in_prose(before, str(item))):
            yield without_secrets(item, *names, before)
        else:
            yield without_secrets(item, *names, flag)


def _hidden_within(text: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(_secret_spans(text), key=lambda span: (span[0], -span[1])):
        if start >= done and not _HIDDEN.search(text, max(start - len(HIDDEN), 0), end + 2 * len(HIDDEN)):
            pieces += [text[done:start], _hidden(text[start:end])]
            done = end
    return "".join([*pieces, text[done:]])


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    def matches(*forms: str) -> Iterator[re.Match[str]]:
        return (found for form in forms for found in re.finditer(form, text))

    for found in matches(*_FORMS):
        yield found.span("secret")
    for found in matches(*_ARGUMENT_FORMS):
        if _is_secret(found["name"], found["secret"]):
            yield found.span("secret")
    for found in matches(*_FIELD_FORMS):
        could_be_prose = _snake_case(found["name"]) in ("key", "keys", "token", "tokens")
        if (_is_secret_in_prose if could_be_prose else _is_secret)(found["name"], found["secret"]):
            yield found.span("secret")
    for found in matches(*_LOOSE_FORMS):
        if _is_secret_in_prose(found["name"], found["secret"]):
            yield found.span("secret")
    for found in matches(_COLLECTION):
        if _is_secret(found["name"], found["items"]):
            items = re.compile(_ITEM).finditer(text, *found.span("items"))
            yield from (item.span() for item in items if _is_secret_in_prose(found["name"], item[0]))
    for found in matches(_RANDOM_WORD):
        if _looks_random(found["secret"]):
            yield found.span("secret")


def _looks_random(word: str) -> bool:
    """Say whether a long word is a key. Digests and commits, of 40 or 64 hex digits, are not."""
    if re.fullmatch(r"[0-9a-f]+", word):
        return len(word) == 32
    kinds = ["0" if each.isdigit() else "A" if each.isupper() else "a" for each in word]
    return len(set(kinds)) == 3 and sum(a != b for a, b in pairwise(kinds)) >= 0.45 * len(word)


def _hidden(secret: str) -> str:
    if _HIDDEN.fullmatch(secret):
        return secret
    _remember(secret)
    return f"(hidden:{_digest(secret)})"


def _remember(secret: str) -> None:
    """Remember a credential whole and by its last part, as of "Bearer KEY" or "user:password"."""
    parts = secret, unquote(secret), re.split(r"[ :]|=(?=[^=])", secret)[-1]
    _known.update(part for part in parts if len(part) >= _SHORTEST_REMEMBERED)


@cache
def _digest(secret: str) -> str:
    """Digest a credential slowly and briefly, since the result is committed and may be of a password."""
    data = secret.encode(errors="backslashreplace")
    return hashlib.scrypt(data, salt=b"screengauge", n=2**14, r=8, p=1, dklen=3).hex()
