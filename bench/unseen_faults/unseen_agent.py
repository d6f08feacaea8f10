"""An agent that follows a script, words its targets freely, and has the fault that its seed chooses."""

import random
from typing import Any

from unseen_episodes import episode_of
from unseen_rig import read_screen
from unseen_steps import Step

from screengauge import Action, Decision, Frame, FrameBox, FramePoint, Mark, Perception, TextLine, Turn

SCROLL_POINT = (512, 400)
SCROLL_PIXELS = 480
THOUGHTS = ("", "", "Next: {}.", "I should click {}.", "Going for {}")
WHEN_STUCK = (
    "That didn't bring up what I expected, so I'm stopping.",
    "I can't get any further from here.",
    "",
)
WHEN_FINISHED = ("The task is complete.", "Done.", "")


class ScriptedAgent:
    def begin(self, goal: str, seed: int) -> None:
        script, self.fault = episode_of(seed)
        self.steps = self.fault.applied_to(script.solution) if self.fault else list(script.solution)
        self.random = random.Random(seed)
        self.marks: dict[str, Mark] = {}
        self.by_marks = self.random.random() < 0.5
        if self.fault and self.fault.cause == "perception":
            self.by_marks = True
        elif any(step.shift != (0, 0) or step.scale != 1 for step in self.steps):
            self.by_marks = False
        self.batches_keys = self.random.random() < 0.4
        self.reads_unmarked_text = self.random.random() < 0.5

    def perceive(self, frame: Frame) -> Perception:
        """Mark the controls in view, with their visible text only, less what the fault hides or garbles."""
        screen = read_screen()
        unmarked = self.fault.unmarked if self.fault else ""
        merged = self.fault.merged if self.fault else ()
        groups: dict[str, list[dict[str, Any]]] = {}
        for control in screen["controls"]:
            ref = control["ref"]
            if ref != unmarked:
                groups.setdefault(merged[0] if ref in merged else ref, []).append(control)
        marks = [self._mark(number, group) for number, group in enumerate(groups.values(), 1)]
        self.marks = {
            control["ref"]: mark
            for mark, group in zip(marks, groups.values(), strict=True)
            for control in group
        }
        lines = screen["lines"]
        if unmarked and not self.reads_unmarked_text:
            lines = [line for line in lines if line["ref"] != unmarked]
        texts = [TextLine(self._read(line["text"]), FrameBox(*line["box"])) for line in lines]
        return Perception(tuple(marks), tuple(texts))

    def act(self, turn: Turn) -> Decision:
        """Take the next step, or stop if its control is not in view."""
        if not self.steps:
            return Decision(step=self.random.choice(WHEN_FINISHED), done=True)
        step = self.steps.pop(0)
        if step.kind == "stop":
            return Decision(step=step.thought, done=True)
        if step.control and step.control not in self.marks:
            return Decision(step=self.random.choice(WHEN_STUCK), done=True)
        actions = [self._action(step)]
        while self.batches_keys and self.steps and self.steps[0].kind in ("type", "key"):
            actions.append(self._action(self.steps.pop(0)))
        thought = self.random.choice(THOUGHTS).format(actions[0].target) if step.control else step.thought
        return Decision(tuple(actions), step=thought)

    def _read(self, text: str) -> str:
        if self.fault:
            for true, misread in self.fault.misread.items():
                text = text.replace(true, misread)
        return text

    def _mark(self, number: int, controls: list[dict[str, Any]]) -> Mark:
        """Return one mark round the controls, with edges up to two pixels out, as a detector's are."""
        lefts, tops, rights, bottoms = zip(*(control["box"] for control in controls), strict=True)
        edges = (min(lefts), min(tops), max(rights), max(bottoms))
        # Seeded by the box, so that an unchanged screen is perceived the same.
        noise = random.Random(str(edges))
        x1, y1, x2, y2 = (round(edge) + noise.randint(-2, 2) for edge in edges)
        text = self._read(" ".join(control["text"] for control in controls))
        centre = FramePoint((x1 + x2) // 2, (y1 + y2) // 2)
        return Mark(number, FrameBox(x1, y1, x2, y2), centre, controls[0]["role"], text)

    def _action(self, step: Step) -> Action:
        target = self.random.choice(step.wordings)
        if step.kind == "scroll":
            return Action("scroll", SCROLL_POINT, details={"dx": 0, "dy": SCROLL_PIXELS})
        if step.kind == "wait":
            return Action("wait", details={"seconds": 0.2})
        if not step.control:
            return Action(step.kind, text=step.text, target=target)
        mark = self.marks[step.control]
        if self.by_marks:
            return Action(step.kind, (mark.click.x, mark.click.y), target=target, mark=mark.number)
        x = round(mark.click.x * step.scale) + step.shift[0] + self.random.randint(-2, 2)
        y = round(mark.click.y * step.scale) + step.shift[1] + self.random.randint(-2, 2)
        return Action(step.kind, (x, y), target=target)
