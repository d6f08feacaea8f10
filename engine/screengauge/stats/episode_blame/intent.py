"""Decide what each action was meant for, by its words and by all that does not depend on them."""

from typing import NamedTuple

from screengauge.geometry import FrameBox
from screengauge.matching.aim import Aim, is_spelt_out
from screengauge.matching.screen import FIELDS, TEXT, Screen, Thing, gap
from screengauge.stats.episode_blame.acts import CLICKS, Act, Playthrough
from screengauge.stats.episode_blame.goal import Goal
from screengauge.stats.episode_blame.precedents import Precedents, Run
from screengauge.stats.episode_blame.sight import says


class _Odds(NamedTuple):
    """How many times likelier words must make another control than the one that was hit.

    Under ``hit`` the agent hit what it meant, and over ``missed`` it did not.
    """

    hit: float
    missed: float


_FROM_THE_ROUTE = _Odds(0.6, 2)
"""The goal needed the other control, and not this one."""
_NEIGHBOUR, _FAR = _Odds(0.7, 15), _Odds(0.7, 80)
"""Nothing says which was needed. A slip seldom goes far."""
_BOTH_NEEDED = _Odds(15, 15)
_ON_THE_ROUTE = _Odds(1000, 1000)
"""This control looks needed, and the other one does not."""
_SAID_BEFORE = 20
"""How much likelier a control is if a success clicked it for the same words."""
_NOISE = 0.02
"""Where words fit little on the screen, the share of that doubt which each control gets."""
_CLEAR, _BEYOND_DOUBT = 0.8, 0.95
"""The chances from which words describe a control well enough for a corpus, with strong and weak support."""


