"""MiniWoB++'s pages as tasks, from its installed package, graded by their own rewards."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

from screengauge.apps.app_file import AppFile, AppSettings
from screengauge.apps.views import View
from screengauge.errors import InputError, first_few
from screengauge.options import Location
from screengauge.tasks.task import EpisodeSettings, Script, Task, TaskSettings

_NAMED = re.compile(r"miniwob(?:\+\+)?(?::(.+))?", re.IGNORECASE)
_VIEW = View(160, 210)
# Its own environment shows the top left of a window of this size, and no open list. In a window as small as
# the view, a page scrolls to what has the focus, and the same click lands elsewhere.
_EPISODES = EpisodeSettings(keep="page", window=(780, 437), draw_lists=False)
# As the package's own environment starts an episode, but that its ten seconds give way to the task's limit.
# Its panel of scores and its log are for people, lie outside the view, and would only cost time.
_SETUP = """
    while (!core.cover_div) await new Promise(done => setTimeout(done, 5));
    for (const id of ["reward-display", "click-canvas"]) document.getElementById(id).hidden = true;
    console.log = () => {};
    core.endEpisode(0);
    core.EPISODE_MAX_TIME = 1e9;
    Math.seedrandom({seed});
    core.setDataMode("train");
    core.startEpisodeReal();
"""
_GOAL = "(said => said.utterance ?? said)(core.getUtterance())"


def is_named(source: Location) -> bool:
    """Tell whether this is "miniwob" or "miniwob:NAME,NAME", and no file or folder."""
    return bool(_NAMED.fullmatch(str(source))) and not os.path.exists(source)  # noqa: PTH110  # It may be long.


def read_tasks(source: str) -> list[Task]:
    """Give all of its tasks, or those that match the names or patterns after the colon."""
    if not (package := find_spec("miniwob")) or not package.origin:
        raise InputError("MiniWoB++ is not installed; pip install miniwob")
    folder = Path(package.origin).parent / "html" / "miniwob"
    names = set()
    for pattern in (source.partition(":")[2] or "*").split(","):
        pages = folder.glob(f"{pattern.strip()}.html") if re.fullmatch(r"[\w *?-]+", pattern) else ()
        if not (found := {page.stem for page in pages}):
            known = first_few(sorted(page.stem for page in folder.glob("*.html")))
            raise InputError(f"MiniWoB++ has no task {pattern!r}; it has: {known}")
        names |= found
    app = AppFile("miniwob", folder, "miniwob", "url", _VIEW, AppSettings(url=f"{folder.as_uri()}/"))
    return [Task(name, app, folder, _settings(name), _EPISODES) for name in sorted(names)]


def _settings(name: str) -> TaskSettings:
    return TaskSettings(
        name,
        Script(js=_GOAL),
        Script(js="WOB_DONE_GLOBAL && WOB_RAW_REWARD_GLOBAL > 0"),
        page=f"{name}.html",
        setup=Script(js=_SETUP),
        over=Script(js="WOB_DONE_GLOBAL"),
    )
