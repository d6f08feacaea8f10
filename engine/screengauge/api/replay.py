"""Replay recordings, and re-record what they expect."""

from pathlib import Path

from screengauge.agents.agent_file import AgentSource, read_agent
from screengauge.agents.base import Notify
from screengauge.api.options import check_timeout, check_workers, within
from screengauge.api.running import Progress, no_progress, quietly
from screengauge.gating.checks import Checks
from screengauge.runs.writer import open_run
from screengauge.sessions.reading import read_recordings
from screengauge.suites.replay import measure as suite
from screengauge.suites.replay.worker import ReplayMode


def run_replay(
    sessions: str | Path,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    recorded_observations: bool = False,
    ask_again: bool = False,
    tolerance: float = 0,
    seed: int | None = None,
    trials: int = 1,
    workers: int | None = None,
    timeout: float = 60,
    cache: bool = True,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge run replay``."""
    with open_run(out, "replay", replace=True) as runner:
        check_workers(workers)
        check_timeout(timeout)
        within("--tolerance", tolerance, 0, 100_000)
        within("--trials", trials, 1, 1000)
        within("--seed", seed or 0, -(2**63), 2**63 - 1)
        root, recordings = read_recordings(Path(sessions))
        # Repeats are to show that nothing varies, which the cache would show of any agent.
        spec = read_agent(agent).prepare(say, cache=cache and trials == 1)
        manner = ReplayMode(not recorded_observations, ask_again, tolerance, seed)
        with progress("Replaying sessions") as advance:
            run, replays = suite.run_replay(
                root,
                recordings,
                spec,
                runner,
                manner,
                trials=trials,
                workers=workers,
                timeout_s=timeout,
                on_progress=advance,
            )
    return Checks(run.header, run.rows, replays=replays)


def rerecord(
    sessions: str | Path,
    agent: AgentSource = None,
    *,
    workers: int | None = None,
    timeout: float = 60,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> dict[str, list[int]]:
    """As ``screengauge rerecord``. Returns each session's ticks whose actions are not what happened."""
    check_workers(workers)
    check_timeout(timeout)
    _, recordings = read_recordings(Path(sessions))
    spec = read_agent(agent).prepare(say)
    with progress("Re-recording sessions") as advance:
        return suite.rerecord(recordings, spec, workers, timeout, advance)
