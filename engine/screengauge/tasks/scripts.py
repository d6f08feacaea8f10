"""Run a task's check, set-up or goal: an expression in the app, a command, or a Python function."""

import asyncio
import importlib
import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from screengauge.errors import AppError, describe
from screengauge.processes.tree import ProcessTree
from screengauge.tasks.environment import Environment, MissingElementError, ScriptError
from screengauge.tasks.task import Script, Task, filled

TIMEOUT_S = 60.0
_CANNOT_RUN = (126, 127)
_QUOTED_CHARACTERS = 400


class Said(NamedTuple):
    """A script's value, and what it had to say. ``failed`` is a command's status, or a failed assertion."""

    value: object
    detail: str = ""
    failed: bool = False


class LiveApp:
    """What a task's Python function is given.

    Attributes:
        seed: The episode's.
        folder: That of the task's file.
        url: A web app's address.
        scratch: The ``{scratch}`` folder of a web app's server.
        home: A program's or a game's home folder.
    """

    def __init__(self, environment: Environment, task: Task, seed: int) -> None:
        self._environment, places = environment, environment.places()
        self.seed, self.folder, self.url = seed, task.folder, places.get("url")
        self.scratch, self.home = (
            Path(places[name]) if name in places else None for name in ("scratch", "home")
        )

    def evaluate(self, expression: str) -> object:
        """Give the value of JavaScript in the page, or of a GDScript expression in the game."""
        return self._environment.evaluate(expression)

    def texts(self) -> list[str]:
        """Give each line of text that the app's own tree says is on the screen."""
        return [line.text for line in self._environment.look().lines]


class Scripts:
    """The scripts of one episode. A broken one raises ``ScriptError``."""

    def __init__(self, environment: Environment, task: Task, seed: int) -> None:
        self._environment, self._task, self._seed = environment, task, seed

    def require_runnable(self) -> None:
        """Find each script's function or program, so that no agent is paid for what cannot be graded."""
        for script in self._task.settings.scripts:
            if script.python:
                _function(self._task.folder, script.python)
            elif script.command:
                program = self._command(script.words)[0]
                if Path(program).name == program and not shutil.which(program):
                    raise ScriptError(
                        f"cannot run {program}: it is not on the PATH, nor beside the task file"
                    )

    def holds(self, script: Script) -> Said:
        """Run a check. Its value is whether it passed."""
        try:
            said = self._run(script, as_truth=True)
        except MissingElementError as error:  # The agent is on another page than the check expects.
            return Said(False, str(error))
        return said._replace(value=not said.failed and (bool(script.command) or bool(said.value)))

    def value(self, script: Script, as_truth: bool = False) -> object:
        """Run a script that must not fail. A command's value is what it printed."""
        if (said := self._run(script, as_truth)).failed:
            raise ScriptError(said.detail)
        return said.value

    def _run(self, script: Script, as_truth: bool) -> Said:
        if script.expression:
            expression = filled(script.expression, {"seed": str(self._seed)})
            return Said(self._environment.evaluate(expression, as_truth=as_truth))
        return self._call(script.python) if script.python else self._execute(script.words)

    def _values(self) -> dict[str, str]:
        return self._environment.places() | {"seed": str(self._seed), "folder": str(self._task.folder)}

    def _command(self, words: list[str]) -> list[str]:
        cwd, values = self._environment.working_folder(self._task), self._values()
        program, *arguments = (_located(filled(word, values), self._task.folder, cwd) for word in words)
        # A bare name would be looked for only on the PATH.
        is_here = Path(program).name == program and not shutil.which(program) and (cwd / program).is_file()
        return [str(cwd / program) if is_here else program, *arguments]

    def _execute(self, words: list[str]) -> Said:
        command, cwd = self._command(words), self._environment.working_folder(self._task)
        variables = os.environ | {
            f"SCREENGAUGE_{name.upper()}": text for name, text in self._values().items()
        }
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            options = {"cwd": cwd, "stdin": subprocess.DEVNULL, "stdout": output, "stderr": errors}
            try:
                with ProcessTree().running(command, variables, **options) as process:
                    status = process.wait(TIMEOUT_S)
            except subprocess.TimeoutExpired:
                raise ScriptError(f"{words[0]} had not ended in {TIMEOUT_S:g} s") from None
            except OSError as error:
                raise ScriptError(f"cannot run {words[0]}: {error.strerror}") from error
            output.seek(0)
            errors.seek(0)
            printed, complaint = (
                stream.read().decode(errors="replace").strip() for stream in (output, errors)
            )
        detail = f"{words[0]} exited with {status}. {(complaint or printed)[-_QUOTED_CHARACTERS:]}".strip()
        if status < 0 or status in _CANNOT_RUN:
            raise ScriptError(detail)
        return Said(printed, detail if status else "", failed=bool(status))

    def _call(self, name: str) -> Said:
        app, thread = LiveApp(self._environment, self._task, self._seed), ThreadPoolExecutor(1)

        def call() -> object:
            function = _function(self._task.folder, name)
            value = function(app) if inspect.signature(function).parameters else function()
            return asyncio.run(value) if inspect.iscoroutine(value) else value

        try:
            value = (running := thread.submit(call)).result(TIMEOUT_S)
            return Said(value, f"{name} returned None" if value is None else "")
        except (AppError, ScriptError):
            raise
        except AssertionError as error:
            return Said(None, describe(error), failed=True)
        except (Exception, SystemExit) as error:
            cause = describe(error) if running.done() else f"it had not returned in {TIMEOUT_S:g} s"
            raise ScriptError(f"{name}: {cause}") from error
        finally:
            thread.shutdown(wait=False)


def _located(word: str, folder: Path, cwd: Path) -> str:
    """Give the whole path of a word that names a file beside the task's, and none where the command runs."""
    # Path's own test raises for a word that is too long to be a name.
    is_beside = os.path.isfile(folder / word) and not os.path.exists(cwd / word)  # noqa: PTH110, PTH113
    return str(folder / word) if is_beside else word


def _function(folder: Path, name: str) -> Callable[..., object]:
    module, _, attribute = name.partition(":")
    try:
        function: Callable[..., object] | None = getattr(_module(folder, module), attribute, None)
    except (Exception, SystemExit) as error:
        raise ScriptError(f"cannot import {module} from {folder}: {describe(error)}") from error
    if not callable(function):
        raise ScriptError(f"{module} has no function {attribute}")
    return function


@cache
def _module(folder: Path, name: str) -> ModuleType:
    """Import a module from a task's folder, or else one that is installed. Two folders may share a name."""
    if (folder / f"{name}.py").is_file():
        sys.modules.pop(name, None)
    sys.path.insert(0, str(folder))
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))
