"""What other episodes and a task's solution show: which controls a goal needs, and which ones answer."""

import re
from collections import defaultdict
from collections.abc import Iterable

from screengauge.episodes import Episode, Tree, read_episode
from screengauge.matching.aim import chances_of
from screengauge.matching.screen import TEXT, Screen, Thing
from screengauge.matching.words import Similarity, Words, no_similarity, words
from screengauge.sessions.reading import Recording
from screengauge.stats.episode_blame.acts import CLICKS, Act, Playthrough, looks_same
from screengauge.turns import Action

_MOST_EPISODES, _MOST_SCREENS = 20, 20
"""How many of a goal's successes are read, and how many of their screens are kept."""

Route = list[tuple[object, ...]]


class Precedents:
    """How the goal of one episode is reached, by the episodes that reached it and by the task's solution.

    Attributes:
        used: The keys of the controls that those click, in their order. It is empty if nothing says.
        screens: Some of the successes' screens.
    """

    def __init__(self, played: Playthrough, successes: list[Playthrough]) -> None:
        self._successes = successes
        clicked = [
            act.key
            for success in successes
            for act in success.acts
            if act.key and act.action.kind in CLICKS and not _was_a_slip(act, success)
        ]
        screens = dict.fromkeys(played.screens.values())
        solving = (_named_by(step, screen) for step in played.outcome.solution for screen in screens)
        self.used = list(dict.fromkeys([*clicked, *(thing.control.key for thing in solving if thing)]))
        self.screens: list[Screen] = []
        for screen in (screen for success in successes for screen in success.screens.values()):
            is_new = not any(looks_same(screen.tree, each.tree) for each in self.screens)
            if is_new and len(self.screens) < _MOST_SCREENS:
                self.screens.append(screen)

    def did_the_same(self, played: Playthrough) -> bool:
        """Tell whether a success started on the same screen, and sent the same input to the same controls."""
        first, route = played.trees.get(0), _route(played)
        return any(
            first and 0 in each.trees and looks_same(first, each.trees[0]) and _route(each) == route
            for each in self._successes
        )

    def worked_before(self, act: Act) -> bool:
        """Tell whether the same input on the same screen got an answer in a success."""
        return any(
            other.answered
            and other.action.matches(act.action, 10)
            and other.key == act.key
            and other.screen
            and act.screen
            and _keys(other.screen.tree) == _keys(act.screen.tree)
            for success in self._successes
            for other in success.acts
        )


class Run:
    """All of a run's episodes, as evidence on one another."""

    def __init__(self, recordings: Iterable[Recording], similarity: Similarity) -> None:
        self._similarity = similarity
        self._succeeded: dict[tuple[str, str, str], list[Recording]] = defaultdict(list)
        self._last_read: tuple[list[Recording], list[Playthrough]] = [], []
        self._answers: dict[tuple[object, ...], bool] = {}
        self._called: dict[tuple[str, Words], set[str]] = defaultdict(set)
        for recording in recordings:
            if episode := read_episode(recording.folder):
                self._add(recording, episode)

    def precedents(self, played: Playthrough) -> Precedents:
        recordings = self._succeeded[played.outcome.app, played.outcome.task, played.goal][:_MOST_EPISODES]
        if recordings != self._last_read[0]:  # A task's trials come one after another.
            episodes = ((each, read_episode(each.folder)) for each in recordings)
            read = [Playthrough(each, episode, self._similarity) for each, episode in episodes if episode]
            self._last_read = recordings, read
        return Precedents(played, self._last_read[1])

    def called(self, app: str, target: str) -> set[str]:
        """Give the keys of the controls that successes clicked for these words, whatever their goal."""
        return self._called.get((app, words(target)), set())

    def answers(self, app: str, screen: Screen, thing: Thing) -> bool | None:
        """Tell whether a click on such a control changes the tree, or give ``None`` if no episode says."""
        here = self._answers.get((app, _keys(screen.tree), thing.control.key))
        # A tab that answers elsewhere may be open already.
        return here if here is not None or thing.only_leads else self._answers.get(_sort_of(app, thing))

    def _add(self, recording: Recording, episode: Episode) -> None:
        app, is_success = episode.outcome.app, episode.outcome.verdict == "success"
        if is_success:
            self._succeeded[app, episode.outcome.task, recording.start.goal].append(recording)
        for tick in recording.ticks:
            before, after = episode.trees.get(tick.tick), episode.trees.get(tick.tick + 1)
            if not before or [action.kind for action in tick.actions] != ["click"]:
                continue
            changed = after is None or not looks_same(before, after)
            # In a failure, no change may be the very fault.
            point = tick.actions[0].point if changed or is_success else None
            if thing := point and Screen.control_at(before, point):
                if is_success and (said := words(tick.actions[0].target)):
                    self._called[app, said].add(thing.control.key)
                for sort in ((app, _keys(before), thing.control.key), _sort_of(app, thing)):
                    self._answers[sort] = self._answers.get(sort, True) and changed


def _was_a_slip(act: Act, played: Playthrough) -> bool:
    """Tell whether a click missed, and the agent then went to what it had meant."""
    meant = {thing.control.key for thing in act.aim.meant[:1]} if act.aim.verdict == "missed" else set()
    is_text = act.hit is not None and act.hit.role == TEXT and not act.answered
    return is_text or any(later.key in meant for later in played.after(act))


def _named_by(step: Action, screen: Screen) -> Thing | None:
    """Find the control that a step of a solution names, as "Delete in 1042" and "Delete #2" do."""
    if step.kind not in CLICKS or not step.target:
        return None
    name, _, number = (
        step.target.rpartition(" #") if re.search(r" #\d+$", step.target) else (step.target, "", "")
    )
    target = f'the {number}th "{name}"' if number else name
    thing, chance = next(iter(chances_of(target, screen, no_similarity).items()))
    spellings = {words(name), words(name.rpartition(" in ")[0])} - {()}
    is_spelt = thing is not None and not spellings.isdisjoint([*thing.names, words(thing.control.name)])
    return thing if is_spelt and chance > 0.6 else None


def _route(played: Playthrough) -> Route:
    """List an episode's inputs, with the control of each click in place of its point."""
    route: Route = []
    for act in played.acts:
        action = act.action
        is_on_a_control = action.kind in CLICKS and act.hit and act.hit.role not in (TEXT, "slider")
        if action.kind not in ("wait", "move", "scroll"):
            place = act.key if is_on_a_control else action.point
            route.append((action.kind, action.button, action.text, action.details, place))
    return route


def _keys(tree: Tree) -> int:
    """Tell one screen from another by its controls, since its text may hold a clock."""
    return hash(frozenset(each.key for each in (*tree.controls, *tree.covered, *tree.disabled)))


def _sort_of(app: str, thing: Thing) -> tuple[str, ...]:
    return app, thing.role, thing.control.text or thing.control.label or thing.control.name
