"""What a run's successful episodes show of its apps: which controls a goal needs, and which ones answer."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from screengauge.apps.snapshot import Control
from screengauge.episodes import Episode, Tree
from screengauge.geometry import FrameBox
from screengauge.matching.screen import Screen
from screengauge.matching.words import Words, words
from screengauge.sessions.reading import Recording
from screengauge.stats.episode_blame.acts import CLICKS, looks_same

_MOST_SCREENS = 20

Route = list[tuple[object, ...]]


class Precedents:
    """The clicks of one task's successful episodes with one goal.

    Attributes:
        used: The keys of the controls that they clicked.
        called: By the words of a target, the keys of what was clicked for them.
        trees: Some of their screens.
        routes: Each one's first screen, and what it then did.
    """

    def __init__(self) -> None:
        self.used: set[str] = set()
        self.called: dict[Words, set[str]] = defaultdict(set)
        self.trees: list[Tree] = []
        self.routes: list[tuple[Tree, Route]] = []

    @cached_property
    def screens(self) -> list[Screen]:
        return list(map(Screen, self.trees))


class Successes:
    """All of a run's successful episodes."""

    def __init__(self, episodes: Iterable[tuple[Recording, Episode]]) -> None:
        self._by_goal: dict[tuple[str, str, str], Precedents] = defaultdict(Precedents)
        self._answers: dict[tuple[str, ...], bool] = {}
        for recording, episode in episodes:
            self._add(recording, episode)

    def of(self, recording: Recording, episode: Episode) -> Precedents:
        return self._by_goal[episode.outcome.app, episode.outcome.task, recording.start.goal]

    def answers(self, app: str, control: Control) -> bool | None:
        """Tell whether every click on such a control changed the tree, or give ``None`` if there was none."""
        return self._answers.get(_sort_of(app, control))

    def _add(self, recording: Recording, episode: Episode) -> None:
        own = self.of(recording, episode)
        if 0 in episode.trees:
            own.routes.append((episode.trees[0], route_of(recording, episode.trees)))
        for tree in episode.trees.values():
            if len(own.trees) < _MOST_SCREENS and not any(looks_same(tree, each) for each in own.trees):
                own.trees.append(tree)
        for tick in recording.ticks:
            before, after = episode.trees.get(tick.tick), episode.trees.get(tick.tick + 1)
            for action in tick.actions:
                if not (before and action.kind in CLICKS and action.point):
                    continue
                if control := _control_at(before, action.point):
                    own.used.add(control.key)
                    own.called[words(action.target)].add(control.key)
                    if len(tick.actions) == 1:
                        sort = _sort_of(episode.outcome.app, control)
                        changed = after is None or not looks_same(before, after)
                        self._answers[sort] = self._answers.get(sort, True) and changed


def route_of(recording: Recording, trees: Mapping[int, Tree]) -> Route:
    """List an episode's inputs, with the control of each click in place of its point."""
    route: Route = []
    for tick in recording.ticks:
        for action in tick.actions:
            tree, is_click = trees.get(tick.tick), action.kind in CLICKS
            control = _control_at(tree, action.point) if tree and action.point and is_click else None
            if action.kind not in ("wait", "move", "scroll"):
                place = control.key if control and control.role != "slider" else action.point
                route.append((action.kind, action.button, action.text, action.details, place))
    return route


def _sort_of(app: str, control: Control) -> tuple[str, ...]:
    return app, control.role, control.text or control.label or control.name


def _control_at(tree: Tree, point: tuple[float, float]) -> Control | None:
    boxes = ((FrameBox(*box), each) for each in tree.controls for box in (each.box, *each.boxes))
    holding = [(box.width * box.height, each) for box, each in boxes if box.holds(point)]
    return min(holding, key=lambda pair: pair[0])[1] if holding else None
