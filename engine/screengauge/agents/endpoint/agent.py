"""The three paths, asked of a model."""

import math
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from msgspec import structs

from screengauge.agents.base import Perceive
from screengauge.agents.conventions.reading import read_answer, read_choice
from screengauge.agents.endpoint.chat import CutOffError, ServerFaultError
from screengauge.agents.endpoint.client import Client
from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.agents.endpoint.refusals import blames_room_to_think, is_refusal, is_too_many_bytes
from screengauge.agents.endpoint.request import NOT_THERE, prompt_for, request_body
from screengauge.agents.endpoint.uploads import Sizing, Upload, upload_of
from screengauge.agents.endpoint.usage import total_usage
from screengauge.agents.views import crop_round
from screengauge.errors import AgentError, CallError, describe
from screengauge.geometry import Size, ViewPoint
from screengauge.protocol import Answer, Choice, Frame, Mark, Perception, Usage

T = TypeVar("T")

_FEWEST_BYTES = 100_000
"""A server that refuses an image of this size has another reason."""


class EndpointAgent:
    """An agent that asks a chat endpoint. It is safe for threads."""

    def __init__(
        self, settings: EndpointOptions, sizing: Sizing, client: Client, perceive: Perceive | None
    ) -> None:
        self._settings, self._client, self._perceive = settings, client, perceive
        self._sizing, self._most_bytes = sizing, settings.max_image_bytes or math.inf
        self._convention, self._settled_limit = settings.declared_convention, settings.token_limit
        self._lock = threading.Lock()
        self._done: WeakKeyDictionary[Frame, dict[Hashable, tuple[threading.Lock, list[Any]]]] = (
            WeakKeyDictionary()
        )

    def prepare(self, frame: Frame) -> None:
        """Encode a frame for upload, ahead of the questions about it."""
        with suppress(CallError):  # Each question then meets it.
            self._upload(frame, ())

    def direct(self, frame: Frame, description: str) -> Answer:
        def ask() -> Answer:
            reply, usage, shown = self._ask(frame, description, ())
            return read_answer(reply, self._convention, shown, frame.size, usage)

        return self._once(frame, ("direct", description), ask)

    def marks(self, frame: Frame, perception: Perception, description: str) -> Choice:
        if not perception.marks:
            return Choice(None, "no marks")  # A server fails on an empty set of allowed answers.
        reply, usage, _ = self._ask(frame, description, perception.marks)
        choice = read_choice(reply, usage)
        if choice.mark == NOT_THERE and self._settings.abstain:
            return structs.replace(choice, mark=None)
        return choice

    def refine(self, frame: Frame, description: str) -> Answer:
        """Ask again of a crop round `direct`'s answer, which is asked once and counted in both paths."""
        paid: list[Usage] = []
        try:
            coarse = structs.replace(self.direct(frame, description), shown=None)
            paid.append(coarse.usage)
            answer = self._refined(frame, description, coarse)
        except AgentError:
            raise
        except Exception as error:
            if isinstance(error, CallError) and error.usage:
                paid.append(error.usage)
            raise _failure(describe(error), structs.replace(total_usage(paid), reused="direct")) from error
        return structs.replace(answer, usage=structs.replace(answer.usage, reused="direct"))

    def _refined(self, frame: Frame, description: str, coarse: Answer) -> Answer:
        by_marks = self._settings.refine_by == "marks"
        if coarse.point is None:
            return structs.replace(coarse, offered=() if by_marks else None)
        view = crop_round(frame, coarse.point, self._settings.crop_share)
        if not by_marks:
            fine = self.direct(view.shown, description)
        else:
            assert self._perceive is not None
            perception = self._perceive(view.shown)
            if not perception.marks:
                return structs.replace(coarse, offered=())
            fine = self.marks(view.shown, perception, description).as_answer(perception)
            fine = structs.replace(fine, offered=tuple(mark.click for mark in perception.marks))
        return Answer(
            fine.point and view.to_frame(ViewPoint(*fine.point)),
            f"{coarse.reply}\nthen, of the crop {list(view.region)}:\n{fine.reply}",
            fine.offered and tuple(view.to_frame(ViewPoint(*click)) for click in fine.offered),
            fine.unreadable,
            usage=total_usage([coarse.usage, fine.usage]),
        )

    def _upload(self, frame: Frame, marks: tuple[Mark, ...]) -> Upload:
        most_bytes, settings = self._most_bytes, self._settings
        return self._once(
            frame,
            (marks, most_bytes, settings.send_webp),
            lambda: upload_of(frame, marks, settings, self._sizing, most_bytes),
        )

    def _ask(self, frame: Frame, description: str, marks: tuple[Mark, ...]) -> tuple[str, Usage, Size]:
        """Give the reply, the cost of all that it took, and the size of the image that it is about."""
        paid: list[Usage] = []
        while True:
            upload, settings = self._upload(frame, marks), self._settings
            sampling = structs.replace(settings, seed=settings.seed + frame.trial)
            body = request_body(
                sampling, upload.url, prompt_for(settings, description, upload.size, marks), marks
            )
            try:
                reply = self._client.complete(body, settings.token_limit, settings.retries)
            except CallError as error:
                if error.usage:
                    paid.append(error.usage)
                if not self._adapt(error, settings, upload):
                    error.usage = total_usage(paid) if paid else None
                    raise
            else:
                return reply.text, total_usage([*paid, reply.usage]), upload.size

    def _adapt(self, error: CallError, sent: EndpointOptions, upload: Upload) -> bool:
        """Meet a limit that the probes did not, for this request and all later. Say whether that was done."""
        if isinstance(error, CutOffError) and error.while_thinking and sent.may_have_more_room:
            with self._lock:
                if self._settings.may_have_more_room:
                    self._settings = self._settings.with_room_to_think()
            return True
        if upload.is_webp and isinstance(error, ServerFaultError) and error.status != 429:
            with self._lock:
                self._settings = structs.replace(self._settings, send_webp=False)
            return True
        if not (isinstance(error, ServerFaultError) and is_refusal(error.status)):
            return False
        if is_too_many_bytes(error.status, error.said) and len(upload.url) > _FEWEST_BYTES:
            self._most_bytes = min(self._most_bytes, len(upload.url) - 1)
            return True
        if sent.token_limit != self._settled_limit and blames_room_to_think(error.status, error.said, sent):
            self._settings = structs.replace(self._settings, omit=(*sent.omit, "max_tokens"))
            return True
        return False

    def _once(self, frame: Frame, key: Hashable, make: Callable[[], T]) -> T:
        """Make a value once, and keep it for as long as the frame is. A failed call is not made again."""
        with self._lock:
            lock, made = self._done.setdefault(frame, {}).setdefault(key, (threading.Lock(), []))
        with lock:
            if not made:
                try:
                    made.append(make())
                except CallError as error:
                    made.append(_failure(str(error), error.usage))  # Its traceback would keep the frame.
                    raise
            if isinstance(made[0], CallError):
                raise _failure(str(made[0]), made[0].usage)
            return cast("T", made[0])


def _failure(message: str, usage: Usage | None) -> CallError:
    error = CallError(message)
    error.usage = usage
    return error
