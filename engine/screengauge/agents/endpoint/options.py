"""The keys of an endpoint's agent file, their checks, and what follows from them."""

import ipaddress
import os
import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from msgspec import Meta, structs

from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.user_agent import UserAgentSettings
from screengauge.errors import AgentError, UsageError
from screengauge.images import MAX_PIXELS, Encoding
from screengauge.key_echoes import LONG_KEY

LONGEST_WAIT_S = 120.0
"""Between two attempts at a request."""

DEFAULT_HISTORY = 10
_USUAL_KEY = "OPENAI_API_KEY"
USUAL_TOKENS, _THINKING_TOKENS = 1024, 32_768
_API_VERSION = re.compile(r"\?api-version=(?:\d{4}-\d\d-\d\d(?:-preview)?|preview|v1)\Z")
_MAY_REFUSE = re.compile(
    r"(?i)-1\b|\b(?:not (?:there|found|present|visible|exist)|absent|null|none|refuse|infeasible)\b"
)
_MARKS = (
    "Things on this screen are outlined and numbered:\n{marks}\n"
    'Which one is this: {description}\nAnswer only with JSON: {"mark": number}'
)


class TokenLimit(NamedTuple):
    setting: str
    tokens: int


class EndpointOptions(UserAgentSettings, frozen=True, tag="openai"):
    base_url: str
    model: str
    api_key_env: Annotated[str, Meta(pattern=r"^([A-Z_][A-Z0-9_]*)?$")] | None = None
    system_prompt: str | None = None
    direct_prompt: str | None = None
    marks_prompt: str | None = None
    abstain: bool | None = None
    """Unless it is stated, whether the corpus has absent targets."""
    constrain: bool | Literal["strings"] = True
    click_tool: bool = False
    temperature: Annotated[float, Meta(ge=0, le=10)] = 0
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    seed: int = 0
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    """Unless it is stated, it goes by whether the model thinks."""
    limit_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    omit: tuple[Literal["temperature", "top_p", "seed", "max_tokens"], ...] = ()
    extra: dict[str, Any] = {}  # noqa: RUF012  # msgspec copies an empty default.
    image_budget: Annotated[int, Meta(ge=64 * 64, le=MAX_PIXELS)] = MAX_PIXELS
    image_format: Encoding = "png"
    send_webp: bool | None = None
    """Whether a lossless WebP file goes as it is, in place of PNG. Unless it is stated, a probe tells."""
    image_detail: Literal["low", "high", "original", "auto"] | None = None
    max_image_bytes: Annotated[int, Meta(ge=10_000)] | None = None
    refine_by: Literal["point", "marks"] = "point"
    crop_share: Annotated[float, Meta(ge=0.1, le=1)] = 0.35
    act_by: Literal["point", "marks"] = "point"
    act_prompt: str | None = None
    history: Annotated[int, Meta(ge=0, le=200)] = DEFAULT_HISTORY
    """How many of its last steps a model that pursues a goal is told of."""
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    retries: Annotated[int, Meta(ge=0, le=20)] = 4

    def __post_init__(self) -> None:
        # Before it is parsed: a slash in a password would make part of it the port, which an error quotes.
        if re.search("[@?#;]", unicodedata.normalize("NFKC", _API_VERSION.sub("", self.base_url))):
            raise ValueError(
                "base_url is recorded, so it may hold no password or query but Azure's api-version; "
                "a key goes in the variable that api_key_env names"
            )
        if not _is_web_address(self.base_url):
            raise ValueError("base_url must look like http://127.0.0.1:8080/v1")
        for name in ("direct_prompt", "marks_prompt", "act_prompt"):
            if "{description}" not in (getattr(self, name) or "{description}"):
                raise ValueError(f"{name} must hold {{description}}")
        if clashes := {"messages", "model", "stream"} & set(self.extra):
            raise ValueError(f"extra may not set {', '.join(sorted(clashes))}")

    @property
    def declared_convention(self) -> Convention:
        convention = self.chosen_convention()
        if convention is None:
            raise UsageError(
                'an endpoint needs a convention, such as convention = "qwen3-vl"; it is never guessed'
            )
        return convention

    @property
    def address(self) -> str:
        """``base_url``, without any ``/chat/completions`` or query."""
        return self.base_url.partition("?")[0].rstrip("/").removesuffix("/chat/completions")

    @property
    def completions_url(self) -> str:
        return f"{self.address}/chat/completions{''.join(self.base_url.partition('?')[1:])}"

    @property
    def local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        with suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback
        return host == "localhost"

    @property
    def key_variable(self) -> str:
        """The name of the key's environment variable, or "" for none.

        OpenAI's key is sent to another company's server only when the agent file says so.
        """
        if self.api_key_env is not None:
            return self.api_key_env
        return _USUAL_KEY if self.local or self.base_url.startswith("https://api.openai.com/") else ""

    def key(self) -> str:
        """Read the API key from the environment, and check it."""
        key = os.environ.get(self.key_variable, "").strip()
        if self.api_key_env and not key:
            raise AgentError("the environment variable that api_key_env names is not set")
        if not (key.isascii() and key.isprintable()):
            raise AgentError(
                f"the key in {self.key_variable} has a line break or a character that is not ASCII"
            )
        if len(key) >= LONG_KEY and key in unquote(self.base_url):
            raise AgentError(f"base_url is recorded, so it may not hold the key in {self.key_variable}")
        return key

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters of sampling that a request carries, besides ``[extra]``."""
        sent = {
            name: getattr(self, name) for name in ("temperature", "top_p", "seed") if name not in self.omit
        }
        if "max_tokens" not in self.omit and self._limit_in_extra is None:
            sent[self.limit_parameter] = self.max_tokens or USUAL_TOKENS
        return {name: value for name, value in sent.items() if value is not None}

    @property
    def token_limit(self) -> TokenLimit | None:
        """The limit on a reply's length that a request carries, if any."""
        tokens = self.parameters.get(self.limit_parameter)
        return TokenLimit("max_tokens", tokens) if tokens else self._limit_in_extra

    @property
    def _limit_in_extra(self) -> TokenLimit | None:
        for name in ("max_completion_tokens", "max_tokens"):
            if isinstance(limit := self.extra.get(name), int) and limit > 0:
                return TokenLimit(f"{name} in [extra]", limit)
        return None

    @property
    def may_have_more_room(self) -> bool:
        """Whether the limit on a reply is only the default for a model that does not think."""
        return self.max_tokens is None and self.limit_parameter in self.parameters

    def with_room_to_think(self) -> Self:
        return structs.replace(self, max_tokens=_THINKING_TOKENS)

    def with_prompts(self, has_absent_targets: bool) -> Self:
        """Write the prompts out, so that the header records what is really asked."""
        abstain = has_absent_targets if self.abstain is None else self.abstain

        def written(own: str | None, default: str, refusal: str) -> str:
            # One who states both a prompt and `abstain` has chosen every word.
            if not abstain or (own and (self.abstain or _MAY_REFUSE.search(own))):
                return own or default
            return f"{own or default}\nIf it is not there, {refusal}."

        convention = self.declared_convention
        direct = written(self.direct_prompt, convention.opening + convention.request, "answer (-1, -1)")
        marks = written(self.marks_prompt, _MARKS, "the number is -1")
        return structs.replace(self, abstain=abstain, direct_prompt=direct, marks_prompt=marks)


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
