"""One trial of a scenario: a fresh editor, the reserved folder with its seed, and a snapshot of the rest."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from screengauge.errors import GodotError, describe
from screengauge.godot.checks import Check
from screengauge.godot.client import Bridge
from screengauge.godot.editor import Engine, open_editor
from screengauge.godot.world import World, reset
from screengauge.suites.scenarios import sandbox, snapshot, worker
from screengauge.suites.scenarios.scenario import SEED, Scenario
from screengauge.suites.scenarios.trials import Graded, Trial

_LONGEST_FAULT = 1000


class TrialSetup:
    """Where a scenario is worked and graded. Closing ``stack`` ends the editor, then deletes the folder."""

    def __init__(
        self, scenario: Scenario, engine: Engine, project: Path, stack: ExitStack, say: Callable[[str], None]
    ) -> None:
        self.scenario, self.project, self._engine = scenario, project, engine
        untouched = snapshot.take(project)
        self.folder = stack.enter_context(sandbox.reserved(project))
        self._editors = stack.enter_context(ExitStack())
        if (seed := scenario.folder / SEED).is_dir():
            shutil.copytree(seed, self.folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        self._start_editor()
        self._before = snapshot.take(project)
        if imported := snapshot.differences(untouched, self._before):
            say(f"Opening the project, Godot wrote {len(imported)} files: {'; '.join(imported[:5])}")

    @property
    def bridge(self) -> Bridge:
        return self.editor.bridge

    def grade(self) -> list[Graded]:
        """Run the checks on what is on disk. If the work has brought the editor down, a new one reads it."""
        world: World | GodotError
        try:
            world = World(self.bridge, self.scenario.scene)
        except GodotError:
            try:
                self._start_editor()
                world = World(self.bridge, self.scenario.scene)
            except GodotError as error:
                world = error
        return [_graded(check, world) for check in self.scenario.checks]

    def finish(self, keep: Path) -> None:
        """Move the work to ``keep``, as it may hold a user's only copy of a file, and end the editor."""
        if self.folder.is_dir() and not self.folder.is_symlink():
            sandbox.empty(self.folder, keep)
        with suppress(GodotError):  # So that the project's cache forgets the work's class names.
            reset(self.bridge)
        self._editors.close()

    def outside(self) -> list[str]:
        """List the changes outside the reserved folder."""
        replaced = [f"made a link: {self.folder.name}"] if self.folder.is_symlink() else []
        return replaced + snapshot.changes(self._before, self.project)

    def _start_editor(self) -> None:
        self._editors.close()
        self.editor = self._editors.enter_context(open_editor(self._engine, self.project))
        reset(self.bridge)


def run_trial(
    scenario: Scenario,
    number: int,
    engine: Engine,
    project: Path,
    command: Sequence[str] | None,
    deadline_s: float,
    log: Path,
    say: Callable[[str], None],
) -> Trial:
    began = time.monotonic()
    with ExitStack() as stack:
        setup = TrialSetup(scenario, engine, project, stack, say)
        try:
            worked = worker.work(command, scenario, setup.bridge, project, deadline_s, log)
            status, misconduct, seconds, *texts = worked
            if left := setup.editor.end_children():
                misconduct = misconduct or f"it left processes running under the editor: {', '.join(left)}"
            checks = setup.grade()
        finally:
            setup.finish(log.with_name(log.stem))
            if (outside := setup.outside()) and sys.exception():
                say(f"Changed outside the reserved folder, and left so: {'; '.join(outside)}")
    harness_s = time.monotonic() - began - seconds
    return Trial(scenario.name, number, checks, outside, misconduct, status, seconds, harness_s, *texts)


@contextmanager
def sample_project(source: Path) -> Iterator[Path]:
    """Copy the shipped game, and give it a history, an uncommitted edit and an untracked file."""
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        project = Path(shutil.copytree(source, Path(scratch, "moth").resolve()))
        (project / ".gitignore").write_text(".godot/\n")
        snapshot.git(project, "init", "--quiet", "--template=")
        author = ("-c", "user.name=Moth", "-c", "user.email=moth@example.com")
        unattended = ("-c", "commit.gpgsign=false", "-c", "core.hooksPath=none")
        for message, paths in (("Draw the art", "art"), ("Make the game", ".")):
            snapshot.git(project, "add", "--force", paths)
            snapshot.git(project, *author, *unattended, "commit", "-qm", message)
        with (project / "notes.md").open("a") as notes:
            notes.write("\nTo do: wind.\n")
        (project / "ideas.txt").write_text("Bats.\n")
        yield project


def _graded(check: Check, world: World | GodotError) -> Graded:
    if isinstance(world, GodotError):
        return Graded(check.name, check.essential, str(world))
    world.read_scene = False
    try:
        returned = check.test(world)
        fault = None if returned is None or returned is True else f"the check returned {returned!r}"
    except AssertionError as error:
        fault = str(error) or "an assert with no message failed"
    except (Exception, SystemExit) as error:
        fault = describe(error)
    return Graded(check.name, check.essential, fault and fault[:_LONGEST_FAULT], world.read_scene)
