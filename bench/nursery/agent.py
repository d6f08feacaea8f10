"""Follow a task's steps in free words, and make the mistake that is planted at the episode's seed."""

from nursery.episodes import EXTRAS_SEED, FAULTS, PLANS, Fault, Step
from nursery.layout import ITEMS, SCREENS, STRIPE_STEP, Item, visible
from screengauge import Action, Decision, Frame, FrameBox, FramePoint, Mark, Perception, TextLine, Turn

NO_FAULT = Fault("none", -1)
EXTRAS = [
    Action("click", ITEMS["stock"].centre, target="the inventory tab"),
    Action("click", ITEMS["note"].centre, target="the comment box"),
    Action("type", text="Größe 蕨 🌿"),
    Action("scroll", (500, 300), details={"dx": 0, "dy": 400}),
    Action("drag", (170, 312), details={"to": [330, 312]}, target="the slider's handle"),
    Action("click", (90, 376), target="the button that places the order"),
]


def shown(frame: Frame) -> list[Item]:
    """Tell what is on the screen, from the colour of the page's stripe."""
    return visible(list(SCREENS)[round(int(frame.pixels[2, 400, 0]) / STRIPE_STEP)])


class Agent:
    """An agent that is right in all but its one planted fault."""

    def __init__(self) -> None:
        self.begin("", 0)

    def begin(self, goal: str, seed: int) -> None:
        self.seed = seed
        self.fault = FAULTS.get(seed, NO_FAULT)
        self.steps = [] if seed == EXTRAS_SEED else PLANS[seed // 100]
        if self.fault.kind == "plan":
            self.steps = [*self.steps[: self.fault.at], *self.fault.rest]
        self.unmarked = self.steps[self.fault.at].control if self.fault.kind == "no mark" else ""

    def perceive(self, frame: Frame) -> Perception:
        marks, texts = [], []
        for number, item in enumerate(shown(frame), 1):
            if item.id == self.unmarked:
                continue
            left, top, width, height = item.box
            box = FrameBox(left, top, left + width, top + height)
            wordless = item.glyph or item.kind in ("field", "range")
            text = "" if wordless else self.fault.reads.get(item.id, item.label)
            if text:
                texts.append(TextLine(text, box))
            if item.kind != "text":
                marks.append(Mark(number, box, FramePoint(*item.centre), text=text))
        return Perception(tuple(marks), tuple(texts))

    def act(self, turn: Turn) -> Decision:
        if self.seed == EXTRAS_SEED:
            return Decision((EXTRAS[turn.tick],), done=turn.tick == len(EXTRAS) - 1)
        fault, tick = self.fault, turn.tick
        if fault.instead in ("give up", "search") and tick >= fault.at:
            return self.look_for(self.steps[fault.at], tick - fault.at)
        if tick >= len(self.steps):
            return Decision(step="I think that the task is complete", done=True)
        items = shown(turn.frame)
        if ITEMS[self.steps[tick].control] in items:
            return self.take(tick, items)
        if fault.loss and tick == fault.at + 1:
            return self.take(fault.at, items)  # The screen has not moved on, so it tries once more.
        return Decision(step="This is not the screen that I expected, so I will stop", done=True)

    def words(self, index: int) -> str:
        wordings = self.steps[index].wordings
        return wordings[self.seed % len(wordings)]

    def look_for(self, step: Step, tries: int) -> Decision:
        """Search for a control that the agent cannot see, or give up."""
        words = self.words(self.steps.index(step))
        searches = [
            Action("scroll", (400, 300), details={"dx": 0, "dy": 300}),
            Action("wait", details={"seconds": 0.1}),
        ]
        if self.fault.instead == "search" and tries < len(searches):
            return Decision((searches[tries],), step=f"Look for {words}")
        return Decision(step=f"I cannot find {words}", done=True)

    def take(self, index: int, items: list[Item]) -> Decision:
        """Carry out a step, on another control if the fault is here."""
        step, words = self.steps[index], self.words(index)
        if step.text:
            return Decision((Action("type", text=step.text, target=words),), step=f"Fill in {words}")
        item = ITEMS[step.control]
        instead = self.fault.instead if index == self.fault.at else ""
        if instead == "nothing":
            action = Action("click", (item.centre[0], item.centre[1] + 34), target=words)
        else:
            item = ITEMS[instead or step.control]
            action = Action("click", item.centre, target=words, mark=items.index(item) + 1)
        return Decision((action,), step=f"Next: {words}")
