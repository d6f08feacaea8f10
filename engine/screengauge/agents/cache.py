"""Perceptions and answers on disk, under a digest of everything that shaped them."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
from msgspec import structs

from screengauge.agents.parts import Built, Part
from screengauge.contract import Answer, Choice, Frame, Perception
from screengauge.source import code_digest

Result = TypeVar("Result", Perception, Answer, Choice)


def cache_folder() -> Path:
    return Path(os.environ.get("SCREENGAUGE_CACHE") or platformdirs.user_cache_dir("screengauge")).absolute()


class Cache:
    """With no folder, it keeps nothing. An entry that cannot be read or written is only a miss."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._reused = 0
        self._lock = threading.Lock()

    def take_count(self) -> int:
        """How many results were reused since this was last asked."""
        with self._lock:
            count, self._reused = self._reused, 0
        return count

    def perception(self, agent: Built, part: Part) -> Built:
        if not part.cacheable:
            return agent
        shaped_by = agent.perceives_as or (part.identity(), agent.declared)
        return replace(agent, perceive=self._keeping(agent.perceive, Perception, "perceive", shaped_by, part))

    def answers(self, agent: Built, grounder: Part, perceiver: Part | None = None) -> Built:
        if not grounder.cacheable or self._folder is None:
            return agent
        own = grounder.identity(), agent.declared
        # `marks` is keyed by the perception that it is given. `refine` perceives out of our sight.
        sight = perceiver and (perceiver.identity(), agent.perception_declared)
        return replace(
            agent,
            prepare=None,
            direct=self._keeping(agent.direct, Answer, "direct", own, grounder),
            marks=self._keeping(agent.marks, Choice, "marks", own, grounder),
            refine=self._keeping(agent.refine, Answer, "refine", (own, sight), grounder, perceiver)
            if perceiver is None or perceiver.cacheable
            else agent.refine,
        )

    def _keeping(
        self,
        call: Callable[..., Result] | None,
        kind: type[Result],
        name: str,
        shaped_by: object,
        *parts: Part | None,
    ) -> Callable[..., Result] | None:
        if call is None or self._folder is None:
            return call
        folder = self._folder / name / _digest(code_digest(), shaped_by)
        # The reference agent draws no random numbers, so one trial of it stands for all.
        repeatable = all(part.knowable for part in parts if part)

        def kept(frame: Frame, *arguments: object) -> Result:
            file = folder / _digest(frame.digest, 0 if repeatable else frame.trial, arguments)
            with suppress(OSError, ValueError, msgspec.DecodeError):
                digest, _, data = file.read_bytes().partition(b"\n")
                if digest.decode() == hashlib.sha256(data).hexdigest():
                    result = msgspec.msgpack.decode(data, type=kind)
                    with self._lock:
                        self._reused += 1
                    return result
            result = call(frame, *arguments)
            _store(file, result)
            return result

        return kept


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values, order="sorted")).hexdigest()[:32]


def _store(file: Path, result: Perception | Answer | Choice) -> None:
    if not isinstance(result, Perception):
        result = structs.replace(result, usage=structs.replace(result.usage, latency_ms=None))
    data = msgspec.msgpack.encode(result)
    with suppress(OSError):
        file.parents[2].mkdir(0o700, parents=True, exist_ok=True)  # It holds the text of users' screens.
        file.parent.mkdir(parents=True, exist_ok=True)
        # The checksum makes a miss of an entry that was cut off, or that two workers wrote at once.
        file.write_bytes(hashlib.sha256(data).hexdigest().encode() + b"\n" + data)
