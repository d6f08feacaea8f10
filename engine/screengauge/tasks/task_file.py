"""Read task files: an app file with ``[[task]]`` tables."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from screengauge.apps.app_file import AppFile, read_app
from screengauge.errors import InputError, UsageError
from screengauge.options import Location
from screengauge.store import key_of
from screengauge.tasks import miniwob
from screengauge.tasks.steps import parse_step
from screengauge.tasks.task import EpisodeSettings, Task, TaskSettings
from screengauge.toml_file import read_toml

S = TypeVar("S", TaskSettings, EpisodeSettings)

MOST_TASKS = 100_000
_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|::1")
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs")
_SHELL_OPERATORS = {"&&", "||", "|", ">", "<"}
_TASK_TABLE = re.compile(rb"(?m)^\W*\[\[\s*tasks?\s*\]\]|^\W*task\s*=\s*\[")
_SCRIPT = 'one of { js = "..." }, { gdscript = "..." }, { command = ["..."] } and { python = "module:name" }'
_EXPECTED = {
    **dict.fromkeys(("success", "setup", "over"), _SCRIPT),
    **dict.fromkeys(("id", "kind"), "text in quotes, of up to 200 characters"),
    **dict.fromkeys(("start", "solution"), 'a list of steps, such as ["click Save"]'),
    "goal": f"text, or {_SCRIPT}",
    "steps": "a whole number from 1 to 1,000,000",
    "seconds": "a number over 0, and up to 86,400",
    "keep": '"nothing", "server" or "page"',
    "reach": 'a list of servers on this machine, such as ["localhost:8000"]',
    "window": "a width and a height, such as [1280, 720]",
}


def read_tasks(source: Location) -> list[Task]:
    """Read a task file, all those in or under a folder, or MiniWoB++'s tasks by that name."""
    if miniwob.is_named(source):
        return miniwob.read_tasks(str(source))
    location = Path(source)
    if not (files := list(task_files(location)) if location.is_dir() else [location]):
        raise InputError(f"{location} holds no task file: a .toml file with [app] and [[task]] tables")
    tasks = [task for file in files for task in _read(file)]
    if len(tasks) > MOST_TASKS:
        raise InputError(f"{location} has {len(tasks):,} tasks, and the limit is {MOST_TASKS:,}")
    ids = Counter(task.name for task in tasks)
    tasks = [
        replace(task, name=f"{task.app.name}/{task.name}") if ids[task.name] > 1 else task for task in tasks
    ]
    if repeated := [name for name, count in Counter(task.name for task in tasks).items() if count > 1]:
        raise InputError(f"{location}: two files have the task {repeated[0]!r}; rename one, or its app")
    return tasks


def names_tasks(source: Location) -> bool:
    """Tell whether this is something for ``read_tasks``."""
    location = Path(source)
    return miniwob.is_named(source) or location.suffix.lower() == ".toml" or any(task_files(location))


def task_files(folder: Path) -> Iterator[Path]:
    """Find the task files in a folder. Its other TOML files, such as an agent's, are passed over."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.name.startswith(".") or path.name == "node_modules":
            continue
        if path.is_dir() and not path.is_symlink():
            yield from task_files(path)
        elif path.suffix.lower() == ".toml" and _TASK_TABLE.search(path.read_bytes().replace(b"\0", b"")):
            yield path


def label_of(task: Task) -> str:
    """Digest all that says what a task is, with its scripts' own files. Its solution is no part of that."""
    files = []
    for script in task.settings.scripts:
        files += [word for word in script.words if word.endswith(_SCRIPT_SUFFIXES)]
        if script.python:
            files.append(f"{script.python.partition(':')[0].replace('.', '/')}.py")
    paths = filter(Path.is_file, (task.folder / name for name in files))
    code = [path.read_bytes().replace(b"\r\n", b"\n").decode(errors="replace") for path in paths]
    settings = msgspec.structs.replace(task.settings, id="", solution=None, kind=None)
    return key_of(msgspec.to_builtins(settings), code)


def _read(file: Path) -> Iterator[Task]:
    content = read_toml(file, "task file")
    named = content.get("app")
    app = read_app(file.parent / named if isinstance(named, str) else file)
    episodes = _converted(content.get("episodes", {}), EpisodeSettings, f"{file}: [episodes]")
    _check_app(app, episodes)
    if not isinstance(tables := content.get("task"), list) or not tables:
        raise InputError(f"{file}: expected one or more tables [[task]], each with id, goal and success")
    seen = set()
    for number, table in enumerate(tables, 1):
        name = table.get("id") if isinstance(table, dict) else None
        place = f"{file}: task {name!r}" if isinstance(name, str) else f"{file}: task {number}"
        settings = _converted(table, TaskSettings, place)
        if settings.id in seen:
            raise InputError(f"{place} is there twice; give each task an id of its own")
        seen.add(settings.id)
        try:
            _check_task(settings, app)
        except UsageError as error:
            raise InputError(f"{place}: {error}") from error
        yield Task(settings.id, app, file.resolve().parent, settings, episodes)


def _converted(table: Any, kind: type[S], place: str) -> S:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        fault, _, path = str(error).partition(" - at `$.")
        key = re.split(r"[.\[`]", path)[0]
        if key in _EXPECTED:
            raise InputError(
                f"{place}: {key}: expected {_EXPECTED[key]}; found {table[key]!r:.200}"
            ) from error
        advice = f"{key}: {fault}" if key else f"{fault}; it takes: {', '.join(kind.__struct_fields__)}"
        raise InputError(f"{place}: {advice}") from error


def _check_app(app: AppFile, episodes: EpisodeSettings) -> None:
    if app.kind != "url" and episodes != EpisodeSettings():
        raise InputError(f"{app.source}: [episodes] is only for a web app, which has a url")
    if episodes.window and (episodes.window[0] < app.view.width or episodes.window[1] < app.view.height):
        raise InputError(
            f"{app.source}: [episodes]: window must be at least as large as the view, {app.view}"
        )
    check_reachable(app)


def check_reachable(app: AppFile) -> None:
    """Refuse a page on another machine, unless its file allows the network."""
    parts = urlsplit((app.settings.url or "").replace("{port}", "80"))
    is_remote = parts.scheme.startswith("http") and not _LOOPBACK.fullmatch(parts.hostname or "")
    if is_remote and not app.settings.network:
        raise InputError(
            f"{app.source}: {parts.hostname} is another machine, where an agent could do real harm; "
            "to let it act there, write network = true in an app file's [app]"
        )


def _check_task(settings: TaskSettings, app: AppFile) -> None:
    if settings.success is None:
        raise UsageError(
            'it needs a check, such as success = { js = "..." }; with none, use screengauge record'
        )
    for script in settings.scripts:
        if script.js and app.kind != "url":
            raise UsageError("js is only for a web app; use command or python")
        if script.gdscript and app.kind != "godot":
            raise UsageError("gdscript is only for a Godot game; use command or python")
        if isinstance(script.command, str) and (operators := set(script.words) & _SHELL_OPERATORS):
            raise UsageError(
                f'no shell reads a command, so {min(operators)} does nothing; write ["sh", "-c", "..."]'
            )
    if settings.page is not None and app.kind != "url":
        raise UsageError("page is only for a web app")
    for step in (*settings.start, *(settings.solution or ())):
        parse_step(step)
