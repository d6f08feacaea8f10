"""A task: a goal in an app, how it starts, its limits, and the check that grades it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from screengauge.apps.app_file import AppFile
from screengauge.options import words_of

_Text = Annotated[str, Meta(pattern=r"\S", max_length=100_000)]
_Name = Annotated[str, Meta(pattern=r"\S", max_length=200)]
_Side = Annotated[int, Meta(ge=100, le=8000)]
Step = str | dict[str, Any]
"""An action of a start or a solution: words such as "click Save", or the fields of an ``Action``."""


class Script(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Code that reads or sets an app's state, in exactly one of four ways."""

    js: _Text | None = None
    gdscript: _Text | None = None
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | _Text | None = None
    python: Annotated[str, Meta(pattern=r"^[^:]+:[^:]+$")] | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in structs.astuple(self)) != 1:
            raise ValueError("Expected exactly one of js, gdscript, command and python")

    @property
    def expression(self) -> str | None:
        """What the app itself evaluates."""
        return self.js or self.gdscript

    @property
    def words(self) -> list[str]:
        return [] if self.command is None else words_of("command", self.command)


class TaskSettings(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The keys of a ``[[task]]``. docs/tasks.md describes them."""

    id: _Name
    goal: _Text | Script
    success: Script | None = None
    steps: Annotated[int, Meta(ge=1, le=1_000_000)] = 20
    seconds: Annotated[float, Meta(gt=0, le=86_400)] = 600
    seed: Annotated[int, Meta(ge=-(2**62), le=2**62)] = 0
    page: str | None = None
    setup: Script | None = None
    start: tuple[Step, ...] = ()
    over: Script | None = None
    solution: tuple[Step, ...] | None = None
    kind: _Name | None = None

    @property
    def scripts(self) -> list[Script]:
        return [each for each in (self.goal, self.success, self.setup, self.over) if isinstance(each, Script)]


class EpisodeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of ``[episodes]``, which hold for all of a file's tasks."""

    keep: Literal["nothing", "server", "page"] = "nothing"
    """What may be left running from one episode to the next."""
    reach: tuple[Annotated[str, Meta(pattern=r"^(localhost|127(\.\d+){3}|\[::1\]):\d{1,5}$")], ...] = ()
    """Further servers of this machine that a page may reach."""
    window: tuple[_Side, _Side] | None = None
    """The size in which a page is laid out, if that is larger than the view, which is then its top left."""
    draw_lists: bool = True
    """Whether the open list of a ``<select>`` is drawn in the page, and so in the picture."""


@dataclass(frozen=True)
class Task:
    """A task with its app. ``name`` is its id, after its app's name if another app's task has the same."""

    name: str
    app: AppFile
    folder: Path
    """That of its file, where its scripts are."""
    settings: TaskSettings
    episodes: EpisodeSettings

    @property
    def description(self) -> str:
        return self.settings.goal if isinstance(self.settings.goal, str) else self.name


def filled(text: str, values: dict[str, str]) -> str:
    """Put each value in place of its ``{name}``, and leave any other braces alone."""
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", value)
    return text


def filled_app(app: AppFile, values: dict[str, str]) -> AppFile:
    """Fill in what starts an app, and give its processes the seed as ``SCREENGAUGE_SEED``."""
    old = app.settings

    def each_of(words: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return words and tuple(filled(word, values) for word in words)

    env = {"SCREENGAUGE_SEED": "{seed}"} | old.env
    settings = structs.replace(
        old,
        url=old.url and filled(old.url, values),
        command=each_of(old.command),
        serve=each_of(old.serve),
        env={name: filled(value, values) for name, value in env.items()},
        files={path: filled(text, values) for path, text in old.files.items()},
    )
    return replace(app, settings=settings)
