"""Requests about a drawn picture, made before a run, that settle which parameters the server takes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from screengauge.agents.endpoint.chat import CutOffError, Reply, ServerFaultError
from screengauge.agents.endpoint.client import Client, TimedOutError
from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.agents.endpoint.refusals import (
    blames_room_to_think,
    is_refusal,
    is_too_many_bytes,
    is_too_many_pixels,
    named_parameter,
    wants_max_completion_tokens,
)
from screengauge.agents.endpoint.request import prompt_for, request_body
from screengauge.agents.endpoint.uploads import data_url, image_url
from screengauge.errors import AgentError, CallError
from screengauge.geometry import FrameBox, Size
from screengauge.images import lossless
from screengauge.protocol import Frame, Mark, Usage

SMALL = Size(224, 224)
DESCRIPTION = "the red square"
BACKGROUND = (236, 239, 244)

_SQUARE = FrameBox(84, 84, 140, 140)
_RETRIES_IF_LARGE = 2


class TooLargeError(Exception):
    """The server refused an image for its size."""

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        self.size = size


class Prober:
    """Asks about drawn pictures, and changes ``settings`` until the server takes them.

    A probe that fails for another reason settles nothing. The run then meets that fault, and reports it.
    """

    def __init__(self, client: Client, settings: EndpointOptions) -> None:
        self._client, self.settings = client, settings
        self.refused: tuple[str, ...] = ()
        """The parameters that had to be left out or changed."""
        self.paid: list[Usage] = []
        self.all_answered = True
        self._tokens: dict[Size, int | None] = {}
        self._too_large: list[Size] = []
        self._timed_out = False
        self._about_small: Reply | None = None

    def prompt_tokens(self, size: Size) -> int | None:
        """Give the server's count for a question about a picture of this size. Only the picture differs."""
        if size in self._too_large:
            return None
        if size not in self._tokens:
            usage = self._ask(size)
            self._tokens[size] = usage.prompt_tokens if usage else None
        return self._tokens[size]

    def try_marks(self) -> None:
        self._ask(SMALL, [Mark(1, _SQUARE, _SQUARE.centre, "square", "red")])

    def reads_webp(self) -> bool:
        """Tell whether the small picture as WebP gets the same reply as it did as PNG, for as many tokens."""
        if (as_png := self._about_small) is None or as_png.usage.prompt_tokens is None or self._timed_out:
            return False
        image, settings = data_url(lossless(_picture(SMALL).pixels)[1], "webp"), self.settings
        body = request_body(settings, image, prompt_for(settings, DESCRIPTION, SMALL))
        try:
            reply = self._client.complete(body, settings.token_limit, retries=0)
        except (CallError, AgentError) as error:
            self._pay(error.usage if isinstance(error, CallError) else None)
            return False
        self._pay(reply.usage)
        return (reply.text, reply.usage.prompt_tokens) == (as_png.text, as_png.usage.prompt_tokens)

    def _ask(self, size: Size, marks: Sequence[Mark] = ()) -> Usage | None:
        if self._timed_out:
            return None
        image, before_guesses = image_url(_picture(size), "png"), (self.settings, self.refused)
        while True:
            settings = self.settings
            body = request_body(settings, image, prompt_for(settings, DESCRIPTION, SMALL, marks), marks)
            usage: Usage | None
            try:
                reply = self._client.complete(body, settings.token_limit, self._retries(size))
                usage, thinks = reply.usage, reply.thinks
                if size == SMALL and not marks:
                    self._about_small = reply
            except ServerFaultError as error:
                self._pay(error.usage)
                if is_refusal(error.status):
                    if blamed := self._blamed(error, size, marks):
                        self._give_up(blamed, error.said)
                        before_guesses = self.settings, self.refused
                        continue
                    if size == SMALL and (guess := self._guess(marks)):
                        self._give_up(guess, "")
                        continue
                    self.settings, self.refused = before_guesses
                self.all_answered = False
                return None
            except CallError as error:
                usage, thinks = error.usage, isinstance(error, CutOffError) and error.while_thinking
                self._timed_out = isinstance(error, TimedOutError)
                self.all_answered &= usage is not None
            self._pay(usage)
            if not (thinks and settings.may_have_more_room):
                return usage
            self.settings = settings.with_room_to_think()

    def _retries(self, size: Size) -> int:
        """Give all retries to a small picture, which settles parameters, and none after a failed probe."""
        if not self.all_answered:
            return 0
        return self.settings.retries if size == SMALL else min(self.settings.retries, _RETRIES_IF_LARGE)

    def _pay(self, usage: Usage | None) -> None:
        if usage:
            self.paid.append(usage)

    def _blamed(self, error: ServerFaultError, size: Size, marks: Sequence[Mark]) -> str | None:
        """Name the parameter that a refusal blames. Raise if it blames the image's size or ``[extra]``."""
        settings, said = self.settings, error.said
        own = [name for name in self._optional(marks) if name not in settings.extra]
        name = named_parameter(said, [*own, *settings.extra])
        if name in own:
            return name
        if settings.limit_parameter in own and blames_room_to_think(error.status, said, settings):
            return settings.limit_parameter
        if is_too_many_pixels(error.status, said) or is_too_many_bytes(error.status, said):
            if size.width * size.height <= 4 * SMALL.width * SMALL.height:
                return None
            self._too_large.append(size)
            raise TooLargeError(size) from error
        if "response_format" in own and re.search("schema|enum", said):
            return "response_format"
        if name and not marks:
            raise AgentError(f"{self._client.base_url} refuses {name} in [extra] ({error}); take it out")
        return None

    def _guess(self, marks: Sequence[Mark]) -> str | None:
        """Choose what to go without when a refusal names nothing. With marks, only the schema is new."""
        optional = [name for name in self._optional(marks) if name not in self.settings.extra]
        return next((name for name in optional if not marks or name == "response_format"), None)

    def _optional(self, marks: Sequence[Mark]) -> list[str]:
        """List what a request has and could do without, the likeliest to be refused first."""
        settings = self.settings
        is_sent = {"response_format": marks and settings.constrain, "detail": settings.image_detail}
        names = ("response_format", "detail", "seed", "temperature", "top_p", settings.limit_parameter)
        return [name for name in names if is_sent.get(name) or name in settings.parameters]

    def _give_up(self, name: str, said: str) -> None:
        """Leave a parameter out, or put in its place the next best."""
        settings = self.settings
        changes: dict[str, Any]
        if name == "max_tokens" and wants_max_completion_tokens(said):
            changes = {"limit_parameter": "max_completion_tokens"}
            if settings.may_have_more_room:  # Only models that think insist on this name.
                settings = settings.with_room_to_think()
        elif name == "detail":
            changes = {"image_detail": None}
        elif name == "response_format":
            changes = {"constrain": "strings" if settings.constrain is True else False}
        else:
            changes = {"omit": (*settings.omit, "max_tokens" if name == settings.limit_parameter else name)}
        self.settings = structs.replace(settings, **changes)
        self.note_refusal(name)

    def note_refusal(self, name: str) -> None:
        if name not in self.refused:
            self.refused = (*self.refused, name)


def _picture(size: Size) -> Frame:
    pixels = np.empty((size.height, size.width, 3), np.uint8)
    pixels[0] = BACKGROUND
    pixels[1:] = pixels[0]
    x1, y1, x2, y2 = map(int, _SQUARE)
    pixels[y1:y2, x1:x2] = (255, 0, 0)
    return Frame(pixels)
