"""Turn on onnxruntime's profiler in every session that an agent makes. It slows them, so nothing is timed."""

import json
import os
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from screengauge.phases import Operator, Span


@dataclass
class _Session:
    session: Any
    name: str | None
    runs_ns: list[int] = field(default_factory=list)
    warming_runs: int = 0


class OperatorProfiler:
    """A profile of this process's sessions. The first call is a warm-up, and is left out."""

    def __init__(self, scratch: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read at the import.
        import onnxruntime as library

        library.disable_telemetry_events()
        self._sessions: dict[int, _Session] = {}
        self._calls = 0
        make, run = library.InferenceSession.__init__, library.InferenceSession.run

        def making(
            session: Any, path_or_bytes: Any, sess_options: Any = None, *rest: Any, **named: Any
        ) -> None:
            options = sess_options or library.SessionOptions()
            options.enable_profiling = True
            options.profile_file_prefix = str(scratch / f"operators-{os.getpid()}-{len(self._sessions)}")
            make(session, path_or_bytes, options, *rest, **named)
            name = None if isinstance(path_or_bytes, bytes) else Path(path_or_bytes).name
            self._sessions[id(session)] = _Session(session, name)

        def running(session: Any, *rest: Any, **named: Any) -> Any:
            self._sessions[id(session)].runs_ns.append(time.perf_counter_ns())
            return run(session, *rest, **named)

        library.InferenceSession.__init__, library.InferenceSession.run = making, running

    def note(self, spans: list[Span]) -> None:
        """Note a call's phases. A model that came as bytes is named for the innermost phase that ran it."""
        self._calls += 1
        for each in self._sessions.values():
            if self._calls == 1:
                each.warming_runs = len(each.runs_ns)
            within = (
                name for name, began, ended in spans if each.runs_ns and began <= each.runs_ns[-1] <= ended
            )
            each.name = each.name or next(within, None)

    def costs(self) -> tuple[Operator, ...]:
        spent_us: Counter[tuple[str, str]] = Counter()
        for number, each in enumerate(self._sessions.values(), 1):
            events = json.loads(Path(each.session.end_profiling()).read_bytes())
            ends = sorted(event["ts"] + event["dur"] for event in events if event["name"] == "model_run")
            warmed = max(ends[: each.warming_runs], default=0)
            for event in events:
                if event["cat"] == "Node" and event["ts"] >= warmed:
                    spent_us[each.name or f"model {number}", event["args"]["op_name"]] += event["dur"]
        return tuple(Operator(*key, us / 1000 / (self._calls - 1)) for key, us in spent_us.most_common())
