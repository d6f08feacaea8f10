"""An endpoint's settings, and the part that rebuilds its client in a worker."""

import ipaddress
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self
from urllib.parse import unquote, urlsplit

from msgspec import Meta, structs

from screengauge.agents.base import LoadedAgent, Notify, Workspace
from screengauge.agents.conventions.catalogue import Convention
from screengauge.agents.user_agent import UserAgentBuilder, UserAgentSettings
from screengauge.errors import AgentError, UsageError
from screengauge.images import MAX_PIXELS, Encoding
from screengauge.key_echoes import LONG_KEY

LONGEST_WAIT_S = 120.0
"""Between two attempts at a request."""

_USUAL_KEY = "OPENAI_API_KEY"
_DIRECT = "Find this on the screen: {description}\n"
_MARKS = (
    "Things on this screen are outlined and numbered:\n{marks}\n"
    'Which one is this: {description}\nAnswer only with JSON: {"mark": number}'
)


class TokenLimit(NamedTuple):
    setting: str
    tokens: int


class EndpointSettings(UserAgentSettings, frozen=True, tag="openai"):
    base_url: str
    model: str
    api_key_env: Annotated[str, Meta(pattern=r"^([A-Z_][A-Z0-9_]*)?$")] | None = None
    system_prompt: str | None = None
    direct_prompt: str | None = None
    marks_prompt: str | None = None
    abstain: bool = False
    constrain: bool = True
    temperature: Annotated[float, Meta(ge=0, le=10)] = 0
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    seed: int = 0
    max_tokens: Annotated[int, Meta(ge=1)] = 1024
    omit: tuple[Literal["temperature", "seed", "max_tokens"], ...] = ()
    extra: dict[str, Any] = {}  # noqa: RUF012  # msgspec copies an empty default.
    image_budget: Annotated[int, Meta(ge=64 * 64, le=MAX_PIXELS)] = MAX_PIXELS
    image_format: Encoding = "png"
    refine_by: Literal["point", "marks"] = "point"
    crop_share: Annotated[float, Meta(ge=0.1, le=1)] = 0.35
    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    retries: Annotated[int, Meta(ge=0, le=20)] = 4

    borrows_perception: ClassVar[bool] = True

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        settings = super().parse(fields)
        _ = settings.declared_convention
        return settings

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "EndpointBuilder":
        return EndpointBuilder(self.with_prompts(), folder)

    def perceives_crops(self) -> bool:
        return self.refine_by == "marks"

    def most_calls_at_once(self) -> int:
        return self.concurrency

    def __post_init__(self) -> None:
        # Before it is parsed: a slash in a password would make part of it the port, which an error quotes.
        if re.search("[@?#;]", unicodedata.normalize("NFKC", self.base_url)):
            raise ValueError("base_url is recorded, so it may hold no password or query; use api_key_env")
        if not _is_web_address(self.base_url):
            raise ValueError("base_url must look like http://127.0.0.1:8080/v1")
        for name in ("direct_prompt", "marks_prompt"):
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
    def local(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        with suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback
        return host == "localhost"

    @property
    def key_variable(self) -> str:
        """OpenAI's key is sent to another company's server only when the agent file says so."""
        if self.api_key_env is not None:
            return self.api_key_env
        return _USUAL_KEY if self.local or self.base_url.startswith("https://api.openai.com/") else ""

    def key(self) -> str:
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
    def token_limit(self) -> TokenLimit | None:
        """Return the limit on a reply's length that a request carries, if any."""
        for name in ("max_completion_tokens", "max_tokens"):
            if isinstance(limit := self.extra.get(name), int) and limit > 0:
                return TokenLimit(f"{name} in [extra]", limit)
        return None if "max_tokens" in self.omit else TokenLimit("max_tokens", self.max_tokens)

    def with_prompts(self) -> "EndpointSettings":
        """The default prompts written out, so that the header records what was really asked."""
        direct, marks = _DIRECT + self.declared_convention.request, _MARKS
        if self.abstain:
            direct += "\nIf it is not there, answer (-1, -1)."
            marks += "\nIf it is not there, the number is -1."
        return structs.replace(
            self, direct_prompt=self.direct_prompt or direct, marks_prompt=self.marks_prompt or marks
        )


def _is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


class EndpointBuilder(UserAgentBuilder[EndpointSettings]):
    @property
    def concurrency(self) -> int:
        return self.chosen.concurrency

    def longest_call_s(self, workspace: Workspace) -> float:
        attempt_s = self.concurrency * workspace.timeout_s + LONGEST_WAIT_S
        return 2 * (self.chosen.retries + 1) * attempt_s  # `refine` makes two requests.

    def build(self, workspace: Workspace) -> LoadedAgent:
        from screengauge.agents.endpoint.agent import EndpointAgent
        from screengauge.agents.endpoint.client import Client
        from screengauge.agents.endpoint.server import describe_server

        client = Client(self.chosen, workspace)
        declared = self.completed(describe_server(client, self.chosen, workspace.start_timeout_s - 10))
        agent = EndpointAgent(self.chosen, client, workspace.perceive)
        return LoadedAgent(
            declared, None, agent.direct, agent.marks, agent.refine, client.close, agent.prepare
        )
