"""Harvest a corpus from a live app."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from screengauge.errors import UsageError, first_few
from screengauge.options import (
    AgentSource,
    Location,
    Notify,
    Option,
    Progress,
    no_progress,
    quietly,
    with_options,
)


class Harvest(Struct, frozen=True):
    """What one harvest wrote. The fields are the keys of ``corpus harvest --json``."""

    corpus: str
    game: str
    screens: int
    frames: int
    targets: int
    text_lines: int
    views: dict[str, int]
    """How many frames each view has."""


@with_options
def harvest(
    app: Annotated[
        str | Path,
        Option("A web address, or an app file.", "URL_OR_APP_FILE", positional=True, command_type=str),
    ],
    out: Annotated[Location, Option("A corpus to add to or renew, or a new folder.", "CORPUS")],
    *,
    views: Annotated[
        str | Iterable[str] | None,
        Option("Such as 1280x720,960x540@2; each in light and dark, where the app has both.", "VIEWS"),
    ] = None,
    explore: Annotated[
        int,
        Option(
            "Open menus, tabs, dialogs and links, until there are so many screens.", "SCREENS", (0, 100_000)
        ),
    ] = 0,
    allow_changes: Annotated[
        bool, Option("While exploring, send even the requests that could change data.")
    ] = False,
    watch: Annotated[
        bool, Option("Show a web app in a window, and take the screens that you go to.")
    ] = False,
    name: Annotated[
        str | None, Option("Its game in the corpus. Default: the file's name, or the host.", "NAME")
    ] = None,
    paraphrase: Annotated[
        AgentSource, Option("An openai agent file, whose model rewords the targets.", "FILE")
    ] = None,
    say: Notify = quietly,
    progress: Progress = no_progress,
) -> Harvest:
    """Make a corpus from a live app, labelled by its own tree. An app file runs programs: read it first."""
    from collections import Counter

    from screengauge.apps.views import parse_views
    from screengauge.collect.harvest.harvester import Harvester
    from screengauge.collect.harvest.paraphrases import add_paraphrases, endpoint_of
    from screengauge.collect.harvest.writer import HarvestWriter
    from screengauge.collect.recipe_app import read_app_or_recipe

    file, corpus = read_app_or_recipe(app), Path(out)
    if name is not None:
        if not 0 < len(name.strip()) <= 200:
            raise UsageError(f"--name: expected a name of up to 200 characters, found {name!r}")
        file = replace(file, name=name.strip())
    chosen = [file.view] if views is None else parse_views(views)
    if watch and (explore or len(chosen) > 1):
        raise UsageError("--watch takes one view and no --explore, since what you do cannot be done again")
    endpoint = None if paraphrase is None else endpoint_of(paraphrase)
    with closing(HarvestWriter(corpus)) as writer, closing(file.make_app()) as live:
        harvester = Harvester(file, live, writer, say, progress)
        if explore:
            live.confine(allow_changes=allow_changes)
        if watch:
            live.use_window()
            harvester.watch(chosen[0])
        else:
            harvester.harvest(chosen, explore, both_themes=views is not None)
        notes = live.notes()
    for names, note in [
        (writer.spared, "Left as they were, since their pictures have been edited"),
        (writer.earlier, "Kept with their old pictures, for labels that have no place on the new"),
        (writer.others_of(harvester.game), "From an earlier harvest, and not seen this time"),
    ]:
        if names:
            notes.append(f"{note}: {first_few(names)}")
    for note in notes:
        say(note)
    frames = list(writer.written.values())
    targets = sum(len(frame["targets"]) for frame in frames)
    if endpoint:
        targets += add_paraphrases(corpus, writer.written.keys(), endpoint, say, progress)
    return Harvest(
        str(corpus),
        harvester.game,
        len({frame["session"] for frame in frames}),
        len(frames),
        targets,
        sum(len(frame["texts"]) for frame in frames),
        dict(Counter(frame["attributes"]["view"] for frame in frames)),
    )
