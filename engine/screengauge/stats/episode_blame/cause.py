"""Choose the one cause of a failed episode, among all that the evidence shows."""

from collections.abc import Iterator
from functools import cached_property

from screengauge.episodes import Episode
from screengauge.matching.words import Similarity
from screengauge.sessions.reading import Recording
from screengauge.stats.blame_rules import Failure
from screengauge.stats.episode_blame.acts import CLICKS, POINTED, Act, Fault, Playthrough
from screengauge.stats.episode_blame.faults import ActionFaults
from screengauge.stats.episode_blame.goal import Goal
from screengauge.stats.episode_blame.intent import Intent
from screengauge.stats.episode_blame.precedents import Run
from screengauge.stats.episode_blame.unanswered import Unanswered
from screengauge.stats.episode_blame.unseen import Unseen

_ENDINGS = {"steps": "it ran out of steps", "time": "it ran out of time", "done": "it stopped"}


def episode_failure(
    name: str, recording: Recording, episode: Episode, run: Run, similarity: Similarity
) -> Failure:
    """Give a failed episode its one cause."""
    inquiry = _Inquiry(Playthrough(recording, episode, similarity), run)
    return inquiry.failure(name, inquiry.cause())


def unchecked_failures(
    name: str, recording: Recording, episode: Episode, run: Run, similarity: Similarity
) -> list[Failure]:
    """List the faults of the actions of an episode that has no check. A retry is no new fault."""
    inquiry = _Inquiry(Playthrough(recording, episode, similarity), run)
    firsts: dict[object, Fault] = {}
    for fault in inquiry.faults:
        firsts.setdefault((fault.cause, (fault.act and fault.act.action.target) or fault.tick), fault)
    return [inquiry.failure(name, fault) for fault in firsts.values()]


