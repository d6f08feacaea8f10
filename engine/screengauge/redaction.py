"""Keep credentials out of what is stored and shown. docs/agents.md lists the forms that are known.

Settings are recorded with each credential as a short digest, so that two agents that differ in one are
still told apart. The process remembers each credential that it has hidden, to take it out of other text.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from screengauge.key_echoes import without_key

HIDDEN = "(hidden)"
_HIDDEN = re.compile(r"\(hidden(?::[0-9a-f]+)?\)")
_SHORTEST_REMEMBERED = 6

_SECRET_NAME = re.compile(
    r"(?:(?:api|access|secret|private|subscription)_?keys?|(?:^|_)(?:keys?|pass|pw|pwd|pat|sig|sas|auth|jwt|dsn)"
    r"|tokens?|secrets?|passw(?:or)?ds?|passphrases?|passcode|authorization|authentication|bearer|credentials?"
    r"|creds|cookies?|signature|webhook(?:_url)?)(?:_(?:id|value|string|header|list|b64|base64|\d+)|\d+)?$"
)
_COUNT_OF_TOKENS = re.compile(r"(?:^|_)(?:max|min|num|n|new|eos|bos|pad|unk|sep|stop|special|image)_.*token")
_USER_FLAGS = ("-u", "--user", "--proxy-user")

_PLAIN_VALUE = r"""[^\s"'&;,]{1,4000}"""
_FORMS = (
    r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]+-----)?)",
    r"://[^\s/@:]{0,200}:(?P<secret>[^\s/]{1,500})@",
    r"://(?P<secret>[^\s/@:]{8,500})@",
    r"(?i:\bbearer) +(?P<secret>(?=[a-z]*[^a-z\s.,])[\w.~+/=-]{6,})",
    r"\bBasic +(?P<secret>(?=[A-Z]?[a-z]*[A-Z0-9+/=][\w+/=])[A-Za-z0-9+/]{10,}=*)",
    r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)",
    # Keys that their issuers mark with a prefix, and JSON web tokens.
    r"(?<![\w-])(?P<secret>(?:[sr]k[-_]|(?:hf|gh[pousr]|github_pat|gsk|r8)_|(?:xai|glpat|nvapi|xox[a-z])-)"
    r"[\w-]{12,}|AIza[\w-]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)",
)
_ARGUMENT_FORMS = (
    rf"""(?<![\w-])(?P<name>--?[\w-]{{1,80}}) +["']?(?=(?P<secret>(?!-){_PLAIN_VALUE}))""",
    rf"(?<![\w-])(?P<name>[\w-]{{1,80}})=(?=(?P<secret>{_PLAIN_VALUE}))",
)
"""A flag and its value, and one item of a query or an environment."""
_FIELD_FORMS = (
    r"""(?<![\w-])(?P<name>[\w-]{1,80})(?=["']? ?[:=] ?["'](?P<secret>[^"'\n]+)["'])""",
    r"""(?:^|(?<=["'=\n]))(?P<name>[\w-]{1,80}):(?= ?(?P<secret>(?!//)[^\s"'][^"'\n]*))""",
)
"""A quoted value, and a whole header. A prompt may hold these too, as in hotkey(key='ctrl c')."""
_WORD = re.compile(r"[A-Za-z][a-z_ +]{0,15}(?:[0-9][a-z]?)?|[<\[{].*[>\]}]|[\d.]{1,8}")
"""What an answer could hold for reasons of its own."""
_RANDOM_WORD = r"(?<![\w+])(?P<secret>[A-Za-z0-9+]{24,}={0,2})(?![\w+])"

_known: set[str] = set()


def without_secrets(value: Any, name: str = "") -> Any:
    """Give JSON values with each credential in them hidden. ``name`` is what ``value`` is called."""
    if _is_secret_name(name):
        return _all_hidden(value, name)
    if isinstance(value, str):
        return _hidden_within(value)
    if isinstance(value, dict):
        label = next((str(value[key]) for key in value if str(key).lower() == "name"), "")
        return {
            key: without_secrets(item, label if str(key).lower() == "value" else str(key))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_hidden_item(before, item, len(value) == 2) for before, item in pairwise([None, *value])]
    return value


def remember_secrets(settings: Any) -> None:
    """Remember the credentials that an agent could repeat: those of its settings, and of the environment."""
    without_secrets(settings)
    for name, value in os.environ.items():
        if name not in ("PWD", "OLDPWD") and _is_secret_name(name) and not os.path.isabs(value):  # noqa: PTH117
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


def _is_secret_name(name: str) -> bool:
    words = _snake_case(name)
    return _SECRET_NAME.search(words) is not None and not _COUNT_OF_TOKENS.search(words)


def _all_hidden(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _all_hidden(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_all_hidden(item, name) for item in value]
    if isinstance(value, bool | None) or value == "":
        return value
    if _snake_case(name).endswith("tokens") and str(value).isdigit():
        return value
    return _hidden(str(value))


def _hidden_item(before: object, item: Any, in_pair: bool) -> Any:
    """Hide a list's item, which the one before it may name: as a flag does, or a header in a pair."""
    if not isinstance(before, str) or not re.fullmatch(r"[\w.-]+", before) or str(item).startswith("--"):
        return without_secrets(item)
    if before in _USER_FLAGS and isinstance(item, str) and ":" in item:
        return _hidden(item)
    return without_secrets(item, before if before.startswith("-") or in_pair else "")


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
        if _is_secret_name(found["name"]) or (found["name"] in _USER_FLAGS and ":" in found["secret"]):
            yield found.span("secret")
    for found in matches(*_FIELD_FORMS):
        could_be_prose = _snake_case(found["name"]) in ("key", "keys", "token", "tokens")
        if _is_secret_name(found["name"]) and not (could_be_prose and _WORD.fullmatch(found["secret"])):
            yield found.span("secret")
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
