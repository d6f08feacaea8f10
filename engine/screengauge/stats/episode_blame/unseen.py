"""What an agent never used, or got wrong, because its perception did not show it."""

from collections.abc import Iterator

from screengauge.matching.aim import chances_of
from screengauge.matching.grammar import FILLER
from screengauge.matching.words import is_action, plain_words
from screengauge.stats.episode_blame.acts import POINTED, Fault, Playthrough
from screengauge.stats.episode_blame.faults import ActionFaults
from screengauge.stats.episode_blame.goal import COMMITTING, Goal
from screengauge.stats.episode_blame.precedents import Precedents
from screengauge.stats.episode_blame.sight import says

_FEW = 4
_LIKELY = 0.3
"""The chance from which words that came with no click are taken to mean a control."""


class Unseen:
    """Finds the faults of an episode's perception that no single action shows."""

    def __init__(self, played: Playthrough, goal: Goal, precedents: Precedents, faults: ActionFaults) -> None:
        self._played, self._goal, self._precedents, self._faults = played, goal, precedents, faults

    def when_sought(self) -> Iterator[Fault]:
        """Find a control that the agent said it was after, and never used, since it could not see it."""
        for tick, screen in self._played.seen():
            if any(action.kind in POINTED | {"type"} for action in tick.actions):
                continue
            for sought in filter(None, [*(action.target for action in tick.actions), tick.step]):
                for thing, chance in chances_of(sought, screen, self._played.similarity).items():
                    if chance < _LIKELY or not thing or thing.control.key in self._played.used:
                        continue
                    is_needless = self._precedents.used and thing.control.key not in self._precedents.used
                    if not is_needless and (mistake := self._faults.sight(tick, screen).fault(thing, sought)):
                        evidence = f"{mistake}; it was after {sought!r}, and never used it"
                        yield Fault(tick.tick, "perception", evidence, None, (thing,))

    def though_needed(self, until: int) -> Iterator[Fault]:
        """Find a control that the goal calls for, and that the agent could not see by the tick ``until``."""
        for tick, screen in self._played.seen():
            acts = [act for act in self._played.acts if act.tick is tick and act.hit]
            if tick.tick > until:
                break
            sight = self._faults.sight(tick, screen)
            is_busy = any(
                act.hit in self._goal.names(screen) or act.key in self._precedents.used for act in acts
            )
            later = self._played.screens.get(tick.tick + 1)
            staying = {thing.control.key for thing in later.controls} if later else set()
            for thing in self._goal.needed(screen):
                # An agent that is using another control may come to this one, unless it leaves a form undone.
                is_passed_over = not is_busy or (thing.is_entry and thing.control.key not in staying)
                if is_passed_over and (mistake := sight.fault(thing, self._played.goal)):
                    evidence = f"{mistake}; the goal needs that control, and it was never used"
                    yield Fault(tick.tick, "perception", evidence, next(iter(acts), None), (thing,))

    def among_the_meant(self) -> Iterator[Fault]:
        """Find one that the agent could not see and never used, among the few that an action's words fit."""
        for act in self._played.acts:
            if act.screen and act.aim.verdict in ("ambiguous", "unclear") and len(act.aim.meant) <= _FEW:
                sight = self._faults.sight(act.tick, act.screen, act)
                for thing in act.aim.meant:
                    if thing.control.key not in self._played.used and (
                        mistake := sight.fault(thing, act.words)
                    ):
                        evidence = f"{mistake}; it meant {act.words!r}, and hit {act.hit}"
                        yield Fault(act.tick.tick, "perception", evidence, act, (thing,))

    def misread_facts(self) -> Iterator[Fault]:
        """Find a misreading among the facts by which the agent chose a row, or worked out what to type."""
        played = self._played
        in_goal = set(plain_words(played.goal)) - FILLER
        worked_out = [
            act for act in played.acts if act.action.kind == "type" and not says(played.goal, act.action.text)
        ]
        for tick, screen in self._played.seen():
            hits = [act.hit for act in played.acts if act.tick is tick and act.hit and act.hit.twins]
            open_choices = [
                hit for hit in hits if not any(each in self._goal.names(screen) for each in (hit, *hit.twins))
            ]
            compared = {line for hit in open_choices for each in (hit, *hit.twins) for line in each.lines}
            for line, read in self._faults.sight(tick, screen).misreadings():
                true, wrong = set(plain_words(line.text)), set(plain_words(read))
                is_number = any(word[0].isdigit() for word in true - wrong) and any(
                    word[0].isdigit() for word in wrong
                )
                is_copied = any(
                    act.tick.tick >= tick.tick and act.action.text[:1].isdigit() for act in worked_out
                )
                if (
                    is_number
                    and line.owner is None
                    and (line in compared or is_copied or true & wrong & in_goal)
                ):
                    evidence = (
                        f"the screen shows {line.text!r}, perception read {read!r}, and it acted on that"
                    )
                    yield Fault(tick.tick, "perception", evidence)

    def at_the_end(self) -> Iterator[Fault]:
        """Find the likeliest control that an agent which stopped could not see, if nothing names one."""
        tick, screen = self._played.ticks[-1], self._played.screens[self._played.last_tick]
        if self._precedents.used or not self._played.is_at_a_loss:
            return
        sight = self._faults.sight(tick, screen)
        unused = (thing for thing in screen.controls if thing.control.key not in self._played.used)
        unseen = {thing: mistake for thing in unused if (mistake := sight.fault(thing, ""))}
        has_entered = any(act.hit and act.hit.is_entry for act in self._played.acts)
        for thing, mistake in unseen.items():
            is_only = all(other is thing or other in thing.twins for other in unseen)
            in_dialog = thing.is_in_dialog
            is_next = thing.is_called(*COMMITTING, "next") and (has_entered or in_dialog)
            is_likely = (
                in_dialog or not self._played.used or any(is_action(name[0]) for name in thing.names if name)
            )
            if is_next or (is_only and is_likely and not self._goal.needed(screen)):
                yield Fault(
                    tick.tick, "perception", f"{mistake}, and the agent stopped there", None, (thing,)
                )