class _Inquiry:
    def __init__(self, played: Playthrough, run: Run) -> None:
        self._played, self._precedents = played, run.precedents(played)
        self._goal = Goal(played, self._precedents)
        self._intent = Intent(played, self._goal, self._precedents, run)
        for act in played.acts:
            act.aim = self._intent.aim(act)
        self.faults = ActionFaults(played, self._precedents)
        self._unseen = Unseen(played, self._goal, self._precedents, self.faults)
        self._unanswered = Unanswered(played, self._goal, self._precedents, run)

    def failure(self, name: str, fault: Fault) -> Failure:
        act = fault.act
        is_a_miss = act is not None and fault.cause == "grounding" and act.action.kind in CLICKS
        return Failure(
            name,
            fault.tick,
            fault.tick,
            fault.cause,
            fault.evidence,
            act.action.target if act and act.action.kind in POINTED else "",
            tuple(thing.control for thing in fault.meant),
            act.hit.control if act and act.hit else None,
            bool(
                act and is_a_miss and len(fault.meant) == 1 and self._intent.is_confirmed(act, *fault.meant)
            ),
        )

    def cause(self) -> Fault:
        """Blame the first fault that stood. With none, ask what the agent overlooked, and lastly its plan."""
        played = self._played
        stood, made_good = [*self._wrong_choices], list[Fault]()
        for fault in [*self._unanswered, *self.faults]:
            (made_good if self.faults.is_made_good(fault) else stood).append(fault)
        stood += self._unseen.when_sought()
        stood += [Fault(each.tick, "game", "the app hung") for each in played.ticks if each.game == "hung"]
        if stood:
            first = min(stood, key=lambda fault: fault.tick)
            if first.cause == "plan" and (unseen := next(self._unseen.though_needed(first.tick), None)):
                return unseen
            return first
        if (same := self._unanswered.by_elimination()) and same.cause == "execution":
            return same
        if made_good and self._was_cut_short():
            first = min(made_good, key=lambda fault: fault.tick)
            return first._replace(
                evidence=f"{first.evidence}; it made up for that, and then ran out of steps"
            )
        doubts = list(self._doubts())
        findings = (
            self._unseen.though_needed(self._played.last_tick),
            self._unseen.among_the_meant(),
            self._unseen.misread_facts(),
            self._goal.wrong_entries(),
            doubts,
        )
        found = next((fault for each in findings for fault in each), None)
        return found or same or next(self._unseen.at_the_end(), None) or self._plan()

    @cached_property
    def _wrong_choices(self) -> list[Fault]:
        """The clicks that went, as they were meant to, to the twin of a control that the goal names."""
        found, goal = [], self._played.goal
        for act in self._played.acts:
            if not (act.hit and act.screen and act.aim.verdict == "hit" and act.action.kind in CLICKS):
                continue
            named = self._goal.names(act.screen)
            right = [
                each for each in named if each in act.hit.twins and each.control.key not in self._played.used
            ]
            if not right or act.hit in named or act.key in self._precedents.used:
                continue
            sight, contrast = self.faults.sight(act.tick, act.screen), f"the goal names {right[0]}"
            if mistake := sight.fault(right[0], goal) or sight.mistaken_for(act.hit, goal):
                evidence = f"{mistake}; {contrast}, and it used {act.hit}"
                found.append(Fault(act.tick.tick, "perception", evidence, act, (right[0],)))
            else:
                evidence = f"it meant {act.intention(str(act.hit))}, and hit that, but {contrast}"
                found.append(Fault(act.tick.tick, "plan", evidence, act, (right[0],)))
        return found

    def _was_cut_short(self) -> bool:
        """Tell whether the agent was still getting on when its steps ran out."""
        acts = self._played.acts
        if self._played.outcome.ended != "steps" or acts[-1].tick.tick != self._played.last_tick:
            return False
        done = [(act.key, act.action.kind, act.action.text) for act in acts if act.aim.verdict != "missed"]
        return acts[-1].action.kind != "wait" and bool(done) and done.count(done[-1]) < 3

    def _doubts(self) -> Iterator[Fault]:
        """Give each reason not to conclude that the agent acted as it meant to."""
        played = self._played
        for act in played.acts:
            if act.action.kind not in POINTED:
                continue
            if not act.screen:
                doubt = "the app's tree was not read then"
            elif played.may_be_on_an_icon(act) and act.aim.verdict != "missed":
                doubt = f"it may have hit an icon in {act.hit} that the tree lacks"
            elif act.action.kind != "drag" and self._is_vouched_for(act):
                continue
            elif not act.action.target.strip():
                doubt = "it gave no target, so nothing says what it meant to hit"
            elif not act.hit and not act.screen.tree.exhaustive:
                doubt = "the app's tree does not cover that part of the screen"
            elif act.action.kind == "drag" and act.aim.verdict == "hit":
                doubt = "the tree does not say where it should have ended"
            elif self._is_vouched_for(act):
                continue
            else:
                fit = "fit several things" if act.aim.verdict == "ambiguous" else "fit nothing well"
                doubt = f"it hit {act.hit or 'nothing'}, but its words {fit}"
            yield Fault(
                act.tick.tick, "unknown", f"the agent chose {act.action}, and {doubt}", act, act.aim.meant[:8]
            )
        last = played.screens.get(self._played.last_tick)
        is_explained = any(act.aim.verdict == "hit" for act in played.acts) and not self._played.is_at_a_loss
        if played.outcome.ended == "agent error":
            yield Fault(self._played.last_tick, "unknown", played.outcome.detail or "the agent failed")
        elif not played.ticks:
            yield Fault(0, "unknown", "the agent made no decision before the episode ended")
        elif not (last and last.controls) or not (last.tree.exhaustive or is_explained):
            yield Fault(self._played.last_tick, "unknown", "the app's tree does not cover the screen")

    def _is_vouched_for(self, act: Act) -> bool:
        """Tell whether an action hit what it meant, or a right one of several things that its words fit."""
        if act.aim.verdict in ("hit", "missed") or not act.screen:
            return True  # A miss that gets here was made good.
        if any(fault.act is act for fault in self.faults):
            return True
        if act.aim.verdict != "ambiguous" or not act.hit or self._precedents.used:
            return False
        holders = set(act.hit.control.containers) - {
            each for twin in act.hit.twins for each in twin.control.containers
        }
        earlier = self._played.acts[: self._played.acts.index(act)]
        goes_on = any(
            each.hit and not holders.isdisjoint(each.hit.control.containers) for each in earlier[-2:]
        )
        in_dialog = any(each.role.endswith("dialog") for each in holders)
        return bool(act.hit.twins) and (goes_on or in_dialog)

    def _plan(self) -> Fault:
        played = self._played
        ending = _ENDINGS.get(played.outcome.ended, "the task ended")
        start = "each action hit what it meant" if self._played.used else "it used no control"
        for act in self._goal.strays()[:1]:
            return Fault(act.tick.tick, "plan", f"{start}, but {act.hit} is not on the way to the goal", act)
        needed = self._goal.needed(played.screens[self._played.last_tick])
        lacking = f"; it never used {needed[0]}" if needed else ""
        return Fault(
            self._played.last_tick,
            "plan",
            f"{start}, and {ending} with the task not done{lacking}",
            None,
            tuple(needed[:1]),
        )
