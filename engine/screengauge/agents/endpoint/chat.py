"""The body of a chat completion, and the text and cost in its response."""

import base64
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from screengauge.agents.conventions.syntax import CUT_OFF
from screengauge.agents.endpoint.client import Received
from screengauge.agents.endpoint.settings import EndpointSettings
from screengauge.contract import Frame, Usage
from screengauge.errors import CallError
from screengauge.images import Encoding, encode


class _Part(Struct):
    text: str = ""


class _Function(Struct):
    arguments: str | dict[str, Any] = ""


class _ToolCall(Struct):
    function: _Function


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None
    system_fingerprint: str | None = None


def image_url(frame: Frame, encoding: Encoding) -> msgspec.Raw:
    """Already JSON, since it is most of every request about the frame."""
    return msgspec.Raw(
        b'"data:image/%b;base64,%b"' % (encoding.encode(), base64.b64encode(encode(frame, encoding)))
    )


def request_body(
    settings: EndpointSettings, image: msgspec.Raw, prompt: str, allowed: Sequence[int]
) -> bytes:
    # With the image first, a server's prompt cache serves every later question about it.
    content = [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": prompt}]
    system = [{"role": "system", "content": settings.system_prompt}] if settings.system_prompt else []
    body: dict[str, object] = {
        "model": settings.model,
        "messages": [*system, {"role": "user", "content": content}],
    }
    for name in ("temperature", "top_p", "seed", "max_tokens"):
        if name not in settings.omit and getattr(settings, name) is not None:
            body[name] = getattr(settings, name)
    if allowed and settings.constrain:
        schema = {
            "type": "object",
            "properties": {"mark": {"type": "integer", "enum": allowed}},
            "required": ["mark"],
            "additionalProperties": False,
        }
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "choice", "strict": True, "schema": schema},
        }
    return msgspec.json.encode(body | settings.extra)


def reply_of(received: Received) -> tuple[str, Usage]:
    try:
        completion = msgspec.json.decode(received.text, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, IndexError, RecursionError) as error:
        raise CallError(f"the response is not a chat completion ({error}): {received.cause}") from error
    message, tokens = choice.message, completion.usage or _Tokens()
    parts = (
        [part.text for part in message.content] if isinstance(message.content, list) else [message.content]
    )
    calls = [call.function.arguments for call in message.tool_calls or ()]
    parts += [call if isinstance(call, str) else msgspec.json.encode(call).decode() for call in calls]
    text = "\n".join(filter(None, parts)) or message.refusal or ""
    usage = Usage(
        tokens.prompt_tokens, tokens.completion_tokens, received.elapsed_ms, completion.system_fingerprint
    )
    return text + CUT_OFF * (choice.finish_reason == "length"), usage
