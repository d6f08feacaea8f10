"""What did a perception change do, to time, memory and accuracy?"""

from pathlib import Path

import msgspec

from screengauge.agents.agent_file import AgentSource
from screengauge.agents.base import Notify, Workspace
from screengauge.api.options import check_timeout, within
from screengauge.api.running import Progress, checked_corpus, no_progress, quietly
from screengauge.corpus.loading import Corpus
from screengauge.execution.frame_worker import Perceived
from screengauge.execution.pool import Job
from screengauge.gating.checks import Checks
from screengauge.gating.comparison import compare, paired_rows
from screengauge.gating.sides import side_of
from screengauge.runs.folder import Run
from screengauge.runs.rows import ROW, by_cluster, with_clusters
from screengauge.runs.writer import open_run
from screengauge.suites.frames import FrameResult
from screengauge.suites.latency import sides as suite
from screengauge.suites.latency.timer import Timer
from screengauge.suites.latency.timing import SideName
from screengauge.suites.perception.measure import PerceptionSuite
from screengauge.suites.perception.summary import summarise_perception
from screengauge.suites.profile.summary import Profile, slowest_frames

_FEWEST_VALUES = 4


def profile(
    corpus: str | Path,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    against: AgentSource = None,
    commit: str | None = None,
    build: str | None = None,
    split: str | None = None,
    processes: int = 6,
    timeout: float = 60,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge profile``."""
    with open_run(out, "profile", replace=True) as runner:
        within("--processes", processes, 2, 1000)
        check_timeout(timeout)
        checked = checked_corpus(corpus, say, progress, split)
        frames = suite.frames_of(checked, None)
        values = max(-(-len(frames) // processes), min(len(frames), _FEWEST_VALUES))
        subjects = suite.subjects_of(agent, against, commit, build, runner.scratch, say, perception_only=True)
        timer = Timer(subjects, frames, Workspace(runner.scratch, runner.log, timeout), scored=True)
        with progress("Timing, %") as advance:
            timer.rounds_until(processes, ["perceive"], values, advance)
        timing = suite.timing_of(timer, "profile", checked)
        runs = {side: _scored(timer, side, checked) for side in subjects}
        sides = [side_of(side, run) for side, run in reversed(runs.items())]
        change = compare(sides[0], sides[1], paired_rows(*sides)) if len(sides) > 1 else None
        found = Profile(
            {side: summarise_perception(by_cluster(run.rows), 1).overall for side, run in runs.items()},
            change.paths if change else {},
            change.cause if change else {},
            slowest_frames(timing.samples),
            {side: timer.operators(side) for side in subjects},
        )
        operation = {"processes": processes, "values": values, "timeout_s": timeout}
        suite.keep(
            runner, suite.header_of(timer, "agent", "profile", checked, operation=operation), timer, timing
        )
        runner.attach("profile.json", msgspec.json.format(msgspec.json.encode(found)) + b"\n")
        run = runner.finish(ROW.to_frame())
    return Checks(run.header, run.rows, timing, found)


def _scored(timer: Timer, side: SideName, corpus: Corpus) -> Run:
    """The perception suite's rows, from the very calls that were timed."""
    scorer = PerceptionSuite(corpus)
    sittings = [
        FrameResult(
            frame,
            Job(0, scorer.questions(frame, (), 0), [Perceived(timer.perceptions[side, frame.labels.id])]),
        )
        for frame in corpus.frames
    ]
    header = suite.header_of(
        timer, side, scorer.name, corpus, paths=scorer.wanted, absolute=False, text_rule=scorer.text_rule
    )
    return Run(header, with_clusters(scorer.rows(sittings), corpus.near_duplicates()))
