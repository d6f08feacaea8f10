"""One row for each configuration, and for each live layout."""

import hashlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from screengauge.agents.base import Transform, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, describe
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.execution.capacity import usable_cores
from screengauge.execution.pool import Job
from screengauge.protocol import Declaration
from screengauge.runs.folder import Run
from screengauge.runs.header import new_header, stack_of
from screengauge.runs.rows import check_rows
from screengauge.runs.writer import RunWriter
from screengauge.suites.transforms.chain import to_injection
from screengauge.suites.transforms.configurations import Configuration
from screengauge.suites.transforms.exact import Checked, check
from screengauge.suites.transforms.live import Layout, check_live

Task = Configuration | Layout

_LEAST_PATIENCE_S = 60


class _Checker:
    def __init__(self, quick: bool, spec: AgentSpec | None, workspace: Workspace, lanes: int = 1) -> None:
        self._agent = spec and spec.build(workspace)[0]
        if self._agent and self._agent.transform is None:
            raise AgentError(
                "the agent has no transform, which is what this suite checks; leave out --agent to check ours"
            )
        self._transform: Transform = (self._agent and self._agent.transform) or to_injection
        self._log, self._quick = workspace.log, quick

    def identity(self) -> Declaration:
        return self._agent.declared if self._agent else Declaration()

    def close(self) -> None:
        if self._agent:
            self._agent.close()

    def handle(self, task: Task) -> Iterator[Checked]:
        if isinstance(task, Layout):
            return check_live(task, self._transform, self._log)
        return check(task, self._transform, self._quick)

    def job(self, task: Task) -> Job[Task, Checked]:
        try:
            return Job(0, task, list(self.handle(task)))
        except Exception as error:
            return Job(0, task, error=describe(error))


def run_transforms(
    tasks: list[Task],
    spec: AgentSpec | None,
    runner: RunWriter,
    *,
    quick: bool,
    workers: int | None,
    timeout_s: float,
    on_progress: Callable[[int, int], None],
) -> Run:
    """With no agent, the reference chain is checked, in threads. It always checks afresh."""
    digest = hashlib.sha256(msgspec.json.encode([tasks, quick])).hexdigest()
    paths = tuple(dict.fromkeys(map(_path, tasks)))
    fields: dict[str, Any] = {
        "paths": paths,
        "absolute": True,
        "corpus_digest": digest,
        "labels_digest": digest,
    }
    settings = spec.settings() if spec else {}
    workspace, jobs = Workspace(runner.scratch, runner.log, timeout_s), []

    def begin(declared: Declaration) -> None:
        runner.begin(new_header("transforms", Path(), stack_of(declared), agent=settings, **fields))

    if spec is None:
        checker = _Checker(quick, None, workspace)
        begin(checker.identity())
        with ThreadPoolExecutor(workers or usable_cores()) as threads:
            for job in threads.map(checker.job, tasks):
                jobs.append(job)
                on_progress(len(jobs), len(tasks))
    else:
        _compile_kernels(tasks)
        plan, calls = plan_for(spec, workers, len(tasks)), math.ceil(_LEAST_PATIENCE_S / timeout_s)
        with agent_pool(partial(_Checker, quick), spec, workspace, plan, calls=calls) as pool:
            begin(pool.identity())
            for ended in pool.run(tasks):
                jobs += ended
                on_progress(len(jobs), len(tasks))
    return runner.finish(_rows(sorted(jobs, key=lambda job: job.number)))


def _compile_kernels(tasks: list[Task]) -> None:
    """Workers that compile a cold kernel together can corrupt its cache."""
    first = next(task for task in tasks if isinstance(task, Configuration))
    next(check(first, to_injection, quick=False))


def _path(task: Task) -> str:
    return "live" if isinstance(task, Layout) else "exact"


def _rows(jobs: list[Job[Task, Checked]]) -> pl.DataFrame:
    rows = []
    for job in jobs:
        row: dict[str, object] = {"path": _path(job.task), "target": job.task.name}
        if job.error is not None:
            row |= {"outcome": "error", "reply": job.error}
        elif (last := job.items[-1]).wrong:
            row |= {"outcome": "miss", "reply": last.why, "x": last.wrong[0], "y": last.wrong[1]}
        else:
            row |= {"outcome": "hit", "reply": f"{sum(item.pixels for item in job.items):,} pixels are right"}
        rows.append(row)
    return check_rows(rows)
