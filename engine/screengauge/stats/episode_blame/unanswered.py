"""Input that reached the app, and that its control never took."""

from collections.abc import Iterator

from screengauge.matching.screen import FIELDS, TEXT, Thing
from screengauge.stats.episode_blame.acts import CLICKS, Act, Playthrough, is_inert_control, looks_same
from screengauge.stats.episode_blame.faults import ActionFaults, Fault
from screengauge.stats.episode_blame.goal import COMMITTING, Goal, only_leads
from screengauge.stats.episode_blame.precedents import Precedents, Successes, route_of


class Unanswered:
    def __init__(
        self,
        played: Playthrough,
        goal: Goal,
        faults: ActionFaults,
        precedents: Precedents,
        successes: Successes,
    ) -> None:
        self._faults = faults
        self._played, self._goal, self._precedents, self._successes = played, goal, precedents, successes

    def __iter__(self) -> Iterator[Fault]:
        for act in self._played.acts:
            if act.arrived and (blocked := self._blocked(act)):
                evidence = f"the agent chose {act.action}, and {blocked} was drawn there but took no input"
                yield Fault(act.tick.tick, "execution", evidence, act, (blocked,))
            if not (act.hit and act.arrived):
                continue
            is_click = act.action.kind in CLICKS
            if act.aim.verdict not in ("missed", "absent") and self._was_ignored(act):
                evidence = f"the agent chose {act.action}, and {act.hit} never took it: nothing changed"
                yield Fault(act.tick.tick, "execution", evidence, act, (act.hit,) if is_click else ())
            click = self._played.last_click(act) if act.action.kind == "type" else None
            if (
                click
                and click.hit
                and click.aim.verdict == "hit"
                and click.hit.role in FIELDS
                and click.key != act.key
            ):
                evidence = f"the agent chose {click.action}, and the focus stayed in {act.hit}"
                yield Fault(click.tick.tick, "execution", evidence, click, (click.hit,))

    def by_elimination(self) -> Fault | None:
        """Find a click that showed nothing, in an episode that did just what a successful one did."""
        played = self._played
        first, route = played.trees.get(0), route_of(played.recording, played.trees)
        if not any(
            first and looks_same(first, start) and route == theirs
            for start, theirs in self._precedents.routes
        ):
            return None
        for act in reversed(played.acts):
            if act.hit and act.action.kind in CLICKS and not act.answered:
                evidence = (
                    f"the same actions succeeded in another episode, so {act.hit} never took {act.action}"
                )
                return Fault(act.tick.tick, "execution", evidence, act, (act.hit,))
        return None

    def _blocked(self, act: Act) -> Thing | None:
        """Find the control that a click was on, if something unseen lay over it."""
        is_on_a_control = act.hit is not None and act.hit.role != TEXT
        if is_on_a_control or act.action.kind not in CLICKS or not self._played.is_text_unchanged(act):
            return None
        if (act.aim.verdict == "missed" and act.hit is None) or not act.screen:
            return None
        found = self._faults.aimed_at_elsewhere(act)
        if found and found[0].tree.lines == act.screen.tree.lines:
            blocked = found[1]
        elif act.hit and act.aim.verdict == "hit" and is_inert_control(act.hit, act.action.target):
            blocked = act.hit
        else:
            return None
        # A control that waits for a form to be filled in looks the same to the tree.
        is_waiting = self._goal.left_undone or (blocked.is_called(*COMMITTING, "next") and self._goal.untyped)
        return None if is_waiting else blocked

    def _was_ignored(self, act: Act) -> bool:
        hit, later = act.hit, self._played.after(act)
        if act.answered or not hit or not act.screen:
            return False
        if act.action.kind == "type":
            return bool(act.action.text.strip()) and hit.role in ("textbox", "searchbox")
        if act.action.kind not in CLICKS or act.action.button != 1 or hit.role in FIELDS | {TEXT}:
            return False
        if hit.role in ("checkbox", "switch"):
            return True
        earlier = self._played.acts[: self._played.acts.index(act)]
        if any(each.key == act.key and each.answered for each in earlier):
            return False  # It may have nothing more to do, as a tab that is open has not.
        answers = self._successes.answers(self._played.outcome.app, hit.control)
        if hit.role == "radio":
            return hit in self._goal.names(act.screen) and act.key in self._precedents.used
        if answers is False or hit.control.link == act.screen.tree.place:
            return False
        if hit.is_called(*COMMITTING):  # It may refuse a form that is wrong, or take one without a sign.
            is_retried = any(each.key == act.key for each in later)
            return bool(answers or is_retried) and not (
                self._goal.left_undone or any(self._goal.wrong_entries())
            )
        if answers or act.aim.verdict != "hit" or self._precedents.used:
            return bool(answers)
        if hit in self._goal.names(act.screen) and not only_leads(hit):
            return True
        # A control that does nothing may be the wrong one, so it must have been the only way on.
        is_stuck = not any(each.answered and each.aim.verdict == "hit" for each in later)
        return is_stuck and not self._goal.needed(act.screen)
