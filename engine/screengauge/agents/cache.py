"""Perceptions and answers in the store, each under its own key."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import msgspec
from msgspec import structs

from screengauge.agents.base import AgentBuilder, LoadedAgent
from screengauge.agents.import_lists import ImportLists
from screengauge.protocol import Answer, Choice, Frame, Perception
from screengauge.store import Store, key_of
from screengauge.version import code_digest

Result = TypeVar("Result", Perception, Answer, Choice)


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reused = Counter[str]()
        self._lock = threading.Lock()

    def take_counts(self) -> Counter[str]:
        """Give how many "answers" and "perceptions" were reused since this was last asked."""
        with self._lock:
            counts, self._reused = self._reused, Counter()
        return counts

    def perception(self, agent: LoadedAgent, part: AgentBuilder) -> LoadedAgent:
        if not part.cacheable:
            return agent
        shaped_by = agent.perceives_as or (part.identity(), agent.declared)
        return replace(agent, perceive=self._keeping(agent.perceive, Perception, "perceive", shaped_by, part))

    def answers(
        self, agent: LoadedAgent, grounder: AgentBuilder, perceiver: AgentBuilder | None = None
    ) -> LoadedAgent:
        if not grounder.cacheable or self._store.folder is None:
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
        *parts: AgentBuilder | None,
    ) -> Callable[..., Result] | None:
        if call is None or self._store.folder is None:
            return call
        used = [part for part in parts if part]
        home = next((part.import_folder for part in used if part.import_folder), None)
        imports = ImportLists(self._store, home) if home else None
        code = [part.unseen_code() for part in used], imports and imports.search_path()
        folder = f"{name}/{key_of(code_digest(), shaped_by, code)}"
        # The reference agent draws no random numbers, so one trial of it stands for all.
        repeatable = all(part.knowable for part in used)

        def kept(frame: Frame, *arguments: object) -> Result:
            entry = f"{folder}/{key_of(frame.digest, 0 if repeatable else frame.trial, arguments)}"
            imported, _, data = (self._store.get(entry) or b"").partition(b"\n")
            if data and (imports is None or imports.is_unchanged(imported.decode())):
                with self._lock:
                    self._reused["perceptions" if name == "perceive" else "answers"] += 1
                return msgspec.msgpack.decode(data, type=kind)
            result = call(frame, *arguments)
            imported = imports.current().encode() if imports else b""
            self._store.put(entry, imported + b"\n" + msgspec.msgpack.encode(_without_latency(result)))
            return result

        return kept


def reuse_notes(reused: Iterable[str]) -> tuple[str, ...]:
    """Say, for a run's findings, which sorts of result the agent was not asked for."""
    return tuple(
        f"{sort.capitalize()} were reused from the cache, and not worked out again. --no-cache does that."
        for sort in sorted(set(reused))
    )


def _without_latency(result: Perception | Answer | Choice) -> Perception | Answer | Choice:
    if isinstance(result, Perception):
        return result
    return structs.replace(result, usage=structs.replace(result.usage, latency_ms=None))