class Intent:
    """Weighs each action's words against the controls that the goal needed."""

    def __init__(self, played: Playthrough, goal: Goal, precedents: Precedents, run: Run) -> None:
        self._played, self._goal, self._precedents, self._run = played, goal, precedents, run

    def aim(self, act: Act) -> Aim:
        screen, aim = act.screen, act.aim
        if not screen or not act.is_read or act.action.kind not in CLICKS | {"type"}:
            return aim
        marked = act.marked
        if marked and marked is not act.hit and aim.verdict != "hit":
            return aim._replace(verdict="missed", meant=(marked,))
        if not act.hit or act.hit.role == TEXT:
            return aim if act.action.kind == "type" or aim.verdict == "hit" else self._of_a_blank(act, screen)
        if not aim.chances:
            return Aim("hit", (act.hit,)) if self._is_next(act, screen) else aim
        if aim.verdict == "absent" and act.key not in self._precedents.used:
            return aim
        return self._of_a_control(act, act.hit, screen)

    def is_confirmed(self, act: Act, meant: Thing) -> bool:
        """Tell whether a target clearly describes a control, and more than a guess at its meaning says so."""
        target, screen, chance = act.action.target, act.screen, act.aim.chances.get(meant, 0)
        if not screen or act.words != target or chance < _CLEAR:
            return False
        is_retried = any(
            later.key == meant.control.key and later.action.target == target
            for later in self._played.after(act)
        )
        if is_retried or act.marked is meant or is_spelt_out(target, meant, screen):
            return True
        if not self._is_needed(meant, screen) or (act.hit and self._is_needed(act.hit, screen)):
            return False
        if act.hit in meant.twins or self._was_said_before(act, meant):
            return True
        # A goal's words are only matched as a target's are, and a wrong control may be hit on purpose.
        is_on_a_control = act.hit is not None and act.hit.role != TEXT
        is_named = any(says(target, " ".join(name)) for name in meant.names)
        return bool(self._precedents.used) and chance > _BEYOND_DOUBT and (is_named or not is_on_a_control)

    def _of_a_control(self, act: Act, hit: Thing, screen: Screen) -> Aim:
        chances = self._chances(act, screen)
        own = sum(chance for thing, chance in chances.items() if thing.does_as(hit))
        may_be_meant = (
            thing
            for thing in chances
            if not thing.does_as(hit) and (act.action.kind != "type" or thing.role in FIELDS)
        )
        weighed = [
            (thing, chances[thing] / own, odds)
            for thing in may_be_meant
            if (odds := self._odds(act, hit, thing, screen))
        ]
        if missed := {thing: lead / odds.missed for thing, lead, odds in weighed if lead > odds.missed}:
            return act.aim._replace(verdict="missed", meant=_best(missed))
        if rivals := {thing: lead / odds.hit for thing, lead, odds in weighed if lead > odds.hit}:
            is_unclear = act.aim.verdict == "unclear"
            return Aim("unclear" if is_unclear else "ambiguous", (*_best(rivals), hit), act.aim.chances)
        return act.aim._replace(verdict="hit", meant=(hit,))

    def _odds(self, act: Act, hit: Thing, other: Thing, screen: Screen) -> _Odds | None:
        """Say how far words must favour another control, or give ``None`` if no words can."""
        is_wanted, is_on_route = self._is_needed(other, screen), self._is_needed(hit, screen)
        if is_wanted and is_on_route:
            return _BOTH_NEEDED
        if is_on_route and self._precedents.used:
            return None
        if is_wanted and other.control.key not in self._played.used:
            return _FROM_THE_ROUTE
        if is_on_route or self._led_on(act, hit, screen):
            return _ON_THE_ROUTE
        is_near = other in hit.twins or gap(other.box, hit.box) < 2 * max(hit.box.height, other.box.height)
        odds = _NEIGHBOUR if is_near else _FAR
        # Where the route is known, a control that is not on it is seldom what was meant.
        return _Odds(odds.missed, _FAR.missed) if self._precedents.used and not is_wanted else odds

    def _of_a_blank(self, act: Act, screen: Screen) -> Aim:
        """Find what a click on no control was meant for. Without words, only its place can say."""
        aim, (x, y) = act.aim, act.action.point or (0, 0)
        if act.answered and not self._played.is_text_unchanged(act):
            return aim  # The tree may lack a control there.
        chances = self._chances(act, screen) if aim.chances else dict.fromkeys(screen.controls, 0.02)
        for thing in chances:
            is_near = gap(thing.box, FrameBox(x, y, x, y)) < thing.box.height
            chances[thing] *= (5 if is_near else 1) * (8 if self._is_needed(thing, screen) else 1)
        best, elsewhere = max(chances.values(), default=0), aim.chances.get(None, 0.5)
        if aim.verdict == "absent" or (best < elsewhere and aim.verdict != "missed"):
            return aim
        return aim._replace(verdict="missed", meant=_best(chances))

    def _chances(self, act: Act, screen: Screen) -> dict[Thing, float]:
        """Give how likely the words are to mean each control."""
        chances = {thing: act.aim.chances[thing] for thing in screen.controls}
        for thing in chances:
            chances[thing] += _NOISE * act.aim.chances[None] + 1e-9
            if self._was_said_before(act, thing):
                chances[thing] *= _SAID_BEFORE
        return chances

    def _was_said_before(self, act: Act, thing: Thing) -> bool:
        """Tell whether a success clicked a control for the same words. A row's may be another goal's."""
        return not thing.twins and thing.control.key in self._run.called(self._played.outcome.app, act.words)

    def _is_next(self, act: Act, screen: Screen) -> bool:
        """Tell whether an action is on the route, and skips no control of its screen that comes first."""
        route, earlier = self._precedents.used, self._played.acts[: self._played.acts.index(act)]
        unused = {thing.control.key for thing in screen.controls} - {each.key for each in earlier}
        return act.key in route and unused.isdisjoint(route[: route.index(act.key or "")])

    def _is_needed(self, thing: Thing, screen: Screen) -> bool:
        if self._precedents.used:
            return thing.control.key in self._precedents.used
        return thing in self._goal.names(screen)

    def _led_on(self, act: Act, hit: Thing, screen: Screen) -> bool:
        """Tell whether a click brought up the very control that the agent went to next."""
        later = next((each for each in self._played.after(act) if each.action.kind in CLICKS), None)
        if hit.twins or not (later and later.hit and later.aim.verdict == "hit") or later.hit.is_in_dialog:
            return False
        return all(thing.control.key != later.key for thing in screen.controls)


def _best(scores: dict[Thing, float]) -> tuple[Thing, ...]:
    """Give the things that score at least a third of the best, best first."""
    ranked = sorted(scores, key=lambda thing: -scores[thing])
    return tuple(thing for thing in ranked if scores[thing] >= scores[ranked[0]] / 3)
