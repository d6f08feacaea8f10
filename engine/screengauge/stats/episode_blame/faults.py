"""The faults that single actions of an episode show, and whether the agent made up for each."""

from collections.abc import Iterator
from functools import cached_property

from screengauge.geometry import FrameBox
from screengauge.matching.aim import judge_aim
from screengauge.matching.screen import FIELDS, TEXT, TOGGLES, Screen, Thing, gap
from screengauge.matching.words import words
from screengauge.sessions.schema import Tick
from screengauge.stats.episode_blame.acts import CLICKS, POINTED, Act, Fault, Playthrough, looks_same
from screengauge.stats.episode_blame.goal import UNDOING
from screengauge.stats.episode_blame.precedents import Precedents
from screengauge.stats.episode_blame.sight import Sight, says

_HARMLESS = ("help", "info", "view", "search", "filter", "sort", "refresh", "next", "back", "menu", "more")


class ActionFaults:
    """Judges each action of an episode by the tree."""

    def __init__(self, played: Playthrough, precedents: Precedents) -> None:
        self._played, self._precedents = played, precedents

    def __iter__(self) -> Iterator[Fault]:
        for act in self._played.acts:
            if (
                fault := self._lost(act)
                or self._stale(act)
                or self._misplaced(act)
                or self._premature(act)
                or self._miscopied(act)
            ):
                yield fault

    def sight(self, tick: Tick, screen: Screen, act: Act | None = None) -> Sight:
        chose_a_mark = act is not None and _is_on_a_mark(act)
        return Sight(tick.observation, screen, chose_a_mark or self._goes_by_marks)

    def is_made_good(self, fault: Fault) -> bool:
        """Tell whether the agent later did what it had meant to, with no lasting harm from the fault."""
        if (act := fault.act) is None:
            return False
        wanted = {thing.control.key for thing in fault.meant}
        for later in self._played.after(act):
            must_show = later.action.kind == "type" or (fault.cause == "execution" and act.arrived)
            if not later.arrived or (must_show and not later.answered):
                continue
            if act.action.kind not in POINTED and not wanted:
                is_again = later.action.kind == act.action.kind and later.answered
                is_again &= fault.cause == "perception" or later.action.text == act.action.text
            else:
                is_alike = later.key in wanted or (bool(act.words) and words(later.words) == words(act.words))
                is_again = is_alike and (later.aim.verdict in ("hit", "ambiguous") or later.key in wanted)
            if is_again:
                return fault.cause == "execution" or not self._did_harm(act, later)
        return False

    @cached_property
    def _goes_by_marks(self) -> bool:
        """Whether the agent has marks, and is never seen to find a control without them."""
        has_marks = any(tick.observation and tick.observation.marks for tick in self._played.ticks)
        found = [act for act in self._played.acts if act.action.kind in POINTED and act.aim.verdict == "hit"]
        return has_marks and all(
            any(mark.box.holds(act.action.point) for mark in act.tick.observation.marks)
            for act in found
            if act.action.point and act.tick.observation
        )

    def _lost(self, act: Act) -> Fault | None:
        # With no field to take it, a letter that has no key makes no event.
        is_astray = act.action.kind == "type" and not (
            act.hit or act.action.text.isascii() or act.tick.received
        )
        if act.arrived or is_astray or (act.aim.verdict == "missed" and act.action.kind in POINTED):
            return None
        arrived = "; ".join(map(str, act.tick.received or ())) or "nothing"
        evidence = f"the agent chose {act.action}, and {arrived} arrived"
        return Fault(
            act.tick.tick, "execution", evidence, act, act.aim.meant if act.aim.verdict == "hit" else ()
        )

    def _stale(self, act: Act) -> Fault | None:
        """Find a click at the place that its control has on another screen."""
        if act.aim.verdict == "hit" or not (found := self._aimed_at_elsewhere(act)):
            return None
        has_twin = act.hit is not None and act.hit.names == found[1].names
        if has_twin or (
            act.aim.verdict == "missed" and any(each.names == found[1].names for each in act.aim.meant)
        ):
            return None
        evidence = f"it went for {found[1]}, which was not on the screen, and hit {act.hit or 'nothing'}"
        return Fault(act.tick.tick, "plan", evidence, act)

    def _aimed_at_elsewhere(self, act: Act) -> tuple[Screen, Thing] | None:
        """Find another screen that has the control that a click meant at its point, where its own has not."""
        point, is_first = act.action.point, act.tick.actions[0] is act.action
        if not (
            act.screen and point and is_first and act.action.kind in CLICKS and act.action.target.strip()
        ):
            return None
        present = {thing.control.key for thing in act.screen.controls}
        for screen in self._other_screens:
            thing = screen.at(point)
            is_gone = thing is not None and thing.role != TEXT and thing.control.key not in present
            if (
                thing
                and is_gone
                and judge_aim(act.action.target, screen, thing, self._played.similarity).verdict == "hit"
            ):
                return screen, thing
        return None

    def _misplaced(self, act: Act) -> Fault | None:
        """Find that an action meant one thing and hit another, and whether perception misled it."""
        screen, target, verdict = act.screen, act.words, act.aim.verdict
        if not (screen and act.is_aimed) or verdict == "hit":
            return None
        click = self._played.last_click(act) if act.action.kind == "type" else None
        if click and (click.aim.verdict != "hit" or click.key != act.key):
            return None  # The click is at fault, and the typing only follows it.
        meant = act.aim.meant if verdict == "missed" else ()
        wanted = " or ".join(map(str, meant[:3])) or "something that is not on the screen"
        contrast = f"it meant {act.intention(wanted)}, and hit {act.hit or 'nothing'}"
        sight = self.sight(act.tick, screen, act)
        sought = f"{target} {self._played.goal}"  # It may look for a row by the goal's words for it.
        mistakes = [sight.fault(thing, sought) for thing in meant]
        mistakes += [sight.mistaken_for(act.hit, sought if meant else target)] if act.hit else []
        if mistake := next(filter(None, mistakes), None):
            shown = contrast if meant else f"it meant {act.action.target!r}, and hit {act.hit}"
            return Fault(act.tick.tick, "perception", f"{mistake}; {shown}", act, meant)
        if not screen.tree.exhaustive and not act.hit and not _is_near(act, meant):
            return None
        if meant or (verdict == "absent" and act.hit in act.aim.meant):
            return Fault(act.tick.tick, "grounding", contrast, act, meant)
        return None

    def _premature(self, act: Act) -> Fault | None:
        """Find an action on something that was not there yet, or typing with nothing to type into."""
        screen, target = act.screen, act.action.target
        if not screen or not screen.tree.exhaustive:
            return None
        if act.action.kind == "type":
            click = self._played.last_click(act)
            if (
                act.answered
                or act.hit
                or not words(act.action.text)
                or (click and click.aim.verdict != "hit")
            ):
                return None
            return Fault(
                act.tick.tick, "plan", f"it typed {act.action.text!r}, and no field had the focus", act
            )
        is_first = act.tick.actions[0] is act.action
        if act.action.kind not in POINTED or not is_first or not target.strip():
            return None
        if act.aim.verdict not in ("absent", "unclear"):
            return None
        is_in_the_open = not act.answered and not _is_near(act, tuple(screen.controls))
        is_missing = act.aim.verdict == "absent" or (is_in_the_open and act.aim.chances.get(None, 0) > 0.8)
        if is_missing or (act.aim.chances.get(None, 0) > 0.4 and self._is_elsewhere(target, screen)):
            evidence = f"it went for {target!r}, which was not on the screen, and hit {act.hit or 'nothing'}"
            return Fault(act.tick.tick, "plan", evidence, act)
        return None

    def _is_elsewhere(self, target: str, here: Screen) -> bool:
        present = {name for thing in here.controls for name in thing.names}
        for screen in self._other_screens:
            aim = judge_aim(target, screen, None, self._played.similarity)
            is_clear = aim.verdict == "missed" and aim.chances[None] < 0.05
            if is_clear and all(thing.names and present.isdisjoint(thing.names) for thing in aim.meant):
                return True
        return False

    @cached_property
    def _other_screens(self) -> list[Screen]:
        return [*dict.fromkeys(self._played.screens.values()), *self._precedents.screens]

    def _miscopied(self, act: Act) -> Fault | None:
        """Find typing that repeats what perception misread."""
        typed, played = act.action.text, self._played
        if act.action.kind != "type" or not words(typed) or says(played.goal, typed):
            return None
        for tick in reversed(played.ticks[: act.tick.tick + 1]):
            screen = played.screens.get(tick.tick)
            for line, read in self.sight(tick, screen).misreadings() if screen else ():
                if says(read, typed) and not says(line.text, typed):
                    evidence = (
                        f"the screen showed {line.text!r}, perception read {read!r}, and it typed {typed!r}"
                    )
                    return Fault(act.tick.tick, "perception", evidence, act)
        return None

    def _did_harm(self, act: Act, recovery: Act) -> bool:
        """Tell whether a stray action may have left a change that was never undone."""
        played, hit = self._played, act.hit
        since = played.after(act)
        if hit is None or hit.role in (TEXT, "radio", "option", "tab"):
            return False
        if hit.role in FIELDS:
            typing = [each for each in [act, *since[: since.index(recovery)]] if each.action.kind == "type"]
            typed = [each.action.text for each in typing if each.key == act.key]
            last = next((thing for thing in self._last_seen(act) if thing.control.key == act.key), None)
            return any(says(line.text, text) for line in (last.lines if last else ()) for text in typed)
        if hit.role in TOGGLES:
            return sum(each.key == act.key for each in since) % 2 == 0
        if hit.only_leads or hit.is_called(*_HARMLESS):
            return False
        if since[0].action.text.lower() in ("escape", "esc") or (
            since[0].hit and since[0].hit.is_called(*UNDOING)
        ):
            return False
        if not act.answered:
            return recovery.hit is not None and recovery.hit.names == hit.names
        later = (played.screens.get(each.tick.tick) for each in since[1:])
        return not any(screen and act.screen and looks_same(screen.tree, act.screen.tree) for screen in later)

    def _last_seen(self, act: Act) -> list[Thing]:
        """Give the controls of the last screen that has what an action hit."""
        screens = reversed(self._played.screens.values())
        return next(
            (each.controls for each in screens if any(t.control.key == act.key for t in each.controls)), []
        )


def _is_on_a_mark(act: Act) -> bool:
    marks, point = act.tick.observation.marks if act.tick.observation else (), act.action.point
    if not marks or point is None:
        return False
    return act.action.mark is not None or any(
        abs(mark.click[0] - point[0]) <= 1 and abs(mark.click[1] - point[1]) <= 1 for mark in marks
    )


def _is_near(act: Act, meant: tuple[Thing, ...]) -> bool:
    x, y = act.action.point or (0, 0)
    return any(gap(thing.box, FrameBox(x, y, x, y)) < thing.box.height for thing in meant)
