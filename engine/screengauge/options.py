"""Options, each declared once for the Python API, its docstrings and the command line.

A parameter becomes an option by an ``Option`` in its annotation. Every command imports this module, so it
imports nothing slow.
"""

import inspect
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar

from screengauge.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")
Name = TypeVar("Name", bound=str)


class Option(NamedTuple):
    """How a parameter is explained, checked and given on the command line."""

    help: str
    metavar: str | None = None
    """What stands for its value. A ``bool`` has none: it is ``--name``, or ``--no-name`` if on by default."""
    limits: tuple[float, float] | None = None
    positional: bool = False
    command_default: object = None
    """The command line's default where it is not Python's, or ``...`` where it must be given there."""
    command_type: type | None = None
    """What the command line makes of its text, where the annotation leaves a doubt."""

    def __repr__(self) -> str:
        return "..."  # It is in every signature that help() prints, above the same words.


Location = str | Path
AgentSource = str | Path | Mapping[str, Any] | Callable[..., object] | None
"""An agent file, its content, or a Python agent's factory. ``None`` is the reference agent."""
Notify = Callable[[str], None]
"""Takes a message for the user."""
Advance = Callable[[int, int], None]
"""Takes how much is done, and of how much."""
Progress = Callable[[str], AbstractContextManager[Advance]]
"""Shows the progress of a named activity."""

CORPUS = Option("A folder with frames.jsonl and images.", "CORPUS", positional=True)
OUT = Option("The run folder to write.", "RUN", command_default=...)
SEED_LIMITS = -(2**63), 2**63 - 1

Corpus = Annotated[Location, CORPUS]
Sessions = Annotated[Location, Option("A recording, or a folder of them.", "SESSIONS", positional=True)]
RunFolder = Annotated[Location, Option("A run folder.", "RUN", positional=True)]
Agent = Annotated[AgentSource, Option("An agent file. Default: the reference agent.", "FILE")]
Out = Annotated[Location | None, OUT]
Workers = Annotated[int | None, Option("Worker processes. Default: as the cores allow.", "N", (1, 1024))]
Timeout = Annotated[float, Option("How long one call to the agent may take.", "SECONDS", (0.001, 86_400))]
Trials = Annotated[int, Option("Do everything N times, for an agent that varies.", "N", (1, 1000))]
Cache = Annotated[bool, Option("Use or keep cached results.")]
Split = Annotated[str | None, Option("Only the frames of this split.", "NAME")]
Edges = Annotated[
    str | None,
    Option(
        "half-open, or inclusive to count a box's right and bottom edges as hits. Default: the corpus's.",
        "RULE",
    ),
]
# A bar under 1% is far more likely to be a fraction than to be meant.
Viable = Annotated[
    float, Option("The hit rate at which the direct path is good enough.", "PERCENT", (1, 100))
]
Baseline = Annotated[
    Location | None, Option("The baseline file or earlier run to compare with.", "RUN_OR_BASELINE")
]
Margin = Annotated[
    float, Option("To pass, a drop of this many percentage points must be ruled out.", "POINTS")
]
Markdown = Annotated[Location | None, Option("Append the verdict to this file, as Markdown.", "FILE")]
Junit = Annotated[Location | None, Option("Write the verdict to this file, as JUnit XML.", "FILE")]
ReviewedOnly = Annotated[
    bool, Option("Put in the report no picture of a frame that has had no privacy review.")
]
By = Annotated[
    str | Iterable[str] | None,
    Option(
        "Break down by this, or by A,B in a cross table. Repeat it for more.", "NAME", command_type=list[str]
    ),
]
Processes = Annotated[int, Option("Fresh processes, one after another.", "N", (2, 1000))]
Executor = Annotated[
    str | Iterable[str] | None, Option("Your input layer. Default: the reference executor.", "COMMAND")
]
Godot = Annotated[
    Location | None, Option("Default: $GODOT, or godot on the PATH.", "BINARY", command_type=str)
]

DEFAULT_TIMEOUT_S = 60
DEFAULT_VIABLE = 50
DEFAULT_MARGIN = 5

_CALLBACKS = {
    "say": "Is called with each message for the user.",
    "progress": "Is called with an activity's name, for a context that gives ``advance(done, total)``.",
}


def quietly(message: str) -> None:
    """Drop a message."""


def no_progress(activity: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda done, total: None)


def options_of(function: Callable[..., object]) -> Iterator[tuple[inspect.Parameter, Option]]:
    """List the parameters of a function or a dataclass that are options."""
    for parameter in inspect.signature(function).parameters.values():
        for each in getattr(parameter.annotation, "__metadata__", ()):
            if isinstance(each, Option):
                yield parameter, each


def check_limits(function: Callable[..., object], arguments: Mapping[str, Any]) -> None:
    """Refuse an argument that is outside its option's limits, or is no path where one is wanted."""
    for parameter, option in options_of(function):
        value = arguments.get(parameter.name)
        if parameter.annotation is RunFolder and not isinstance(value, str | os.PathLike):
            raise UsageError(
                f"{parameter.name}: expected the path of a run folder, found a {type(value).__name__}"
            )
        if option.limits and value is not None:
            unit = ", in percent" if option.metavar == "PERCENT" else ""
            within(f"--{parameter.name.replace('_', '-')}{unit}", value, *option.limits)


def docstring_with_arguments(function: Callable[..., object]) -> str:
    """Give a function's docstring, followed by the help of each of its options."""
    explained = {parameter.name: option.help for parameter, option in options_of(function)} | _CALLBACKS
    names = inspect.signature(function).parameters
    lines = [f"    {name}: {explained[name]}" for name in names if name in explained]
    return "\n".join([inspect.getdoc(function) or "", "", "Args:", *lines])


def with_options(function: Callable[P, R]) -> Callable[P, R]:
    """Make a public function check its options' limits, and explain them in its docstring."""

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        check_limits(function, inspect.signature(function).bind(*args, **kwargs).arguments)
        return function(*args, **kwargs)

    checked.__doc__ = docstring_with_arguments(function)
    return checked


def within(option: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise UsageError(f"{option}: expected {least:g} to {most:g}, found {value}")


def check_margin(margin: float) -> None:
    # Under half a point it is far more likely to be a fraction than to be meant.
    if not 0.5 <= margin < 100:
        raise UsageError(f"--margin: expected points, from 0.5 to under 100, found {margin}")


def one_of(option: str, given: str, known: tuple[Name, ...]) -> Name:
    for name in known:
        if name.replace("_", "-") == given.lower().replace("_", "-"):
            return name
    raise UsageError(f"{option}: expected {', '.join(known[:-1])} or {known[-1]}, found {given!r}")


def some_of(option: str, given: str | Iterable[str], known: tuple[Name, ...]) -> tuple[Name, ...]:
    """Read names with commas between them, and give them in the order of ``known``."""
    named = {name.strip().lower() for name in (given.split(",") if isinstance(given, str) else given)} - {""}
    if not named or not named.issubset(known):
        raise UsageError(f"{option}: expected some of {','.join(known)}, found {given!r}")
    return tuple(name for name in known if name in named)


def words_of(option: str, command: str | Iterable[str]) -> list[str]:
    """Split a command as a shell would, though none runs it."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(command)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from error
    if not words:
        raise UsageError(f"{option}: expected a command, found nothing")
    return words
