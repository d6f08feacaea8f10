"""What an episode's goal calls for, by its words and by the episodes that reached it."""

from collections.abc import Iterator
from functools import cached_property

from screengauge.matching.aim import named_by_goal
from screengauge.matching.description import parse
from screengauge.matching.screen import Screen, Thing
from screengauge.matching.words import plain_words
from screengauge.stats.episode_blame.acts import CLICKS, Act, Fault, Playthrough
from screengauge.stats.episode_blame.precedents import Precedents
from screengauge.stats.episode_blame.sight import says

COMMITTING = ("save", "submit", "ok")
"""The names of controls that take a form."""
UNDOING = ("cancel", "close", "no", "back", "undo", "keep")
"""The names of those that take a step back."""


class Goal:
    """One episode's goal, beside what the agent did."""

    def __init__(self, played: Playthrough, precedents: Precedents) -> None:
        self._played, self._precedents = played, precedents
        self._named: dict[Screen, list[Thing]] = {}

    def names(self, screen: Screen) -> list[Thing]:
        """List the controls of a screen that the goal's words name."""
        if screen not in self._named:
            self._named[screen] = named_by_goal(self._played.goal, screen)
        return self._named[screen]

    def needed(self, screen: Screen) -> list[Thing]:
        """List the controls of a screen that the goal calls for, and that were never used."""
        if self._precedents.used:
            needed = [thing for thing in screen.controls if thing.control.key in self._precedents.used]
        else:
            named = self.names(screen)  # "Delete the customer Ann" needs no "Customers" where she is.
            needed = [thing for thing in named if not thing.only_leads] or named
        return [thing for thing in needed if thing.control.key not in self._played.used]

    @cached_property
    def left_undone(self) -> list[Thing]:
        """The fields and toggles that the goal calls for, and that were never used."""
        needed = (
            thing for screen in dict.fromkeys(self._played.screens.values()) for thing in self.needed(screen)
        )
        return [thing for thing in needed if thing.is_entry]

    @cached_property
    def untyped(self) -> list[str]:
        """The goal's quotations, names and numbers that were never typed, and were not on the screen."""
        played, goal = self._played, parse(self._played.goal)
        texts = [act.action.text for act in played.acts if act.action.kind == "type"]
        texts += [line.text for screen in dict.fromkeys(played.screens.values()) for line in screen.lines]
        given = [*goal.quotes, *(term.word for term in goal.terms if term.proper and term.weight == 1)]
        given += [word.strip(".,") for word in played.goal.split() if "@" in word]
        return [each for each in given if not any(says(text, each) for text in texts)]

    def wrong_entries(self) -> Iterator[Fault]:
        """Find typing that is in neither the goal nor the screen, where the goal has what was never typed."""
        played = self._played
        typing = [act for act in played.acts if act.action.kind == "type" and plain_words(act.action.text)]
        for act in typing:
            text, later = act.action.text, played.after(act)
            screens = (screen for number, screen in played.screens.items() if number <= act.tick.tick)
            is_copied = any(says(line.text, text) for screen in screens for line in screen.lines)
            is_retyped = any(each in later and each.key == act.key for each in typing)
            if not (says(played.goal, text) or is_copied or is_retyped) and self.untyped:
                evidence = f"it typed {text!r} as it meant to, but the goal has {self.untyped[0]!r}"
                yield Fault(act.tick.tick, "plan", evidence, act)

    def strays(self) -> list[Act]:
        """List the clicks that went, as they were meant to, where no successful episode's did."""
        clicks = (act for act in self._played.acts if act.action.kind in CLICKS and act.aim.verdict == "hit")
        strays = [act for act in clicks if self._precedents.used and act.key not in self._precedents.used]
        return sorted(strays, key=lambda act: bool(act.hit and act.hit.is_called(*UNDOING)))
