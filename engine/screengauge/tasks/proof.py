"""Show that a task's check fails when nothing is done, and passes once its solution has been followed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from screengauge.errors import ScreengaugeError, describe
from screengauge.execution.capacity import plan_workers
from screengauge.execution.pool import Pool
from screengauge.options import Advance
from screengauge.tasks.environment import Environment, ScriptError
from screengauge.tasks.episode import APP_FAULTS
from screengauge.tasks.scripts import Scripts
from screengauge.tasks.staging import Environments, follow, stage
from screengauge.tasks.task import Task
from screengauge.tasks.worker import OVERHEAD_S

_IDLE, _SOLVED = "fails when nothing is done", "passes with its solution"


class Test(NamedTuple):
    task: str
    name: str
    outcome: str
    reason: str


def prove_tasks(tasks: Sequence[Task], workers: int | None, advance: Advance) -> list[Test]:
    """Test each task's check, at the seed of its first trial."""
    timeout_s, tests = max(task.settings.seconds for task in tasks) + OVERHEAD_S, {}
    with Pool(_Prover, plan_workers(workers, len(tasks), 1, None), timeout_s, OVERHEAD_S, attempts=1) as pool:
        pool.start()
        for job in (job for jobs in pool.run(tasks) for job in jobs):
            tests[job.task.name] = (
                [Test(job.task.name, _IDLE, "error", job.error)] if job.error else job.items
            )
            advance(len(tests), len(tasks))
    return [test for task in tasks for test in tests[task.name]]


class _Prover:
    def __init__(self, lanes: int) -> None:
        self._environments = Environments()

    def identity(self) -> str:
        return "prover"

    def handle(self, task: Task) -> Iterator[Test]:
        tests: list[Test] = []
        try:
            with self._environments.lent(task) as environment:
                for test in _tests(environment, task):
                    tests.append(test)  # Those before a failure are kept.
                environment.finish(False)
        except (ScreengaugeError, *APP_FAULTS) as error:
            outcome = "miss" if isinstance(error, ScriptError) else "error"
            tests.append(Test(task.name, _SOLVED if tests else _IDLE, outcome, describe(error)))
        yield from tests

    def close(self) -> None:
        self._environments.close()


def _tests(environment: Environment, task: Task) -> Iterator[Test]:
    """Test a task in one start of its app: to do nothing leaves that as fresh as it was."""
    settings, scripts = task.settings, Scripts(environment, task, task.settings.seed)
    assert settings.success is not None
    _, shown = stage(environment, task, settings.seed)
    if scripts.holds(settings.success).value:
        yield Test(task.name, _IDLE, "miss", "the check passes at the start, so any agent would succeed")
    else:
        yield Test(task.name, _IDLE, "hit", "" if settings.solution else "it has no solution to try")
    if settings.solution is None:
        return
    follow(environment, settings.solution, shown)
    said, steps = scripts.holds(settings.success), len(settings.solution)
    if not said.value:
        yield Test(task.name, _SOLVED, "miss", f"the check still fails. {said.detail}".strip())
    elif steps > settings.steps:
        yield Test(
            task.name, _SOLVED, "miss", f"it takes {steps} steps, and the task allows {settings.steps}"
        )
    else:
        yield Test(task.name, _SOLVED, "hit", f"in {steps} of {settings.steps} steps")
