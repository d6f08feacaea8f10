"""``screengauge run scenarios`` and ``screengauge prove``."""

from pathlib import Path
from typing import Annotated

import typer

from screengauge.cli.options import AlwaysReplaced, AsJson, FreshOut, Godot, NeverCached, OneWorker

Folder = Annotated[
    Path | None, typer.Argument(metavar="[FOLDER]", help="A scenario, or a folder of them. Default: ours.")
]
Project = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A Godot project in git. Default: a small game.")
]
Deadline = Annotated[float, typer.Option(metavar="SECONDS", help="For the worker, in each trial.")]


def scenarios(
    out: FreshOut,
    folder: Folder = None,
    worker: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="It reads its task. Default: the reference solutions."),
    ] = None,
    project: Project = None,
    godot: Godot = None,
    trials: Annotated[int, typer.Option(metavar="N", help="Of each scenario.")] = 1,
    deadline: Deadline = 900,
    workers: OneWorker = 1,
    no_cache: NeverCached = False,
    replace: AlwaysReplaced = False,
    as_json: AsJson = False,
) -> None:
    """Can a worker build what it is asked for, in a live Godot editor?"""
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.suites.scenarios.measure import run_scenarios

    if workers != 1:
        say("--workers has no effect here: a project has one reserved folder.")
    checks = run_scenarios(
        folder,
        worker,
        out,
        project=project,
        godot=godot,
        trials=trials,
        deadline=deadline,
        say=say,
        progress=progress,
    )
    show_checks(checks, as_json)


def prove(
    folder: Folder = None,
    project: Project = None,
    godot: Godot = None,
    deadline: Deadline = 900,
    as_json: AsJson = False,
) -> None:
    """Show that scenarios' solutions pass, and that each of their checks can fail. Exits as the gate does."""
    from screengauge.cli.console import progress, say, show_checks
    from screengauge.gating.judgement import EXIT_STATUS
    from screengauge.suites.scenarios import measure as scenarios

    checks = scenarios.prove(
        folder, project=project, godot=godot, deadline=deadline, say=say, progress=progress
    )
    show_checks(checks, as_json)
    raise typer.Exit(EXIT_STATUS[checks.judgement.verdict])
