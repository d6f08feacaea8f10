"""An episode's actions, each with what it hit, what it was meant for, and whether the app answered it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from screengauge.apps.views import parse_view
from screengauge.episodes import Episode, Tree
from screengauge.geometry import FrameBox
from screengauge.images import StoredFrame
from screengauge.matching.aim import Aim, judge_aim
from screengauge.matching.description import parse
from screengauge.matching.screen import FIELDS, TEXT, TOGGLES, Screen, Thing
from screengauge.matching.words import SYNONYM, Similarity, likeness, words
from screengauge.sessions.reading import Recording, frame_file
from screengauge.sessions.schema import Tick
from screengauge.stats.blame_rules import ARRIVAL_PX, Cause
from screengauge.stats.episode_blame.sight import says
from screengauge.turns import Action

CLICKS = {"click", "double_click"}
POINTED = CLICKS | {"drag"}
_CLEAR_CHANGE, _LEAST_PIXELS, _RING_PX = 80, 12, 6
"""A change of shade that is more than a hover's, how many pixels must have it, and a focus ring's width."""


@dataclass(eq=False)
class Act:
    """One action.

    Attributes:
        screen: What the agent was looking at, if the app's tree was read then.
        hit: What lay at its point. For typing it is the field that had the focus.
        words: Those that ``aim`` is of: its target, and its step if that alone says too little.
        is_read: False if an earlier action of its tick may have changed the screen since the tree was read.
        arrived: False if an observer saw other input arrive, or none.
        answered: False if the screen showed nothing for it but a hover or the focus.
    """

    tick: Tick
    action: Action
    screen: Screen | None
    hit: Thing | None
    aim: Aim
    words: str
    is_read: bool
    arrived: bool
    answered: bool

    @property
    def key(self) -> str | None:
        return self.hit.control.key if self.hit else None

    @property
    def marked(self) -> Thing | None:
        """The control that has the mark which the agent chose."""
        marks = self.tick.observation.marks if self.tick.observation else ()
        mark = next((each for each in marks if each.number == self.action.mark), None)
        thing = self.screen.at(mark.click) if mark and self.screen and self.action.kind in CLICKS else None
        return thing if thing and thing.role != TEXT else None

    @property
    def is_aimed(self) -> bool:
        """Whether it could land on the wrong thing."""
        return self.action.kind in POINTED or (self.action.kind == "type" and self.aim.verdict == "missed")

    def intention(self, found: str) -> str:
        """Say what the agent meant, and how that is known. ``found`` is what it is in the tree."""
        target = self.action.target.strip()
        if self.marked and self.marked is not self.hit and self.aim.meant == (self.marked,):
            return f"mark {self.action.mark}, which is {found}"
        if target and self.words == self.action.target:
            return f"{target!r}, which is {found}"
        if self.words:
            return f"{found}, to judge by {f'{target!r} and ' if target else ''}its step {self.tick.step!r}"
        return f"{found}, to judge by where it clicked"


class Fault(NamedTuple):
    """Something that went wrong at a tick. ``meant`` has what the agent should have found or hit there."""

    tick: int
    cause: Cause
    evidence: str
    act: Act | None = None
    meant: tuple[Thing, ...] = ()


class Playthrough:
    """An episode, read against its trees."""

    def __init__(self, recording: Recording, episode: Episode, similarity: Similarity) -> None:
        self.recording, self.outcome, self.similarity = recording, episode.outcome, similarity
        self.goal, self.ticks = recording.start.goal, recording.ticks
        self.trees = episode.trees
        self.screens: dict[int, Screen] = {}
        for number, tree in sorted(episode.trees.items()):
            earlier = self.screens.get(number - 1)
            self.screens[number] = earlier if earlier and looks_same(earlier.tree, tree) else Screen(tree)
        self.acts: list[Act] = []
        for tick in self.ticks:
            for index, arrived in enumerate(_arrivals(tick)):
                self.acts.append(self._read(tick, index, arrived or self._is_off_screen(tick.actions[index])))

    @cached_property
    def used(self) -> set[str | None]:
        """The keys of the controls that its input reached, and of the options that it chose by keys."""
        return {act.key for act in self.acts if act.hit and act.arrived} | set(self._chosen_options())

    @property
    def last_tick(self) -> int:
        return max(len(self.ticks) - 1, 0)

    @property
    def is_at_a_loss(self) -> bool:
        """Whether an agent that has marks ended without acting on anything."""
        tick = self.ticks[-1]
        has_marks = tick.observation is not None and bool(tick.observation.marks)
        return has_marks and not any(action.kind in POINTED | {"type", "key"} for action in tick.actions)

    def seen(self) -> Iterator[tuple[Tick, Screen]]:
        """Give each tick whose tree was read, with its screen."""
        return ((tick, self.screens[tick.tick]) for tick in self.ticks if tick.tick in self.screens)

    def after(self, act: Act) -> list[Act]:
        return self.acts[self.acts.index(act) + 1 :]

    def last_click(self, before: Act | None = None) -> Act | None:
        """Find the click that gave the focus to whatever has it, unless a key may have moved it since."""
        for act in reversed(self.acts[: self.acts.index(before)] if before else self.acts):
            if act.action.kind in CLICKS and act.arrived:
                return act
            if act.action.kind == "key" and any(
                key in act.action.text.lower() for key in ("tab", "enter", "return")
            ):
                break
        return None

    def is_text_unchanged(self, act: Act) -> bool:
        before, after = (self.trees.get(act.tick.tick + step) for step in (0, 1))
        return before is not None and after is not None and before.lines == after.lines

    def may_be_on_an_icon(self, act: Act) -> bool:
        """Tell whether a click in a row may have gone to an icon that the tree lacks, and not to the row."""
        hit, point = act.hit, act.action.point
        if not (hit and point and act.answered and act.action.kind in CLICKS and hit.may_hide_an_icon(point)):
            return False
        return self.is_text_unchanged(act) or parse(act.action.target).is_icon

    def _chosen_options(self) -> Iterator[str]:
        """Give the key of each option whose words a dropdown came to show, and of that dropdown."""
        for before, after in pairwise(self.screens.values()):
            old = {(each.box, each.control.text) for each in before.controls if each.role == "combobox"}
            options = {each.control.text: each.control for each in before.controls if each.role == "option"}
            for each in after.controls:
                text = each.control.text
                if each.role == "combobox" and text in options and (each.box, text) not in old:
                    yield from (options[text].key, each.control.key)

    def _is_off_screen(self, action: Action) -> bool:
        """Tell whether a point is outside the frame. That is a miss, though the input is refused."""
        if action.kind not in POINTED or not action.point:
            return False
        return not FrameBox(0, 0, *parse_view(self.outcome.view).frame_size).holds(action.point)

    def _read(self, tick: Tick, index: int, arrived: bool) -> Act:
        action, screen = tick.actions[index], self.screens.get(tick.tick)
        hit, aim, said, is_read = None, Aim("unclear"), action.target.strip() and action.target, True
        if screen and action.kind == "type":
            hit = self._typed_into(tick, action, screen)
        elif screen and action.kind in POINTED and action.point:
            hit = screen.at(action.point)
        if screen and said and (action.kind in POINTED or hit):
            aim = self._aim(said, action, screen, hit)
        is_only_click = action.kind in CLICKS and sum(each.kind in POINTED for each in tick.actions) == 1
        # A step that never changes says nothing of one click.
        has_a_step = tick.step and any(each.step not in ("", tick.step) for each in self.ticks)
        if screen and has_a_step and is_only_click and (not said or _is_between_twins(aim)):
            fuller = self._aim(
                longer := f"{said} for {tick.step}" if said else tick.step, action, screen, hit
            )
            if fuller.verdict in ("hit", "missed") and (not said or set(fuller.meant) < set(aim.meant)):
                aim, said = fuller, longer
        if aim.verdict != "hit" and any(map(_may_move_things, self.acts[len(self.acts) - index :])):
            hit, aim, is_read = None, Aim("unclear"), False
        return Act(tick, action, screen, hit, aim, said, is_read, arrived, self._answered(tick, index, hit))

    def _aim(self, said: str, action: Action, screen: Screen, hit: Thing | None) -> Aim:
        if action.kind == "type":
            said = said.replace(action.text, "") if len(action.text) > 2 else said
            return judge_aim(said, screen, hit, self.similarity, "field")
        aim = judge_aim(said, screen, hit, self.similarity)
        if hit and hit.role == TEXT and aim.verdict != "missed" and _is_named(hit, said):
            return aim._replace(verdict="hit", meant=(hit,))  # It is a control that the tree lacks.
        return aim

    def _typed_into(self, tick: Tick, action: Action, screen: Screen) -> Thing | None:
        fields = {thing.control.key: thing for thing in screen.controls if thing.role in FIELDS}
        if (later := self.screens.get(tick.tick + 1)) and len(tick.actions) == 1:
            old = {(line.text, line.box) for line in screen.lines}
            for line in later.lines:
                is_new = (line.text, line.box) not in old and says(line.text, action.text)
                if is_new and line.owner and line.owner.control.key in fields:
                    return fields[line.owner.control.key]
        click = self.last_click()
        return fields.get(click.key or "") if click else None

    def _answered(self, tick: Tick, index: int, hit: Thing | None) -> bool:
        if tick.verifications[index] == "refuted":
            return False
        before, after = self.trees.get(tick.tick), self.trees.get(tick.tick + 1)
        is_plain = (
            len(tick.actions) == 1 and tick.actions[0].kind in CLICKS and hit and hit.role not in FIELDS
        )
        if not (
            hit
            and is_plain
            and before
            and after
            and (before.place, before.lines) == (after.place, after.lines)
        ):
            return True
        # A hover and the focus change pixels too, in this control and in the one before it.
        point = tick.actions[0].point
        has_an_icon = point and hit.may_hide_an_icon(point) and hit.control not in after.covered
        shows_state = hit.role in TOGGLES or not hit.control.text or has_an_icon
        click = self.last_click()
        ignored = [] if shows_state else [hit.box]
        ignored += [click.hit.box] if click and click.hit and click.key != hit.control.key else []
        return self._pixels_changed(tick.tick, ignored)

    def _pixels_changed(self, number: int, ignored: Sequence[FrameBox]) -> bool:
        later = self.ticks[number + 1].frames[0] if number + 1 < len(self.ticks) else self.outcome.last_frame
        files = [
            name and frame_file(self.recording.folder, name) for name in (self.ticks[number].frames[0], later)
        ]
        pictures = [StoredFrame(file).pixels for file in files if file and file.is_file()]
        if len(pictures) < 2 or pictures[0].shape != pictures[1].shape:
            return True
        changed = np.maximum(*pictures) - np.minimum(*pictures) > _CLEAR_CHANGE
        for box in ignored:
            x1, y1, x2, y2 = (max(round(edge), 0) for edge in box.widened(_RING_PX))
            changed[y1:y2, x1:x2] = False
        return bool(changed.any(axis=2).sum() >= _LEAST_PIXELS)


def _is_named(text: Thing, target: str) -> bool:
    [name] = text.names
    return all(any(likeness(word, said) >= SYNONYM for said in words(target)) for word in name)


def _is_between_twins(aim: Aim) -> bool:
    return aim.verdict == "ambiguous" and any(each in aim.meant[0].twins for each in aim.meant)


def looks_same(one: Tree, other: Tree) -> bool:
    return replace(one, tick=0) == replace(other, tick=0)


def _may_move_things(act: Act) -> bool:
    is_entry = act.action.kind == "type" or (act.hit is not None and act.hit.role in FIELDS | TOGGLES)
    return act.answered and not is_entry and act.action.kind not in ("wait", "move")


def _arrivals(tick: Tick) -> Iterator[bool]:
    """Say of each action whether it arrived. With no observer, or for a wait, it is taken to have."""
    received = list(tick.received or ())
    for action, verification in zip(tick.actions, tick.verifications, strict=False):
        is_observed = action.kind not in ("wait", "move") and (action.kind != "type" or action.text)
        if action.kind == "scroll":  # A wheel may go unheard, so the screen must not have moved either.
            is_observed = verification == "refuted" and any(action.details.get(axis) for axis in ("dx", "dy"))
        match = next((each for each in received if _is_same_input(action, each)), None)
        if match:
            received.remove(match)
        yield tick.received is None or not is_observed or match is not None


def _is_same_input(sent: Action, seen: Action) -> bool:
    if sent.kind == seen.kind == "type":
        return seen.text == sent.text
    if sent.kind not in POINTED:
        return seen.kind == sent.kind or {sent.kind, seen.kind} == {"type", "key"}
    is_there = sent.point is not None and math.dist(sent.point, seen.point or sent.point) < ARRIVAL_PX
    return seen.kind in POINTED and seen.button == sent.button and is_there
