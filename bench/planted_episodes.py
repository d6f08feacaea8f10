"""An agent with one planted fault, which words its targets freely, and the routes that it follows.

It finds controls by CSS selectors, so nothing that it does depends on how blame matches words.
"""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from screengauge import Action, Decision, Frame, FrameBox, Mark, Perception, Recorder, TextLine, Turn
from screengauge.episodes import Outcome
from screengauge.tasks.environment import Environment
from screengauge.tasks.episode import EpisodeLoop
from screengauge.tasks.task import Task

SHOP = Path(__file__).with_name("shop") / "tasks.toml"
CAUSE_OF = {
    "none": None,
    "miss, made good": None,
    "no mark": "perception",
    "no mark, gives up": "perception",
    "misread": "perception",
    "other control": "grounding",
    "blank": "grounding",
    "swallowed": "execution",
    "refused": "execution",
    "wrong choice": "plan",
    "skipped": "plan",
    "gives up": "plan",
    "dawdles": "plan",
    "miss made good, then gives up": "plan",
    "no target": "unknown",
    "covered": "execution",
    "dead": "execution",
    "disabled": "execution",
    "under glass": "execution",
    "dropped keys": "execution",
    "offset": "grounding",
    "scaled": "grounding",
    "mistyped": "plan",
    "loops": "plan",
}
_BOX = """(() => {{ const box = ({})?.getBoundingClientRect();
    return box?.width && box.top < innerHeight ? [box.left, box.top, box.right, box.bottom] : null }})()"""
_COVER = """document.body.appendChild(document.createElement("p")).style = "position:fixed;inset:0" """
_SWALLOW = """for (const kind of ["mousedown", "mouseup", "click"]) addEventListener(kind, event => {{
    if (!({})?.contains(event.target)) return;
    event.preventDefault(); event.stopImmediatePropagation() }}, true)"""
_SABOTAGE = {
    "dead": """(own => {{ const copy = own.cloneNode(true); own.replaceWith(copy);
        copy.onclick = event => (event.preventDefault(), event.stopPropagation()) }})({})""",
    "disabled": "({}).disabled = true",
    "under glass": """(own => {{ const box = own.getBoundingClientRect();
        own.parentNode.appendChild(document.createElement("i")).style = `position: fixed;
        left: ${{box.left}}px; top: ${{box.top}}px; width: ${{box.width}}px; height: ${{box.height}}px`
        }})({})""",
    "dropped keys": "void (({}).onbeforeinput = event => event.target.value.length < 2)",
}
"""What is done to the faulty step's control, a tick before the agent goes for it."""
_TYPING_FAULTS = ("dropped keys", "mistyped")


class Step(NamedTuple):
    """A click on ``place`` in any of the ``wordings``, parted by "|". ``other`` is where a mistake goes."""

    place: str
    wordings: str
    other: str
    other_words: str
    typed: str = ""
    scroll: int = 0


class Plant(NamedTuple):
    fault: str
    step: int
    seed: int


def _login(goal: str) -> list[Step]:
    user, password = re.findall('"(.*?)"', goal)
    return [
        Step(
            "#username",
            "the username box|first text field|where the user name goes",
            "#password",
            "password",
            user,
        ),
        Step(
            "#password",
            "Password input|the field below Password|the lower box",
            "#username",
            "Username",
            password,
        ),
        Step("#subbtn", "sign in|the LOGIN button please|log-in control", "#username", "the username field"),
    ]


def _boxes(goal: str) -> list[Step]:
    names = goal.removeprefix("Select ").removesuffix(" and click Submit.").split(", ")
    box = "[...document.querySelectorAll('label')].find(each => {}.includes(each.textContent)).firstChild"
    ticks = [
        Step(
            box.format(json.dumps([name])),
            f"tick {name}|the box next to {name}|'{name}' option",
            "#subbtn",
            "Submit",
        )
        for name in names
    ]
    return [
        *ticks,
        Step("#subbtn", "send it off|the submit button|the button at the bottom", "#ch0", "first box"),
    ]


def _inbox(goal: str) -> list[Step]:
    name = goal.split(" by ")[1].split()[0]
    row = f"[...document.querySelectorAll('.email-thread')].find(each => each.textContent.includes('{name}'))"
    return [
        Step(
            f"{row}.querySelector('.trash')",
            f"the trash icon in {name}'s row|delete the mail from {name}|bin next to {name}",
            f"{row}.querySelector('.star')",
            f"the star of {name}",
        )
    ]


_ORDERS = Step(
    "#to-orders",
    "Orders tab|go to the list of orders|the second button of the top bar",
    "#to-settings",
    "the cog",
)
ROUTES: dict[str, Callable[[str], list[Step]]] = {
    "delete": lambda goal: [
        Step(
            "#zoe .delete",
            "remove zoe muller|the Delete button in Zoë's row, please"
            "|second delete button|get rid of the client from Graz",
            "#bob .delete",
            "Delete for Bob Stone",
        ),
        Step(
            "#yes",
            "yes, go ahead|the confirmation button in the popup|OK|the button right of Cancel",
            "#no",
            "back out",
        ),
    ],
    "ship": lambda goal: [
        _ORDERS,
        Step(
            "#o1042 .ship",
            "dispatch #1042|In the row of order 1042, the ship control|send the kettle"
            "|the middle Ship button",
            "#o1047 .ship",
            "ship order 1047",
        ),
    ],
    "address": lambda goal: [
        Step("#to-settings", "the gear icon|open my preferences|SETTINGS", "#to-orders", "the orders page"),
        Step(
            "#shipping-code",
            "zip code of the delivery address|Postcode under Shipping|the right-hand postcode box",
            "#billing-code",
            "billing postcode",
            "LS14",
        ),
        Step(
            "#news",
            "join the mailing list|the newsletter tickbox|the first checkbox",
            "#texts",
            "text message alerts",
        ),
        Step(
            "#save",
            "store my changes|the button left of Reset|persist the form|Save please",
            "#reset",
            "clear the form",
        ),
    ],
    "code": lambda goal: [
        _ORDERS,
        Step(
            "#code",
            "the code input|the text box|where the code is entered",
            "#o1041 .ship",
            "ship the lamp",
            "48213",
        ),
        Step("#verify", "validate it|the Verify button|check the code", "#help", "the help button"),
    ],
    "export": lambda goal: [
        _ORDERS,
        Step("#export", "download as csv|the export button", "#long", "the end of the page", scroll=2000),
    ],
    "login-user": _login,
    "click-checkboxes": _boxes,
    "email-inbox-delete": _inbox,
}


