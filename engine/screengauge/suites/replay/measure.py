"""Replay recordings, with one row for each, or re-record what they expect."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec import structs

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import Workspace, temporary_workspace
from screengauge.agents.cache import reuse_notes
from screengauge.agents.spec import AgentSpec
from screengauge.atomic_write import replace_file
from screengauge.errors import AgentError, first_few
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.execution.pool import Job, Pool
from screengauge.options import Advance
from screengauge.protocol import Declaration
from screengauge.runs.checks import check_rows, checks_header
from screengauge.runs.header import Findings
from screengauge.runs.weight_sources import perception_settings, unasked_weights
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.sessions.reading import Recording, describe_actions, read_recordings
from screengauge.sessions.schema import EXPECTED, End
from screengauge.suites.replay import replays
from screengauge.suites.replay.comparison import agent_changes, comparable_settings
from screengauge.suites.replay.options import ReplayOptions
from screengauge.suites.replay.replays import Replayed
from screengauge.suites.replay.wording import notes_of, reason
from screengauge.suites.replay.worker import Played, Replayer, ReplayMode, Task


def measure(options: ReplayOptions, run: RunWriter) -> Measurement:
    trials, (root, recordings) = options.trials, read_recordings(Path(options.sessions))
    # Repeats are to show that nothing varies, which the cache would show of any agent.
    spec = read_agent(options.agent).prepare_to_act(options.say, cache=options.cache and trials == 1)
    mode = ReplayMode(not options.recorded_observations, options.ask_again, options.tolerance, options.seed)
    expected = {name: recording.expected() for name, recording in recordings.items()}
    workspace = Workspace(run.scratch, run.log, options.timeout)
    with (
        options.progress("Replaying sessions") as advance,
        _pool(spec, workspace, mode, options.workers, len(recordings) * trials) as pool,
    ):
        declared = pool.identity()
        results = {
            name: _unplayed(name, recording, expected[name], mode, spec, declared)
            for name, recording in recordings.items()
        }
        playable = {name: recordings[name] for name, result in results.items() if result.error is None}
        jobs = sorted(_jobs(pool, playable, trials, advance), key=lambda job: -job.task.trial)
    unplayed = dict(results)
    for job in jobs:  # The worst trial is kept, and of those the first.
        played = _played(unplayed[job.task.name], job)
        results[job.task.name] = max(played, results[job.task.name], key=_badness)
    yield checks_header(
        "replay",
        ("replay",),
        "".join(each.digest for each in expected.values()).encode(),
        declared,
        root,
        trials=trials,
        agent=spec.settings(),
        threads=spec.threads,
        operation={
            "perceive": float(mode.perceive),
            "ask_again": float(mode.ask_again),
            "tolerance_px": mode.tolerance_px,
            "seed": mode.seed,
        },
    )
    yield Attachment(replays.FILE, msgspec.json.encode(list(results.values())))
    rows = check_rows(
        {
            "path": "replay",
            "target": name,
            "session": name,
            "game": result.game,
            "outcome": ("hit", "error", "miss")[_badness(result)],
            "reply": reason(result, recordings[name], trials),
            "latency_ms": result.elapsed_s * 1000,
        }
        for name, result in results.items()
    )
    cached = (sort for job in jobs for item in job.items for sort in item.cached)
    notes = [*notes_of(results.values()), *reuse_notes(cached)]
    if unknown := [
        name for name, each in expected.items() if not comparable_settings(each.start, spec.settings())[0]
    ]:
        notes.append(
            f"No setting of the agent is recorded in {first_few(unknown)}, so no change can be named."
        )
    yield Finished(rows, Findings(notes=tuple(notes)))


def rerecord(
    recordings: Mapping[str, Recording],
    spec: AgentSpec,
    workers: int | None,
    timeout_s: float,
    advance: Advance,
) -> dict[str, list[int]]:
    """Write each one's expected.jsonl, or none if any fails. Return the ticks whose actions changed."""
    with (
        temporary_workspace(timeout_s) as workspace,
        _pool(spec, workspace, ReplayMode(ask_again=True, rerecord=True), workers, len(recordings)) as pool,
    ):
        declared = pool.identity()
        jobs = sorted(_jobs(pool, recordings, 1, advance), key=lambda job: job.task.name)
    if errors := [f"{job.task.folder}: {error}" for job in jobs if (error := _error(job))]:
        raise AgentError("\n".join([*errors, "Nothing was re-recorded."]))
    changed = {}
    for job in jobs:
        recording, ticks = recordings[job.task.name], [item.got for item in job.items if item.got]
        start = structs.replace(recording.start, of=recording.digest).of_agent(declared, spec.settings())
        lines = [start, *ticks, End("rerecorded", recording.duration_s)]
        replace_file(recording.folder / EXPECTED, msgspec.json.Encoder().encode_lines(lines))
        pairs = zip_longest(recording.ticks, ticks)
        changed[job.task.name] = [
            old.tick for old, new in pairs if new is None or describe_actions(new) != describe_actions(old)
        ]
    return changed


