"""Check a transform: one row for each configuration, and for each live layout."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec
import polars as pl

from screengauge.agents.agent_file import read_agent
from screengauge.agents.base import Transform, Workspace
from screengauge.agents.spec import AgentSpec
from screengauge.errors import AgentError, UsageError, describe
from screengauge.execution.agent_pool import agent_pool, plan_for
from screengauge.execution.capacity import usable_cores
from screengauge.execution.pool import Job
from screengauge.protocol import Declaration
from screengauge.runs.checks import check_rows, checks_header
from screengauge.runs.writer import Finished, Measurement, RunWriter
from screengauge.suites.transforms.chain import to_injection
from screengauge.suites.transforms.configurations import SHIPPED, Configuration, read_configurations
from screengauge.suites.transforms.exact import Checked, check
from screengauge.suites.transforms.live import LAYOUTS, Layout, check_live, require_tools
from screengauge.suites.transforms.options import TransformsOptions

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


def measure(options: TransformsOptions, run: RunWriter) -> Measurement:
    tasks, file, quick = _tasks(options), read_agent(options.agent), options.quick
    workspace, jobs = Workspace(run.scratch, run.log, options.timeout), list[Job[Task, Checked]]()
    with ExitStack() as stack:
        if file.grounder.built_in:  # Its transform is the engine's own chain, which is checked in threads.
            settings, declared = {}, Declaration()
            threads = stack.enter_context(ThreadPoolExecutor(options.workers or usable_cores()))
            ended: Iterable[Job[Task, Checked]] = threads.map(_Checker(quick, None, workspace).job, tasks)
        else:
            spec = AgentSpec(file.grounder.builder(file.folder, options.say, grounds=False))
            _compile_kernels(tasks)
            plan, calls = (
                plan_for(spec, options.workers, len(tasks)),
                math.ceil(_LEAST_PATIENCE_S / options.timeout),
            )
            pool = stack.enter_context(
                agent_pool(partial(_Checker, quick), spec, workspace, plan, calls=calls)
            )
            settings, declared = spec.settings(), pool.identity()
            ended = chain.from_iterable(pool.run(tasks))
        advance = stack.enter_context(options.progress("Checking configurations"))
        for job in ended:
            jobs.append(job)
            advance(len(jobs), len(tasks))
    paths = tuple(dict.fromkeys(map(_path, tasks)))
    yield checks_header("transforms", paths, msgspec.json.encode([tasks, quick]), declared, agent=settings)
    yield Finished(_rows(sorted(jobs, key=lambda job: job.number)))


def _tasks(options: TransformsOptions) -> list[Task]:
    files = [] if options.only else [SHIPPED]
    if options.configurations is not None:
        files.append(Path(options.configurations))
    if not files:
        raise UsageError("--only leaves out the shipped configurations, so it needs a file of your own")
    tasks: list[Task] = [*read_configurations(files)]
    if options.live:
        require_tools()
        tasks += LAYOUTS
    return tasks


def _compile_kernels(tasks: list[Task]) -> None:
    """Compile them here, since workers that compile a cold kernel together can corrupt its cache."""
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
