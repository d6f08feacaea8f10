"""The body of a request for a chat completion."""

import base64
from collections.abc import Sequence

import msgspec

from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.images import Encoding, encode
from screengauge.protocol import Frame


def image_url(frame: Frame, encoding: Encoding) -> msgspec.Raw:
    """Encode a frame as a data URL that is already JSON, since it is most of every request about it."""
    return msgspec.Raw(
        b'"data:image/%b;base64,%b"' % (encoding.encode(), base64.b64encode(encode(frame, encoding)))
    )


def request_body(settings: EndpointOptions, image: msgspec.Raw, prompt: str, allowed: Sequence[int]) -> bytes:
    """Encode a request. ``allowed`` lists the marks' numbers to which the answer is constrained."""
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
