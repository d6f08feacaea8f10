"""Record sessions, re-record what they expect, and blame their failures."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Struct, structs

from screengauge.errors import UsageError
from screengauge.options import (
    DEFAULT_TIMEOUT_S,
    SEED_LIMITS,
    Agent,
    Executor,
    Location,
    Notify,
    Option,
    Progress,
    Sessions,
    Timeout,
    Workers,
    no_progress,
    quietly,
    with_options,
)

if TYPE_CHECKING:
    from screengauge.sessions.reading import Recording
    from screengauge.stats.blame import Blame


@with_options
def record(
    recipe: Annotated[
        Location,
        Option(
            "A game's recipe, an app file or an address.", "RECIPE_OR_APP", positional=True, command_type=str
        ),
    ],
    goal: Annotated[str, Option("What the agent is to do.", "TEXT")],
    out: Annotated[Location, Option("A new folder.", "SESSION")],
    agent: Agent = None,
    *,
    seed: Annotated[int, Option("For the agent's sampling.", "N", SEED_LIMITS)] = 0,
    executor: Executor = None,
    ticks: Annotated[int, Option("Stop after so many.", "N", (1, 1_000_000))] = 30,
    settle: Annotated[
        float | None, Option("How long a recipe's game takes to answer. Default: 1.", "SECONDS", (0, 600))
    ] = None,
    quota: Annotated[float, Option("Stop before the recording is larger.", "MB", (0.01, 1e7))] = 2000,
    say: Notify = quietly,
) -> None:
    """Record an agent's pursuit of a goal, in an app or a game on a private display. Read its file first."""
    from screengauge.agents.agent_file import read_agent
    from screengauge.agents.command.executor import PANIC_KEY
    from screengauge.collect.recording import RecordSettings, record_episode
    from screengauge.execution.executors import chosen_executor
    from screengauge.sessions.recorder import require_unused

    if not goal.strip():
        raise UsageError("--goal: expected what the agent is to do, found nothing")
    require_unused(folder := Path(out).absolute())
    chosen = None if executor is None else chosen_executor(executor, None, PANIC_KEY, DEFAULT_TIMEOUT_S)[0]
    settings = RecordSettings(goal, seed, ticks, quota, chosen, settle)
    record_episode(recipe, read_agent(agent).prepare_to_act(say), folder, settings, say)
    say(f"Recorded {out}. Its frames show the screen: look at them before you share it.")


@with_options
def rerecord(
    sessions: Sessions,
    agent: Agent = None,
    *,
    workers: Workers = None,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> dict[str, list[int]]:
    """Make the agent's present actions the expected ones. What was recorded stays as it is.

    It returns each session's ticks whose actions are not what happened.
    """
    from screengauge.agents.agent_file import read_agent
    from screengauge.sessions.reading import read_recordings
    from screengauge.suites.replay import measure

    _, recordings = read_recordings(Path(sessions))
    spec = read_agent(agent).prepare_to_act(say)
    with progress("Re-recording sessions") as advance:
        return measure.rerecord(recordings, spec, workers, timeout, advance)


@with_options
def blame(
    sessions: Sessions,
    page: Annotated[Location | None, Option("An HTML file to write.")] = None,
    *,
    say: Notify = quietly,
) -> "Blame":
    """Find what made episodes or sessions fail: perception, grounding, the plan, or something else."""
    if page is not None and Path(page).suffix.lower() != ".html":
        raise UsageError(f"--out: expected a name ending in .html, found {Path(page).name!r}")
    if page is not None and Path(page).is_file() and not _is_blame_page(Path(page)):
        raise UsageError(f"--out: {page} exists and is not a page of blame; give another name")
    result, recordings = _blamed(Path(sessions), say)
    if any(failure.makes_a_target for failure in result.failures):
        command = f"screengauge corpus add-failures {shlex.quote(str(sessions))} --out CORPUS"
        result = structs.replace(result, add_failures=command)
    if page is not None:
        from screengauge.reports.page.blame import blame_page

        text = blame_page(result, recordings)
        Path(page).parent.mkdir(parents=True, exist_ok=True)
        Path(page).write_bytes(text.encode())
    return result


class AddedFailures(Struct, frozen=True):
    """What ``add_failures`` did. The fields are the keys of ``corpus add-failures --json``."""

    corpus: str
    added: list[str]
    """The new targets' ids."""
    repeated: int
    """The failures that the corpus has, or had."""
    skipped: int
    """The grounding failures whose target is not known to describe one box of an app's tree."""


@with_options
def add_failures(
    run: Annotated[Location, Option("A run of tasks, or some of its episodes.", "RUN", positional=True)],
    out: Annotated[Location, Option("A corpus to add to, or a new folder.", "CORPUS")],
    *,
    say: Notify = quietly,
) -> AddedFailures:
    """Turn the grounding failures of a run of tasks into targets, so that the gate guards them."""
    from screengauge.collect.failure_targets import add_targets

    result, recordings = _blamed(Path(run), say)
    missed = [each for each in result.failures if each.cause == "grounding"]
    usable = [failure for failure in missed if failure.makes_a_target]
    added = add_targets(Path(out), usable, recordings) if usable else []
    return AddedFailures(str(out), added, len(usable) - len(added), len(missed) - len(usable))


def _blamed(location: Path, say: Notify) -> "tuple[Blame, dict[str, Recording]]":
    from screengauge.agents.embeddings import TextSimilarity
    from screengauge.episodes import EPISODES, OUTCOME
    from screengauge.sessions.reading import read_recordings
    from screengauge.stats.blame import blame_of

    # A run may also hold another agent's episodes, from --against.
    is_a_run = any(location.glob(f"{EPISODES}/*/{OUTCOME}"))
    _, recordings = read_recordings(location / EPISODES if is_a_run else location)
    return blame_of(recordings, TextSimilarity(say)), recordings


def _is_blame_page(page: Path) -> bool:
    with page.open("rb") as stream:
        head = stream.read(2000)
    return not head.strip() or "<title>Blame · screengauge</title>".encode() in head