@contextmanager
def _pool(
    spec: AgentSpec, workspace: Workspace, mode: ReplayMode, workers: int | None, tasks: int
) -> Iterator[Pool[Task, Played, Declaration]]:
    with agent_pool(
        partial(Replayer, mode), spec, workspace, plan_for(spec, workers, tasks), calls=2
    ) as pool:
        if mode.perceive or mode.ask_again:
            spec.warm_up()
        yield pool


def _jobs(
    pool: Pool[Task, Played, Declaration], recordings: Mapping[str, Recording], trials: int, advance: Advance
) -> list[Job[Task, Played]]:
    longest_first = sorted(recordings.items(), key=lambda item: -len(item[1].ticks))
    tasks = [Task(name, each.folder.absolute(), i) for i in range(trials) for name, each in longest_first]
    jobs: list[Job[Task, Played]] = []
    for ended in pool.run(tasks):
        jobs += ended
        advance(len(jobs), len(tasks))
    return jobs


def _unplayed(
    name: str,
    recording: Recording,
    expected: Recording,
    mode: ReplayMode,
    spec: AgentSpec,
    declared: Declaration,
) -> Replayed:
    start, error = recording.start, None if expected.ticks else "it has no whole tick"
    old, new = (_runtime(each) for each in (expected.start.declared, declared))
    if old != new:
        error = f"the runtime was {old} and is {new}, so the expected actions no longer hold"
    if mode.perceive and not error:
        recorded = perception_settings(expected.start.agent), expected.start.declared.models
        error = unasked_weights(recorded, (perception_settings(spec.settings()), declared.models))
    ticks = [
        structs.replace(
            tick,
            frames=happened.frames,
            verifications=happened.verifications,
            sha256=hashlib.sha256(recording.frame_files(happened)[0].read_bytes()).hexdigest(),
        )
        for tick, happened in zip(expected.ticks, recording.ticks, strict=False)
    ]
    seed = mode.seed_or(start.seed)
    return Replayed(
        name,
        start.game,
        start.goal,
        seed,
        recording.duration_s,
        ticks,
        error=error,
        changed_runtime=old != new,
        agent_changes=agent_changes(expected.start, spec.settings(), declared),
    )


def _played(result: Replayed, job: Job[Task, Played]) -> Replayed:
    ticks = [item for item in job.items if item.error is None]
    return structs.replace(
        result,
        reached=len(ticks),
        differences=[item.difference for item in ticks if item.difference],
        elapsed_s=job.items[-1].elapsed_s if job.items else 0,
        error=_error(job),
        trial=job.task.trial,
        recorded_replies=sum(item.recorded_replies for item in ticks),
    )


def _error(job: Job[Task, Played]) -> str | None:
    return job.error or next((item.error for item in job.items if item.error), None)


def _badness(result: Replayed) -> int:
    return 2 if result.divergence else 1 if result.error else 0


def _runtime(declared: Declaration) -> str:
    versions = (f"{name} {version}" for name, version in sorted(declared.runtime.items()))
    return ", ".join(filter(None, (*versions, declared.provider))) or "undeclared"
