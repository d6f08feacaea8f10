"""Run the latency suite: measure, judge, and measure more of whatever is still open."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from screengauge.agents.agent_file import AgentSource
from screengauge.agents.base import Notify, Workspace
from screengauge.api.options import check_timeout, some_of, within
from screengauge.api.running import Progress, checked_corpus, demo_corpus, no_progress, quietly
from screengauge.desktop import xvfb
from screengauge.errors import AgentError, UsageError
from screengauge.gating.checks import Checks
from screengauge.geometry import Size
from screengauge.runs.header import Header
from screengauge.runs.writer import open_run
from screengauge.suites.latency import sides as suite
from screengauge.suites.latency.budgets import CALLS, call_of, read_budgets
from screengauge.suites.latency.history import Entry, History
from screengauge.suites.latency.meter import find_processes, this_machine
from screengauge.suites.latency.summary import points_of, why_busy
from screengauge.suites.latency.timer import Timer
from screengauge.suites.latency.timing import Timing
from screengauge.suites.latency.verdict import LOOKS, as_rows, judge_timing

_NO_SCREEN = "a tick needs Xvfb on Linux, or --real-screen to run on your own"


def run_latency(
    corpus: str | Path | None = None,
    agent: AgentSource = None,
    out: str | Path | None = None,
    *,
    budgets: str | Path | None = None,
    against: AgentSource = None,
    commit: str | None = None,
    build: str | None = None,
    split: str | None = None,
    margin: float = 10,
    calls: str | Iterable[str] | None = None,
    processes: int = 10,
    values: int = 20,
    watch: str | None = None,
    history: str | Path | None = None,
    real_screen: bool = False,
    timeout: float = 60,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Checks:
    """As ``screengauge run latency``."""
    with open_run(out, "latency", replace=True) as runner, ExitStack() as stack:
        within("--margin, in percent", margin, 1, 1000)
        within("--processes", processes, 2, 1000)
        within("--values", values, 1, 100_000)
        check_timeout(timeout)
        if corpus is not None and Path(corpus).suffix.lower() == ".toml":
            raise UsageError(f"{corpus} is not a corpus; a budgets file goes after --budgets")
        limits = None if budgets is None else read_budgets(Path(budgets))
        budgeted = list(map(call_of, limits.phases)) if limits else []
        wanted = some_of("--calls", (budgeted or CALLS) if calls is None else calls, CALLS)
        watched = [] if watch is None else find_processes(watch)
        past = None if history is None else History(Path(history), this_machine())
        checked = checked_corpus(corpus or demo_corpus(), say, progress, split)
        frames = suite.frames_of(checked, limits.frame_size if limits else None)
        screen = Size(*Counter(frame.labels.size for frame in frames).most_common(1)[0][0])
        private = "tick" in wanted and not real_screen and xvfb.available()
        possible = [call for call in wanted if call != "tick" or private or real_screen]
        display = stack.enter_context(xvfb.private_display(screen)) if private else None
        subjects = suite.subjects_of(agent, against, commit, build, runner.scratch, say)
        timer = Timer(subjects, frames, Workspace(runner.scratch, runner.log, timeout), display, watched)

        def so_far(looks: int) -> Timing:
            unmeasured = {
                call: why for call in (*wanted, *budgeted) if (why := _why_not(call, wanted, possible, timer))
            }
            if not timer.samples:
                raise AgentError(
                    "there is nothing to time: " + "; ".join(unmeasured[call] for call in wanted)
                )
            theirs = [call for call in wanted if against is not None and not timer.lacking(call, "against")]
            settings = {"budgets": limits, "margin": margin / 100, "watched": watch, "looks": looks}
            return suite.timing_of(
                timer,
                "latency",
                checked,
                unmeasured=unmeasured,
                calls_against=tuple(theirs),
                own_corpus=corpus is not None,
                **settings,
            )

        timing = _look_until_settled(timer, possible, processes, values, so_far, progress)
        paths = ("budget",) * bool(limits) + ("ratio",) * (against is not None)
        operation = {"processes": len(timer.rounds), "values": values, "timeout_s": timeout}
        header = suite.header_of(timer, "agent", "latency", checked, paths=paths, operation=operation)
        if past:
            entries = past.add(_entry(header, timer, timing))
            timing = replace(timing, conditions=structs.replace(timing.conditions, history=entries))
        suite.keep(runner, header, timer, timing)
        run = runner.finish(as_rows(judge_timing(timing)))
    return Checks(run.header, run.rows, timing)


def _look_until_settled(
    timer: Timer,
    calls: Sequence[str],
    processes: int,
    values: int,
    so_far: Callable[[int], Timing],
    progress: Progress,
) -> Timing:
    for look, times in enumerate(LOOKS, 1):
        with progress("Timing, %" if look == 1 else f"Look {look} at {', '.join(calls)}, %") as advance:
            timer.rounds_until(processes * times, calls, values, advance)
        timing = so_far(look)
        still_open = {call_of(finding.phase) for finding in judge_timing(timing) if finding.wants_more}
        if not (calls := [call for call in CALLS if call in still_open]):
            break
    return timing


def _why_not(call: str, wanted: Sequence[str], possible: Sequence[str], timer: Timer) -> str | None:
    if call not in wanted:
        return f"--calls leaves out {call}"
    return timer.lacking(call) or (None if call in possible else _NO_SCREEN)


def _entry(header: Header, timer: Timer, timing: Timing) -> Entry:
    return Entry(
        started_at=header.started_at,
        commit=header.commit,
        agent=timer.subjects["agent"].name,
        frames=suite.images_digest(timer.frames),
        busy=why_busy(timing.conditions) is not None,
        phases=points_of(timing),
    )
