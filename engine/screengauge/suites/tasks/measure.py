"""Measure task success: one row, and one recorded episode, for each task and trial."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl
from msgspec import structs

from screengauge.agents.agent_file import AgentFile
from screengauge.agents.base import Workspace
from screengauge.agents.price import Price
from screengauge.episodes import EPISODES, Outcome, episode_name, read_outcome
from screengauge.execution.frame_worker import AgentInfo
from screengauge.execution.pool import Job
from screengauge.options import Location, Notify, Progress
from screengauge.protocol import Usage
from screengauge.runs.checks import check_rows, checks_header
from screengauge.runs.folder import Run
from screengauge.runs.header import Findings, Shard
from screengauge.runs.rows import ROW, TASKS
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.stats.breakdowns import asked_for
from screengauge.stats.dimensions import UNSPECIFIED
from screengauge.store import key_of
from screengauge.suites.calls import Calls, Member
from screengauge.suites.chosen_agent import ChosenAgent
from screengauge.suites.pricing import at_price, priced, priced_usage
from screengauge.suites.shards import dealt, parse_shard, shard_advice
from screengauge.suites.tasks.options import TasksOptions
from screengauge.tasks.proof import prove_tasks
from screengauge.tasks.sharing import workers_for
from screengauge.tasks.task import Task
from screengauge.tasks.task_file import label_of, read_tasks
from screengauge.tasks.worker import EpisodeWork, Played, Trial

_OUTCOMES = {"success": "hit", "failure": "miss", "error": "error"}
_LOCAL_PORT = re.compile(r"((?:localhost|127\.0\.0\.1):)\d+")


def measure(options: TasksOptions, run: RunWriter) -> Measurement:
    chosen, shard, tasks = ChosenAgent(options, run), parse_shard(options.shard), read_tasks(options.tasks)
    asked_for(options.by, ())
    work = EpisodeWork(
        max(task.settings.seconds for task in tasks),
        workers_for(tasks, options.workers, options.say),
        all(task.app.kind == "url" for task in tasks),
    )
    backend = chosen.backend(AgentFile.prepare_to_act, work)
    chosen.check_resumable(backend)
    labels = key_of(sorted((task.name, label_of(task)) for task in tasks))
    asked = {
        "trials": options.trials,
        "shard": shard and Shard(*shard, len(tasks)),
        "labels_digest": labels,
        "corpus_digest": key_of(labels, sorted({_app_digest(task) for task in tasks})),
        "commit": chosen.commit,
    }
    calls = _EpisodeCalls(
        dealt(sorted(tasks, key=lambda task: task.name), shard, "tasks"), options, chosen.file.price
    )

    def played() -> Measurement:
        yield from calls.ask(backend, run, asked)
        rows, notes = run.rows(), (*calls.stop_notes(needs_resume=not backend.knowable), *calls.notes)
        servers = tuple(rows["server"].drop_nulls().unique().sort())
        yield Finished(rows, Findings(servers, notes=notes, stopped=calls.stop))

    yield from at_price(played(), chosen.file.price)
    if shard:
        options.say(shard_advice(Shard(*shard, len(tasks))))


def prove(source: Location, workers: int | None, say: Notify, progress: Progress) -> Run:
    """Test the tasks' own checks, with one row for each test."""
    tasks = read_tasks(source)
    with progress("Proving tasks") as advance:
        tests = prove_tasks(tasks, workers_for(tasks, workers, say), advance)
    rows: list[dict[str, object]] = [
        {"path": f"{each.task}:", "target": each.name, "outcome": each.outcome, "reply": each.reason}
        for each in tests
    ]
    paths, inputs = tuple(f"{task.name}:" for task in tasks), "".join(map(label_of, tasks)).encode()
    return Run(checks_header("proof", paths, inputs, folder=Path(source)), check_rows(rows))


def _app_digest(task: Task) -> str:
    """Digest how an app is started, but not the port that its server has today or where its pages lie."""
    url = task.app.settings.url or ""
    url = url.rpartition("/")[2] if url.startswith("file:") else _LOCAL_PORT.sub(r"\1", url)
    return key_of(
        task.app.name, msgspec.to_builtins((structs.replace(task.app.settings, url=url), task.episodes))
    )


class _EpisodeCalls(Calls[Trial, Played]):
    noun = "task"

    def __init__(self, tasks: Sequence[Task], options: TasksOptions, price: Price | None) -> None:
        members = {task.name: Member(task.app.name, task.name, 1) for task in tasks}
        super().__init__(members, Path(options.tasks), options)
        self._tasks, self._price = {task.name: task for task in tasks}, price
        self._columns = {task.name: _columns_of(task) for task in tasks}
        self.notes: dict[str, None] = {}

    def paths(self, agent: AgentInfo) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return (TASKS,), ()

    def workspace(self, plain: Workspace) -> Workspace:
        return replace(
            plain, frame_sizes=tuple(sorted(task.app.view.frame_size for task in self._tasks.values()))
        )

    def probe_cost(self, agent: AgentInfo) -> Usage | None:
        return priced_usage(agent.probes, self._price) if agent.probes else None

    def question(self, name: str, paths: tuple[str, ...], trial: int) -> Trial:
        return Trial(self._tasks[name], trial)

    def attachments(self, jobs: Sequence[Job[Trial, Played]]) -> Iterator[Attachment]:
        for played in (played for job in jobs for played in job.items):
            self.notes |= dict.fromkeys(played.notes)
            yield Attachment(
                f"{EPISODES}/{episode_name(played.outcome.task, played.outcome.trial)}", played.files
            )

    def rows(self, jobs: Sequence[Job[Trial, Played]]) -> pl.DataFrame:
        return self._table(
            [self._row(job.items[0].outcome) if job.items else self._lost_row(job) for job in jobs]
        )

    def recovered(self, run: RunWriter) -> pl.DataFrame | None:
        folders = (run.folder / EPISODES).glob("*/") if run.resumes else ()
        outcomes = [each for each in map(read_outcome, folders) if each and each.verdict != "error"]
        rows = [
            self._row(each)
            for each in outcomes
            if each.task in self._tasks and (each.task, each.trial) not in run.done
        ]
        return self._table(rows) if rows else None

    def _table(self, rows: list[dict[str, object]]) -> pl.DataFrame:
        return priced(pl.DataFrame(rows, ROW), self._price)

    def _row(self, outcome: Outcome) -> dict[str, object]:
        return (
            self._columns[outcome.task]
            | structs.asdict(outcome.usage)
            | {name: getattr(outcome, name) for name in ("trial", "steps", "seconds", "ended")}
            | {"outcome": _OUTCOMES[outcome.verdict], "reply": outcome.detail}
            | {"latency_ms": 1000 * outcome.agent_seconds / outcome.steps if outcome.steps else None}
        )

    def _lost_row(self, job: Job[Trial, Played]) -> dict[str, object]:
        return self._columns[job.task.task.name] | {
            "trial": job.task.trial,
            "outcome": "error",
            "reply": job.error,
        }


def _columns_of(task: Task) -> dict[str, object]:
    """Give what a task's rows share. The gate pairs by ``shape`` and the image's digest, as for a target."""
    return {
        **dict.fromkeys(("target", "frame", "session"), task.name),
        "game": task.app.name,
        "scene_class": UNSPECIFIED,
        "kind": task.settings.kind,
        "description": task.description,
        "absent": False,
        "path": TASKS,
        "shape": label_of(task),
        "image_sha256": key_of(task.app.name, task.app.kind, str(task.app.view)),
    }
