"""Timed calls, in the three forms that are kept: a table of samples, pyperf's JSON, and a trace."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import polars as pl
import pyperf

from screengauge.suites.latency.messages import Timed
from screengauge.suites.latency.timing import SAMPLE, Answers, SideName


class Sample(NamedTuple):
    side: SideName
    process: int
    position: int
    call: str
    frame: str
    timed: Timed
    cpu_ms: float
    watched_cpu_ms: float | None


def sample_table(samples: Sequence[Sample]) -> pl.DataFrame:
    rows: list[tuple[object, ...]] = []
    for side, process, index, call, frame, timed, *cpu_ms in samples:
        rows.append((side, process, index, call, frame, timed.ms, *cpu_ms))
        rows += [
            (side, process, index, f"{call}.{name}", frame, ms, None, None)
            for name, ms in timed.phases.items()
        ]
    return pl.DataFrame(rows, SAMPLE, orient="row")


def answer_counts(samples: Sequence[Sample]) -> dict[SideName, dict[str, Answers]]:
    """Count how often each side found something, by call."""
    found: dict[SideName, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        if sample.timed.answered is not None:
            found[sample.side][sample.call].append(sample.timed.answered)
    return {
        side: {call: Answers(len(each), sum(each)) for call, each in calls.items()}
        for side, calls in found.items()
    }


def pyperf_json(samples: Sequence[Sample]) -> bytes:
    """Encode one side: each worker's own run of a call, and one more like it for each phase."""
    runs: dict[str, list[pyperf.Run]] = defaultdict(list)
    phases: dict[str, list[float]] = defaultdict(list)
    for sample in samples:
        for name, ms in sample.timed.phases.items():
            phases[f"{sample.call}.{name}"].append(max(ms, 1e-6) / 1000)
        if sample.timed.pyperf:
            (whole,) = pyperf.Benchmark.loads(sample.timed.pyperf).get_runs()
            runs[sample.call].append(whole)
            for name, values in phases.items():
                metadata = whole.get_metadata() | {"name": name}
                runs[name].append(pyperf.Run(values, metadata=metadata, collect_metadata=False))
            phases.clear()
    pyperf.BenchmarkSuite(list(map(pyperf.Benchmark, runs.values()))).dump(text := io.StringIO())
    return text.getvalue().encode()


def trace_json(samples: Sequence[Sample], titles: dict[SideName, str]) -> bytes:
    """Encode in the Trace Event Format: a process for each side, and a thread for each of its workers."""
    pids = {side: pid for pid, side in enumerate(titles, 1)}
    events: list[dict[str, object]] = [
        {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{side}: {titles[side]}"}}
        for side, pid in pids.items()
    ]
    origin_ns = min(sample.timed.spans[0][1] for sample in samples)
    for sample in samples:
        (_, first_ns, last_ns), pid = sample.timed.spans[0], pids[sample.side]
        place = {"ph": "X", "pid": pid, "tid": 1000 * pid + sample.process, "args": {"frame": sample.frame}}
        for name, *span in sorted(sample.timed.spans, key=lambda span: (max(span[1], first_ns), -span[2])):
            began_ns, ended_ns = (min(max(ns, first_ns), last_ns) for ns in span)
            events.append(
                place
                | {"name": name, "ts": (began_ns - origin_ns) / 1000, "dur": (ended_ns - began_ns) / 1000}
            )
    return msgspec.json.encode({"traceEvents": events, "displayTimeUnit": "ms"})
