"""Settle, once for all of a run's workers, what is sent to a server."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import filelock
import msgspec
from msgspec import Struct, structs

from screengauge.agents.base import Workspace
from screengauge.agents.conventions.resizing import OPENAI_TIERS, PatchResize
from screengauge.agents.endpoint.client import Client
from screengauge.agents.endpoint.image_limits import measure_sizing
from screengauge.agents.endpoint.options import EndpointOptions
from screengauge.agents.endpoint.probes import SMALL, Prober, TooLargeError
from screengauge.agents.endpoint.server import describe_server
from screengauge.agents.endpoint.uploads import Sizing, smaller_budget
from screengauge.agents.endpoint.usage import total_usage
from screengauge.agents.views import size_within
from screengauge.geometry import Size
from screengauge.protocol import Declaration, Usage
from screengauge.store import NO_STORE, key_of
from screengauge.version import code_digest

Options = TypeVar("Options", bound=EndpointOptions)

# As base64. Claude takes 5 MB on Bedrock and Google Cloud, and other services 20 MB for a whole request.
_CLAUDE_BYTES, _HOSTED_BYTES = 5_000_000, 19_000_000
_MOST_SIZES_LISTED = 12


class Settlement(Struct, frozen=True):
    """What a server is, and what it takes."""

    declared: Declaration
    changes: dict[str, Any]
    """To the agent file's settings."""
    refused: tuple[str, ...]
    sizing: Sizing
    probes: Usage | None
    """What it cost to find out."""

    def applied_to(self, settings: Options) -> Options:
        changed = structs.replace(settings, **self.changes)
        return structs.replace(changed, omit=tuple(changed.omit))

    def images(self, settings: EndpointOptions, frames: Sequence[Size]) -> dict[str, dict[str, str | None]]:
        """Give, for the commonest sizes of frame, the size that is sent and the size that the model sees."""
        listed: dict[str, dict[str, str | None]] = {}
        for frame in sorted(size for size, _ in Counter(frames).most_common(_MOST_SIZES_LISTED)):
            sent = self.sizing.sent(size_within(frame, settings.image_budget))
            seen = self.sizing.seen(sent)
            listed[str(frame)] = {"sent": str(sent), "seen": str(seen) if seen else None}
            if self.sizing.is_assumed:
                listed[str(frame)]["basis"] = "assumed"
        return listed


def settle(client: Client, settings: EndpointOptions, workspace: Workspace) -> Settlement:
    """Probe the server, unless another worker has, or the agent file's cache holds what was found."""
    key = key_of(code_digest(), settings, workspace.frame_sizes, workspace.perceive is not None)
    file = workspace.scratch / f"settled-{key}"
    with filelock.FileLock(file.with_suffix(".lock")):
        if not file.exists():
            (unfinished := file.with_suffix(".new")).write_bytes(_found_or_kept(client, settings, workspace))
            unfinished.replace(file)
        return msgspec.json.decode(file.read_bytes(), type=Settlement)


def _found_or_kept(client: Client, settings: EndpointOptions, workspace: Workspace) -> bytes:
    declared = describe_server(client, workspace.start_timeout_s - 10)
    sizes = {size_within(size, settings.image_budget) for size in workspace.frame_sizes}
    largest = max(sizes, key=lambda size: (size.width * size.height, size), default=None)
    with_marks = workspace.perceive is not None
    tries_webp = (
        workspace.has_webp_frames and settings.send_webp is None and "llama.cpp" not in declared.runtime
    )
    store = workspace.store if settings.cache else NO_STORE
    shaping = structs.replace(settings, concurrency=1, retries=0)
    entry = f"endpoints/{key_of(code_digest(), shaping, declared, largest, with_marks, tries_webp)}"
    if kept := store.get(entry):
        return kept
    prober = Prober(client, _first_try(settings, largest, declared))
    prober.prompt_tokens(SMALL)
    if with_marks and settings.constrain:
        prober.try_marks()
    sizing = _sizing(prober, largest, declared)
    settled = _with_reading_rule(prober.settings, sizing)
    if tries_webp:
        settled = structs.replace(settled, send_webp=prober.reads_webp())
    changes = {name: new for name, new in structs.asdict(settled).items() if new != getattr(settings, name)}
    declared = structs.replace(declared, seed=settled.parameters.get("seed"))
    settlement = Settlement(declared, changes, prober.refused, sizing, None)
    if prober.all_answered:
        store.put(entry, msgspec.json.encode(settlement))
    probes = structs.replace(total_usage(prober.paid), latency_ms=None, server=None)
    return msgspec.json.encode(structs.replace(settlement, probes=probes))


def _first_try(settings: EndpointOptions, largest: Size | None, declared: Declaration) -> EndpointOptions:
    name = settings.declared_convention.name
    if settings.image_detail is None and name == "openai" and largest and OPENAI_TIERS[0](largest) != largest:
        settings = structs.replace(settings, image_detail="original")
    if settings.max_image_bytes is None and not declared.runtime:  # Local servers say what they are.
        most_bytes = _CLAUDE_BYTES if name == "claude" else _HOSTED_BYTES
        settings = structs.replace(settings, max_image_bytes=most_bytes)
    return settings


def _sizing(prober: Prober, largest: Size | None, declared: Declaration) -> Sizing:
    """Measure the server's limits, lowering the budget for as long as it refuses an image as too large."""
    while True:
        try:
            return measure_sizing(prober.prompt_tokens, prober.settings, largest, declared.runtime)
        except TooLargeError as refusal:
            assert largest is not None
            budget = smaller_budget(refusal.size)
            largest = size_within(largest, budget)
            budget = min(budget, prober.settings.image_budget)
            prober.settings = structs.replace(prober.settings, image_budget=budget)
            prober.note_refusal("the image's size")


def _with_reading_rule(settings: EndpointOptions, sizing: Sizing) -> EndpointOptions:
    """Put the limits among the settings, so that a reply is read by them, here and when it is rescored."""
    rule, stated = sizing.rule, settings.declared_convention.resize
    if rule is None or stated is None or rule == stated:
        return settings
    if isinstance(rule, PatchResize):
        return structs.replace(settings, max_pixels=rule.max_pixels, min_pixels=rule.min_pixels)
    return structs.replace(settings, max_pixels=rule.max_pixels, max_edge=rule.max_edge)
