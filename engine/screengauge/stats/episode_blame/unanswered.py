"""Input that reached the app, and that its control never took."""

from collections.abc import Iterator

from screengauge.matching.screen import FIELDS, TEXT, Screen, Thing
from screengauge.matching.words import is_action
from screengauge.stats.episode_blame.acts import CLICKS, Act, Fault, Playthrough
from screengauge.stats.episode_blame.goal import COMMITTING, Goal
from screengauge.stats.episode_blame.precedents import Precedents, Run


class Unanswered:
    """Finds an episode's inputs that went to the right place and did nothing."""

    def __init__(self, played: Playthrough, goal: Goal, precedents: Precedents, run: Run) -> None:
        self._played, self._goal, self._precedents, self._run = played, goal, precedents, run

    def __iter__(self) -> Iterator[Fault]:
        for act in self._played.acts:
            is_click = act.action.kind in CLICKS
            if not (act.arrived and act.screen) or act.aim.verdict in ("missed", "absent"):
                continue
            if act.hit and is_click and (blocked := self._blocked(act, act.hit, act.screen)):
                evidence = f"the agent chose {act.action}, and {act.hit} {blocked}"
                yield Fault(act.tick.tick, "execution", evidence, act, (act.hit,))
            elif not act.answered and self._was_ignored(act, act.screen):
                taker = act.hit or "the app"
                evidence = f"the agent chose {act.action}, and {taker} never took it: nothing changed"
                yield Fault(
                    act.tick.tick, "execution", evidence, act, (act.hit,) if act.hit and is_click else ()
                )
        yield from self._unfocused()

    def _unfocused(self) -> Iterator[Fault]:
        """Find a click on a field, after which the typing went to another."""
        for act in self._played.acts:
            click = self._played.last_click(act) if act.action.kind == "type" and act.hit else None
            if not (click and click.hit and click.aim.verdict == "hit"):
                continue
            if click.hit.role in FIELDS and click.key != act.key:
                evidence = f"the agent chose {click.action}, and the focus stayed in {act.hit}"
                yield Fault(click.tick.tick, "execution", evidence, click, (click.hit,))

    def by_elimination(self) -> Fault | None:
        """Find a click that showed nothing, in an episode that did just what a successful one did."""
        if not self._precedents.did_the_same(self._played):
            return None
        clicks = [act for act in self._played.acts if act.hit and act.action.kind in CLICKS]
        for act in [act for act in clicks if not act.answered][-1:]:
            evidence = f"the same actions succeeded in another episode, so {act.hit} never took {act.action}"
            return Fault(act.tick.tick, "execution", evidence, act, (act.hit,) if act.hit else ())
        evidence = "the same actions succeeded in another episode, and nothing shows which one failed here"
        return Fault(self._played.last_tick, "unknown", evidence)

    def _blocked(self, act: Act, hit: Thing, screen: Screen) -> str | None:
        """Say why a control that showed could take no click, unless it was waiting for a form."""
        if hit.control in screen.tree.covered:
            return "was under something unseen, which took the click"
        # Only a page's tree has its disabled controls. In others, their names are lines of text.
        is_inert = hit.role == TEXT and act.aim.verdict == "hit" and is_action(hit.names[0][0])
        if hit.control in screen.tree.disabled or (is_inert and self._played.is_text_unchanged(act)):
            return None if self._was_unready(act, hit) else "was disabled"
        return None

    def _was_unready(self, act: Act, hit: Thing) -> bool:
        """Tell whether the agent had left out or mistyped something, so that a form may rightly refuse."""
        later = {each.key for each in self._played.after(act)} - {act.key}
        earlier = self._played.used - later
        is_early = act.screen is not None and any(
            thing.control.key in later - earlier and thing.is_entry for thing in act.screen.controls
        )
        is_untyped = hit.is_called(*COMMITTING, "next") and not self._precedents.used and self._goal.untyped
        return bool(self._goal.left_undone or is_early or is_untyped or any(self._goal.wrong_entries()))

    def _was_ignored(self, act: Act, screen: Screen) -> bool:
        """Tell whether an input that changed nothing should have."""
        hit, kind = act.hit, act.action.kind
        if kind == "type" and hit and hit.role in ("textbox", "searchbox", "spinbutton"):
            return bool(act.action.text.strip())
        if kind not in CLICKS:
            return self._precedents.worked_before(act) and not (kind == "key" and self._goal.left_undone)
        if not hit or act.action.button != 1 or hit.role in FIELDS | {TEXT}:
            return False
        if hit.role in ("checkbox", "switch"):
            return True
        earlier = self._played.acts[: self._played.acts.index(act)]
        if any(each.key == act.key and each.answered for each in earlier) and hit.only_leads:
            return False  # It may have nothing more to do, as a tab that is open has not.
        is_needed = (
            act.key in self._precedents.used if self._precedents.used else hit in self._goal.names(screen)
        )
        if hit.role == "radio":
            return is_needed and all(each.key != act.key or not each.answered for each in earlier)
        answers = self._run.answers(self._played.outcome.app, screen, hit)
        if answers is False or hit.control.link == screen.tree.place or hit.control in screen.tree.disabled:
            return False
        is_repeated = any(each.key == act.key and each.answered for each in earlier[-1:])
        if is_repeated or (self._precedents.used and not is_needed):
            return False
        has_entries = any(thing.is_entry for thing in screen.controls)
        if has_entries and not (hit.only_leads or hit.twins) and self._was_unready(act, hit):
            return False
        if answers or act.aim.verdict != "hit" or self._precedents.used:
            return bool(answers or self._precedents.used)
        if is_needed and not hit.only_leads:
            return True
        # A control that does nothing may be the wrong one, so it must have been the only way on.
        is_stuck = not any(each.answered and each.aim.verdict == "hit" for each in self._played.after(act))
        return is_stuck and not self._goal.needed(screen)
