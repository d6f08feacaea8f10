"""The worker's side of a suite. A worker is sent an image and descriptions; the boxes stay behind."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.cache import Cache
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, CallError, ImageError, describe
from screengauge.images import StoredFrame, Thumbnail, thumbnail
from screengauge.protocol import Answer, Declaration, GroundingPath, Perception, Usage
from screengauge.version import code_digest


@dataclass(frozen=True)
class AgentInfo:
    """What a worker has loaded."""

    paths: tuple[GroundingPath, ...]
    perceives: bool
    declared: Declaration
    perception_declared: Declaration | None
    settings: dict[str, Any]
    threads: int | None
    code_digest: str
    images: dict[str, dict[str, str | None]] = field(default_factory=dict)
    probes: Usage | None = field(default=None, compare=False)

    @classmethod
    def of(cls, spec: AgentSpec, agent: LoadedAgent) -> "AgentInfo":
        return cls(
            agent.paths,
            agent.perceive is not None,
            agent.declared,
            agent.perception_declared,
            spec.settings(),
            spec.threads,
            code_digest(),
            agent.images,
            agent.probes,
        )


@dataclass(frozen=True)
class Questions:
    """One task: a frame, and what is asked about it."""

    frame: str
    image: str
    image_sha256: str
    descriptions: tuple[str, ...]
    paths: tuple[GroundingPath, ...]
    trial: int
    perceive: bool
    skipped: tuple[int, ...] = ()
    """The indices of descriptions that are not to be asked."""
    wants_thumbnail: bool = False

    @property
    def asked(self) -> list[int]:
        return [index for index in range(len(self.descriptions)) if index not in self.skipped]


@dataclass(frozen=True)
class Response:
    index: int
    """Into ``Questions.descriptions``."""
    path: GroundingPath
    answer: Answer
    failed: bool = False


@dataclass(frozen=True)
class Perceived:
    perception: Perception | None
    failure: str | None = None

    def __reduce__(self) -> tuple[Callable[[bytes], "Perceived"], tuple[bytes]]:
        """Travel as MessagePack: pickling hundreds of named tuples takes several times as long."""
        return _decoded, (msgspec.msgpack.encode(self),)


def _decoded(data: bytes) -> Perceived:
    return msgspec.msgpack.decode(data, type=Perceived)


@dataclass(frozen=True)
class Spent:
    """The last item of a task."""

    reused: Counter[str]
    """Results that this worker has taken from the cache since it last said."""
    times_ms: list[tuple[str, float]]
    """Each method that the agent answered for itself, and how long it took."""
    thumbnail: Thumbnail | None = None
    """Where it was wanted and the agent had the image decoded, so that the parent need not decode it too."""


Item = Perceived | Response | Spent


class FrameWorker:
    def __init__(self, spec: AgentSpec, workspace: Workspace, lanes: int) -> None:
        self._spec = spec
        self._agent, self._cache = spec.build(workspace)
        self._lanes = ThreadPoolExecutor(lanes) if lanes > 1 else None
        self._submitting = threading.Lock()

    def identity(self) -> AgentInfo:
        return AgentInfo.of(self._spec, self._agent)

    def close(self) -> None:
        self._agent.close()

    def handle(self, task: Questions) -> Iterator[Item]:
        frame = StoredFrame(Path(task.image))
        if frame.digest != task.image_sha256:
            raise ImageError(f"image {task.image} changed during the run")
        frame.trial = task.trial
        calls = _FrameCalls(self._agent, frame, self._cache)
        if task.perceive:
            yield calls.perceive()
        questions = [(i, path, task.descriptions[i]) for path in task.paths for i in task.asked]
        responses: Iterator[Response] = (calls.ask(*question) for question in questions)
        if self._lanes:
            if self._agent.prepare and task.paths != ("marks",):
                self._agent.prepare(frame)
            # One image's questions stay together, for the sake of a server's prompt cache.
            with self._submitting:
                asked = [self._lanes.submit(calls.ask, *question) for question in questions]
            responses = (future.result() for future in as_completed(asked))
        for response in responses:
            yield response
            if response.answer.offered is not None and calls.unperceived:
                yield calls.perceive()
        small = thumbnail(frame.pixels) if task.wants_thumbnail and frame.is_decoded else None
        yield Spent(self._cache.take_counts(), calls.times_ms, small)


class _FrameCalls:
    """The calls about one frame."""

    def __init__(self, agent: LoadedAgent, frame: StoredFrame, cache: Cache) -> None:
        self._agent, self._frame, self._cache = agent, frame, cache
        self.times_ms: list[tuple[str, float]] = []
        self._perception: Perception | str | None = None
        """The frame's perception, or why there is none."""

    @property
    def unperceived(self) -> bool:
        return self._perception is None and self._agent.perceive is not None

    def perceive(self) -> Perceived:
        assert self._agent.perceive is not None
        try:
            with self._timed("perceive"):
                self._perception = self._agent.perceive(self._frame)
        except AgentError:
            raise
        except Exception as error:
            self._perception = describe(error)
            return Perceived(None, self._perception)
        return Perceived(self._perception)

    def ask(self, index: int, path: GroundingPath, description: str) -> Response:
        try:
            with self._timed(path):
                answer = self._answer(path, description)
        except AgentError:
            raise
        except Exception as error:
            paid = error.usage if isinstance(error, CallError) else None
            return Response(index, path, Answer(None, describe(error), usage=paid or Usage()), failed=True)
        if answer.unreadable or not all(map(math.isfinite, answer.point or ())):
            reply = answer.reply or (f"not a finite point: {tuple(answer.point)}" if answer.point else "")
            answer = structs.replace(answer, point=None, reply=reply, unreadable=True)
        elif answer.point and max(answer.point) < 0:  # The field's way to say "not there".
            answer = structs.replace(answer, point=None)
        return Response(index, path, answer if path == "refine" else structs.replace(answer, offered=None))

    @contextmanager
    def _timed(self, method: str) -> Iterator[None]:
        """Note how long a call took, less the image's decoding, unless it had anything from the cache."""
        started, reuses = time.perf_counter() - self._frame.decoding_s, self._cache.reuses_here
        yield
        if self._cache.reuses_here == reuses:
            self.times_ms.append(
                (method, max(1000 * (time.perf_counter() - self._frame.decoding_s - started), 0))
            )

    def _answer(self, path: GroundingPath, description: str) -> Answer:
        if path != "marks":
            answer: Answer = getattr(self._agent, path)(self._frame, description)
            return answer
        if not isinstance(self._perception, Perception):
            raise CallError(self._perception)
        assert self._agent.marks is not None
        return self._agent.marks(self._frame, self._perception, description).as_answer(self._perception)
