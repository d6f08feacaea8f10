"""Run a suite, and open a finished run. With no ``out``, a run's folder is not kept."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar

from screengauge.errors import UsageError
from screengauge.options import (
    DEFAULT_VIABLE,
    By,
    Godot,
    Location,
    Notify,
    Option,
    Progress,
    RunFolder,
    Viable,
    Workers,
    docstring_with_arguments,
    no_progress,
    one_of,
    quietly,
    with_options,
)
from screengauge.suites import SUITES, load
from screengauge.suites.grounding.options import GroundingOptions
from screengauge.suites.latency.options import LatencyOptions
from screengauge.suites.merge.options import MergeOptions
from screengauge.suites.options import FrameOptions, SuiteOptions
from screengauge.suites.perception.options import PerceptionOptions
from screengauge.suites.profile.options import ProfileOptions
from screengauge.suites.replay.options import ReplayOptions
from screengauge.suites.safety.options import SafetyOptions
from screengauge.suites.scenarios.options import (
    DEFAULT_DEADLINE_S,
    Deadline,
    Project,
    ScenariosOptions,
)
from screengauge.suites.score.options import ScoreOptions
from screengauge.suites.tasks.options import TasksOptions
from screengauge.suites.transforms.options import TransformsOptions

if TYPE_CHECKING:
    from screengauge.results import Checks, Result

P = ParamSpec("P")
R = TypeVar("R")

_Proven = Annotated[
    Location | None,
    Option(
        "A task file, a scenario, or a folder of either. Default: our scenarios.",
        "FILE_OR_FOLDER",
        positional=True,
    ),
]
Given = TypeVar("Given")


def suite_function(name: str, options: Callable[P, SuiteOptions[R]]) -> Callable[P, R]:
    """Make the function that runs a suite."""

    def run(given: SuiteOptions[R]) -> R:
        with _head_start(given):
            from screengauge.runner import run_suite

            return run_suite(given)

    return function_of(name, options, run)


def _head_start(options: SuiteOptions[R]) -> AbstractContextManager[None]:
    """Start a worker before the slow imports, for a run that is sure to begin with its own agent here."""
    if not isinstance(options, FrameOptions) or options.commit or options.against or options.scheduler:
        return nullcontext()
    from screengauge.execution.head_start import head_start

    return head_start(options.agent)


def function_of(name: str, options: Callable[P, Given], run: Callable[[Given], R]) -> Callable[P, R]:
    """Make a function that gives ``run`` a class of options, and has that class's arguments and docstring."""

    def function(*args: P.args, **kwargs: P.kwargs) -> R:
        return run(options(*args, **kwargs))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring_with_arguments(options)
    vars(function)["__signature__"] = inspect.signature(options).replace(
        return_annotation=inspect.Signature.empty
    )
    return function


run_grounding = suite_function("run_grounding", GroundingOptions)
run_perception = suite_function("run_perception", PerceptionOptions)
run_tasks = suite_function("run_tasks", TasksOptions)
run_latency = suite_function("run_latency", LatencyOptions)
run_transforms = suite_function("run_transforms", TransformsOptions)
run_replay = suite_function("run_replay", ReplayOptions)
run_safety = suite_function("run_safety", SafetyOptions)
run_scenarios = suite_function("run_scenarios", ScenariosOptions)
profile = suite_function("profile", ProfileOptions)
score = suite_function("score", ScoreOptions)
merge = suite_function("merge", MergeOptions)


def run(suite: str, /, *arguments: Any, **options: Any) -> Any:
    """Run any suite by its name, and return its ``Result`` or its ``Checks``.

    Args:
        suite: Such as "grounding".
        arguments: The suite's input, its agent and ``out``, as for ``run_grounding``.
        options: Its other options.
    """
    return suite_function(suite, load(one_of("suite", suite, tuple(SUITES)), "options"))(
        *arguments, **options
    )


@with_options
def open_result(run: RunFolder, *, viable: Viable = DEFAULT_VIABLE, by: By = None) -> "Result":
    """Open a finished run of a suite that has rates: grounding, perception or tasks."""
    from screengauge.results import Result
    from screengauge.runner import read_result

    if not isinstance(result := read_result(Path(run)), Result):
        raise UsageError(
            f"{run} is a {result.header.suite} run, which has checks and no rates; use open_checks"
        )
    result.viable, result.by = viable, by
    return result


@with_options
def open_checks(run: RunFolder) -> "Checks":
    """Open a finished run of a suite whose every row must hit."""
    from screengauge.results import Checks
    from screengauge.runner import read_result

    if not isinstance(result := read_result(Path(run)), Checks):
        raise UsageError(f"{run} is a {result.header.suite} run, which has rates; use open_result")
    return result


@with_options
def prove(
    folder: _Proven = None,
    *,
    workers: Workers = None,
    project: Project = None,
    godot: Godot = None,
    deadline: Deadline = DEFAULT_DEADLINE_S,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> "Checks":
    """Show that the solutions of tasks or scenarios pass, and that each of their checks can fail."""
    from screengauge.tasks.task_file import names_tasks

    if folder is not None and names_tasks(folder):
        from screengauge.suites.tasks.measure import prove as prove_tasks
        from screengauge.suites.tasks.result import TaskProofResult

        return TaskProofResult(prove_tasks(folder, workers, say, progress), Path())
    from screengauge.suites.scenarios import measure
    from screengauge.suites.scenarios.result import ProofResult

    return ProofResult(measure.prove(folder, project, godot, deadline, say, progress), Path())