class PlantedAgent:
    """Follows a route by marks that are right, but for its fault."""

    def __init__(self, environment: Environment, task: str, plant: Plant) -> None:
        self._environment, self._task, self._plant = environment, task, plant
        self._chance = random.Random(plant.seed)
        self._queue: list[tuple[str, Any]] = []

    def begin(self, goal: str, seed: int) -> None:
        route, fault = ROUTES[self._task](goal), self._plant.fault
        # A miss at the last step cannot be both made good and followed by giving up.
        choices = max(len(route) - fault.endswith("then gives up"), 1)
        self._faulty = route[self._plant.step % choices]
        if fault in _TYPING_FAULTS:
            self._faulty = next((step for step in route if step.typed), self._faulty)
        for step in route:
            if step.scroll:
                self._queue.append(("send", Action("scroll", (300, 200), details={"dy": step.scroll})))
            if step is self._faulty:
                if fault.startswith("miss"):
                    self._queue.append(("blank", step))
                if fault.endswith("gives up") and not fault.startswith("no mark"):
                    self._queue += [("right", step)] if fault.startswith("miss") else []
                    return
                if fault == "skipped":
                    continue
                if fault in _SABOTAGE:
                    self._queue.append(("sabotage", step))
                if fault == "loops":
                    self._queue += [
                        ("send", Action("scroll", details={"dy": way})) for way in (300, -300) * 10
                    ]
                if fault == "dawdles":
                    self._queue += [("send", Action("wait", details={"seconds": 0}))] * 20
            self._queue.append((fault if step is self._faulty else "right", step))
            if step.typed:
                typed = step.typed[::-1] if fault == "mistyped" and step is self._faulty else step.typed
                self._queue.append(("send", Action("type", text=typed)))

    def perceive(self, frame: Frame, within_s: float) -> Perception:
        tree = self._environment.look()
        boxes = [FrameBox(*each.box) for each in tree.controls]
        marks = [
            Mark(number, box, box.centre, each.role, each.text or each.label)
            for number, (each, box) in enumerate(zip(tree.controls, boxes, strict=True))
        ]
        lines = [TextLine(each.text, FrameBox(*each.box)) for each in tree.lines]
        if (box := self._box(self._faulty.place)) and self._plant.fault.startswith("no mark"):
            marks = [mark for mark in marks if not box.holds(mark.click)]
        elif box and self._plant.fault == "misread":
            marks = [structs.replace(each, text="Xq7") if box.holds(each.click) else each for each in marks]
            beside = [each for each in lines if each.box.y1 < box.y2 and each.box.y2 > box.y1 - 16]
            lines = [structs.replace(each, text="Xq7") if each in beside else each for each in lines]
        return Perception(tuple(marks), tuple(lines))

    def act(self, turn: Turn, within_s: float) -> Decision:
        if not self._queue:
            return Decision(done=True)
        how, step = self._queue.pop(0)
        if how == "send":
            return Decision((step,))
        if how == "sabotage":
            self._environment.evaluate(_SABOTAGE[self._plant.fault].format(_element(step.place)))
            return Decision()
        words, box = self._chance.choice(step.wordings.split("|")), self._box(step.place)
        if how in ("no mark", "misread", "other control", "wrong choice", "no target"):
            words, box = step.other_words if how == "wrong choice" else words, self._box(step.other)
        if box is None or how == "no mark, gives up":
            return Decision(done=True)
        if how == "covered":
            self._environment.evaluate(_COVER)
        if how == "swallowed":
            self._environment.evaluate(_SWALLOW.format(_element(step.place)))
        x, y = box.centre
        slips = {
            "blank": (turn.frame.size.width - 3, y),
            "offset": (x, y + box.height + 3),
            "scaled": (x * 1.5, y * 1.5),
        }
        point = slips.get(how, box.centre)
        mark = next((each.number for each in turn.observation.marks if each.box.holds(point)), None)
        target = "" if self._plant.fault == "no target" else words
        return Decision((Action("click", point, 9 if how == "refused" else 1, target=target, mark=mark),))

    def _box(self, place: str) -> FrameBox | None:
        found = self._environment.evaluate(_BOX.format(_element(place)))
        return FrameBox(*found) if isinstance(found, list) else None


def _element(place: str) -> str:
    element = f"document.querySelector({place!r})" if place.startswith("#") else place
    return f"(() => {{ try {{ return {element} }} catch {{}} }})()"


def play(environment: Environment, task: Task, plant: Plant, folder: Path, trial: int = 0) -> Outcome:
    """Play one episode with a planted fault, into ``folder``."""
    agent = PlantedAgent(environment, task.name, plant)
    outcome = EpisodeLoop(
        task, trial, environment, agent, lambda goal, seed: Recorder(folder, goal, seed)
    ).play()
    environment.finish(outcome.ended == "app ended" and CAUSE_OF[plant.fault] != "execution")
    return outcome
