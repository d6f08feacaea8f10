"""How an agent names the phases of its work, so that each is timed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter_ns

from screengauge.structs import Struct

Span = tuple[str, int, int]
"""A name, and when it began and ended, in nanoseconds."""


class Operator(Struct, frozen=True):
    """What one sort of ONNX operator costs a model, for one frame."""

    model: str
    name: str
    ms: float


HARNESS = "(screengauge)"
"""The engine's own work within a call, which is taken off the call's time."""

_spans: list[Span] | None = None


class phase:
    """A part of a call that the latency suite times under ``name``: ``with phase("detect"): ...``.

    Phases may nest, and those of one name in a call are summed. It does nothing unless a call is being timed.
    """

    __slots__ = ("_name", "_started_ns")

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        self._started_ns = perf_counter_ns()

    def __exit__(self, *exception: object) -> None:
        if _spans is not None:
            _spans.append((self._name, self._started_ns, perf_counter_ns()))


def is_recording() -> bool:
    return _spans is not None


def add_spans(spans: Iterable[Span]) -> None:
    """Add spans to the call that is being timed, if one is."""
    if _spans is not None:
        _spans.extend(spans)


def add_phases(milliseconds: Mapping[str, float]) -> None:
    """Add phases that another process has timed, laid end to end up to now."""
    if _spans is None:
        return
    ended_ns = perf_counter_ns()
    for name, duration in reversed(list(milliseconds.items())):
        _spans.append((name, started_ns := ended_ns - round(duration * 1e6), ended_ns))
        ended_ns = started_ns


@contextmanager
def recording() -> Iterator[list[Span]]:
    """Collect the spans of one call."""
    global _spans
    _spans = []
    try:
        yield _spans
    finally:
        _spans = None
