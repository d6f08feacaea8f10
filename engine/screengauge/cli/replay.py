"""``screengauge run replay`` and ``screengauge rerecord``."""

from typing import Annotated

import typer

from screengauge.cli.options import (
    AgentFile,
    AlwaysReplaced,
    AsJson,
    FreshOut,
    NoCache,
    Sessions,
    Timeout,
    Workers,
)


def replay(
    sessions: Sessions,
    out: FreshOut,
    agent: AgentFile = None,
    recorded_observations: Annotated[
        bool, typer.Option("--recorded-observations", help="Do not perceive the frames again.")
    ] = False,
    ask_again: Annotated[
        bool, typer.Option("--ask-again", help="Call the model, instead of using its recorded replies.")
    ] = False,
    tolerance: Annotated[
        float, typer.Option(metavar="PIXELS", help="How far a point may move on each axis.")
    ] = 0,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: each recording's own.")] = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Replay each N times. All must agree.")] = 1,
    workers: Workers = None,
    timeout: Timeout = 60,
    no_cache: NoCache = False,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """With no game running, does the agent take the recorded actions?"""
    from screengauge.api.replay import run_replay
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.gating.judgement import EXIT_STATUS

    checks = run_replay(
        sessions,
        agent,
        out,
        recorded_observations=recorded_observations,
        ask_again=ask_again,
        tolerance=tolerance,
        seed=seed,
        trials=trials,
        workers=workers,
        timeout=timeout,
        cache=not no_cache,
        say=say,
        progress=progress,
    )
    show_checks(checks, as_json)
    if any(session.changed_runtime for session in checks.replays or ()):
        raise typer.Exit(EXIT_STATUS["no verdict"])


def rerecord(
    sessions: Sessions, agent: AgentFile = None, workers: Workers = None, timeout: Timeout = 60
) -> None:
    """Make the agent's present actions the expected ones. What was recorded stays as it is."""
    from screengauge.api import replay
    from screengauge.cli.console import progress, say

    changed = replay.rerecord(sessions, agent, workers=workers, timeout=timeout, say=say, progress=progress)
    for name, ticks in changed.items():
        listed = ", ".join(map(str, ticks[:20])) + ", ..." * (len(ticks) > 20)
        say(f"{name}: " + (f"other actions at ticks {listed}" if ticks else "the same actions"))
    say("Wrote expected.jsonl beside each recording. Commit them.")
