"""The engine's own share of a grounding run, and an unchanged rerun from the cache."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from screengauge.api.results import result_of

from peer import reference_part
from screengauge.agents.base import LoadedAgent, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.corpus.loading import Corpus
from screengauge.execution.backend import LocalBackend
from screengauge.protocol import PATHS
from screengauge.runs.writer import open_run
from screengauge.store import Store
from screengauge.suites.frames import Options, measure
from screengauge.suites.grounding.measure import GroundingSuite
from screengauge_reference.settings import ReferenceBuilder
from targets import REFERENCE, conclude, corpus_argument
from timing import COMMAND, timed


class Clocked(ReferenceBuilder):
    """Notes its CPU time within calls, where it also decodes the frame, and when the first one began."""

    def build(self, workspace: Workspace) -> LoadedAgent:
        built, began, inside_s = super().build(workspace), list[float](), list[float]()

        def clocked(call: Callable[..., Any]) -> Callable[..., Any]:
            def timed_call(*arguments: object) -> object:
                began.append(time.time())
                started = time.thread_time()
                result = call(*arguments)
                inside_s.append(time.thread_time() - started)
                return result

            return timed_call

        def close() -> None:
            workspace.log.with_name(f"{os.getpid()}.clock").write_text(f"{began[0]} {sum(inside_s)}")

        calls: dict[str, Any] = {name: clocked(getattr(built, name)) for name in ("perceive", *PATHS)}
        return replace(built, **calls, close=close)


def share_of(corpus: Corpus) -> float:
    """Of the workers' cores, from each one's first call until the statistics are made: all but the calls.

    So it counts idle workers, and whatever the parent takes from them. The cache is on, and empty.
    """
    part = reference_part()
    with TemporaryDirectory() as scratch:
        out, store = Path(scratch, "run"), Store(Path(scratch, "cache"))
        backend = LocalBackend(
            AgentSpec(Clocked(part.chosen, part.sight, part.meaning), None, store), None, print
        )
        with open_run(out, "grounding") as runner:
            result_of(
                measure(GroundingSuite(replace(corpus, store=store), PATHS), backend, runner, Options())
            )
        ended, clocks = time.time(), np.array([np.loadtxt(file) for file in out.glob("*.clock")])
    return float(1 - clocks[:, 1].sum() / (ended - clocks[:, 0]).sum())


def main() -> None:
    corpus = corpus_argument(__doc__)
    print(f"the engine's share: {(share := share_of(corpus)):.1%}", flush=True)
    with TemporaryDirectory() as scratch:
        command = [COMMAND, "run", "grounding", corpus.folder, "--agent", REFERENCE, "--out"]
        environment = os.environ | {"SCREENGAUGE_CACHE": str(Path(scratch, "cache"))}
        first, *again = (timed([*command, Path(scratch, str(i))], environment).wall_s for i in range(6))
    print(f"first run {first:.1f} s, unchanged rerun {median(again):.2f} s: {first / median(again):.0f}x")
    conclude(
        {"the engine's share is under 3%": share < 0.03, "a rerun is 30x faster": first >= 30 * median(again)}
    )


if __name__ == "__main__":
    import engine_share  # Workers find `Clocked` by its module's name.

    engine_share.main()
