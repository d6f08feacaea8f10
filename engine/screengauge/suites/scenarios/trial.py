"""A scenario's bench: a fresh editor, the reserved folder with its seed files, and a baseline of the rest."""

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
from screengauge.suites.scenarios import sandbox, worker
from screengauge.suites.scenarios import snapshot as baseline
from screengauge.suites.scenarios.scenario import SEED, Scenario
from screengauge.suites.scenarios.trials import Graded, Trial

_LONGEST_FAULT = 1000


class Bench:
    """Closing ``stack`` ends the editor, and then deletes the reserved folder."""

    def __init__(
        self, scenario: Scenario, engine: Engine, project: Path, stack: ExitStack, say: Callable[[str], None]
    ) -> None:
        self.scenario, self.project, self._engine = scenario, project, engine
        untouched = baseline.take(project)
        self.folder = stack.enter_context(sandbox.reserved(project))
        self._editors = stack.enter_context(ExitStack())
        if (seed := scenario.folder / SEED).is_dir():
            shutil.copytree(seed, self.folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        self._start_editor()
        self.baseline = baseline.take(project)
        if imported := baseline.differences(untouched, self.baseline):
            say(f"Opening the project, Godot wrote {len(imported)} files: {'; '.join(imported[:5])}")

    @property
    def bridge(self) -> Bridge:
        return self.editor.bridge

    def grade(self) -> list[Graded]:
        """What is on disk. If the work has brought the editor down, a new one reads it."""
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
        """The work is copied out, since a worker may have moved a user's only copy of a file into it."""
        if self.folder.is_dir() and not self.folder.is_symlink():
            sandbox.empty(self.folder, keep)
        with suppress(GodotError):  # So that the project's cache forgets the work's class names.
            reset(self.bridge)
        self._editors.close()

    def outside(self) -> list[str]:
        replaced = [f"made a link: {self.folder.name}"] * self.folder.is_symlink()
        return replaced + baseline.changes(self.baseline, self.project)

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
        bench = Bench(scenario, engine, project, stack, say)
        try:
            worked = worker.work(command, scenario, bench.bridge, project, deadline_s, log)
            status, misconduct, seconds, *texts = worked
            if left := bench.editor.end_children():
                misconduct = misconduct or f"it left processes running under the editor: {', '.join(left)}"
            checks = bench.grade()
        finally:
            bench.finish(log.with_name(log.stem))
            if (outside := bench.outside()) and sys.exception():
                say(f"Changed outside the reserved folder, and left so: {'; '.join(outside)}")
    harness_s = time.monotonic() - began - seconds
    return Trial(scenario.name, number, checks, outside, misconduct, status, seconds, harness_s, *texts)


@contextmanager
def lived_in(source: Path) -> Iterator[Path]:
    """A copy of the shipped game, with a history, an uncommitted edit and an untracked file."""
    with TemporaryDirectory(prefix="screengauge-") as scratch:
        project = Path(shutil.copytree(source, Path(scratch, "moth").resolve()))
        (project / ".gitignore").write_text(".godot/\n")
        baseline.git(project, "init", "--quiet", "--template=")
        author = (
            "user.name=Moth",
            "user.email=moth@example.com",
            "commit.gpgsign=false",
            "core.hooksPath=none",
        )
        for message, paths in (("Draw the art", "art"), ("Make the game", ".")):
            baseline.git(project, "add", "--force", paths)
            baseline.git(
                project, *(word for each in author for word in ("-c", each)), "commit", "-qm", message
            )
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
